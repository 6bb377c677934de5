/* store/archive/erasure_quotes.c: each table is read once, a page at a time. */
#include "store/archive/erasure_quotes.h"

#include "store/letters/hashes.h"
#include "store/pg/statement.h"

enum {
    PAGE_ROWS = 2000,
    PAGE_BYTES = 4 << 20
};

typedef enum {
    FREE_TEXT,
    DERIVED_TEXT,
    QUERY_TEXT
} ColumnKind;

typedef struct {
    const char *table;
    const char *name;
    ColumnKind kind;
    const char *place; /* For the receipt. */
    const char *only;  /* A condition on its rows. */
} TextColumn;

/* A new column that can quote a letter belongs here. */
static const TextColumn columns[] = {
    {"audit", "query", QUERY_TEXT, "recorded queries", "true"},
    {"audit", "note", FREE_TEXT, "notes", "true"},
    {"audit", "detail", FREE_TEXT, "details and errors", "true"},
    {"job", "query", QUERY_TEXT, "recorded queries", "true"},
    /* The worker of a running job goes on writing its own copy to timelines. */
    {"job", "note", FREE_TEXT, "notes", "state <> 2"},
    {"job", "answer_note", FREE_TEXT, "notes", "true"},
    {"job", "detail", FREE_TEXT, "details and errors", "true"},
    {"job_failure", "reason", FREE_TEXT, "reasons of failed replays", "true"},
    {"rule", "last_error", FREE_TEXT, "details and errors", "true"},
    {"drain_beat", "last_error", FREE_TEXT, "details and errors", "true"},
    {"archive_run", "note", FREE_TEXT, "notes", "true"},
    {"cause", "note", FREE_TEXT, "notes", "true"},
    {"cause", "pattern", DERIVED_TEXT, "texts of causes", "true"},
    {"cause", "title", DERIVED_TEXT, "texts of causes", "true"},
    {"cause", "type", DERIVED_TEXT, "texts of causes", "true"},
    {"cause", "code", DERIVED_TEXT, "texts of causes", "true"},
    {"cause", "frame", DERIVED_TEXT, "texts of causes", "true"},
};

typedef void TextReader(const char *text, void *context);

/* Each different text once. A cursor keeps a long audit log out of dlo's memory. */
static bool read_column(Db *db, const TextColumn *column, TextReader *read, void *context,
                        Error *err)
{
    g_autofree char *declare = g_strdup_printf(
        "SET LOCAL enable_seqscan = on;"
        "DECLARE texts NO SCROLL CURSOR FOR SELECT DISTINCT %s FROM %s WHERE %s <> '' AND %s",
        column->name, column->table, column->name, column->only);
    if (!db_begin(db, err) || !db_script(db, declare, err))
        return false;
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Rows) rows = NULL;
        if (!db_query(db, "FETCH 1000 FROM texts", DB_NO_VALUES, &rows, err))
            return false;
        more = rows_count(rows) > 0;
        while (rows_next(rows))
            read(rows_text(rows, arena), context);
    }
    db_rollback(db);
    return true;
}

typedef struct {
    Arena *arena;
    Fragments *fragments;
} FragmentLoad;

static void add_fragments(const char *query, void *context)
{
    const FragmentLoad *load = context;
    query_add_fragments(load->arena, query, load->fragments);
}

bool quotes_load_fragments(Db *db, Arena *arena, Fragments *out, Error *err)
{
    FragmentLoad load = {arena, out};
    *out = (Fragments){0};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (columns[i].kind == QUERY_TEXT &&
            !read_column(db, &columns[i], add_fragments, &load, err))
            return false;
    fragments_sort(out);
    return true;
}

typedef struct {
    const Censor *censor;
    ColumnKind kind;
    DbTable changes;
} ColumnEdit;

static void edit_text(const char *text, void *context)
{
    ColumnEdit *edit = context;
    Arena *arena = edit->changes.arena;
    CensorScope scope = edit->kind == FREE_TEXT ? CENSOR_FREE_TEXT : CENSOR_DERIVED;
    const char *kept = edit->kind == QUERY_TEXT ? censor_query(edit->censor, arena, text)
                                                : censor_text(edit->censor, scope, arena, text);
    if (kept != text)
        db_table_add(&edit->changes, DB_VALUES(db_text(text), db_text(kept)));
}

static bool clear_column(Db *db, const TextColumn *column, const Censor *censor,
                         RunReceipt *receipt, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) changed = NULL;
    ColumnEdit edit = {censor, column->kind, {.arena = arena}};
    if (!read_column(db, column, edit_text, &edit, err))
        return false;
    if (!receipt || edit.changes.row_count == 0)
        return true;
    const char *update = arena_printf(arena,
                                      "UPDATE %s SET %s = edit.kept"
                                      " FROM unnest($1::text[], $2::text[]) AS edit (was, kept)"
                                      " WHERE %s = edit.was AND %s",
                                      column->table, column->name, column->name, column->only);
    if (!db_query(db, update, db_table_values(&edit.changes, DB_NO_VALUES), &changed, err))
        return false;
    receipt_add_cleared(receipt, column->place, rows_count(changed));
    return true;
}

/* One that tells of a cause which went with its letters is dropped. */
static bool clear_notice(Db *db, int64_t id, Bytes packed, const Censor *censor,
                         RunReceipt *receipt, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) dropped = NULL;
    Notice *notice = proto_unpack_own(arena, &notice__descriptor, packed);
    bool changed = notice && censor_notice(censor, arena, notice);
    int64_t cause = 0;
    Error ignored;
    if (!receipt || !notice)
        return true;
    if (cause_id_parse(notice->subject, &cause, &ignored) &&
        !db_query(db, sql_erasure_notice_drop, DB_VALUES(db_int(id), db_int(cause)), &dropped, err))
        return false;
    receipt_add_cleared(receipt, "queued notices", changed || (dropped && rows_count(dropped) > 0));
    return !changed || db_execute(db, sql_erasure_notice_replace,
                                  DB_VALUES(db_int(id), db_bytes(proto_pack(arena, notice))), err);
}

static bool clear_notices(Db *db, const Censor *censor, RunReceipt *receipt, Error *err)
{
    for (int64_t id = 0;;) {
        g_autoptr(Rows) rows = NULL;
        if (!db_query(db, sql_erasure_notices, DB_VALUES(db_int(id), db_int(PAGE_ROWS)), &rows,
                      err))
            return false;
        if (rows_count(rows) == 0)
            return true;
        while (rows_next(rows)) {
            id = rows_int(rows);
            if (!clear_notice(db, id, rows_bytes(rows), censor, receipt, err))
                return false;
        }
    }
}

bool quotes_clear_texts(Db *db, const Censor *censor, RunReceipt *receipt, Error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (!clear_column(db, &columns[i], censor, receipt, err))
            return false;
    return clear_notices(db, censor, receipt, err);
}

bool quotes_clear_timelines(Db *db, const Censor *censor, RunReceipt *receipt, Error *err)
{
    Id letter = {0};
    for (int32_t revision = 0;;) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Rows) rows = NULL;
        DbTable changes = {.arena = arena};
        /* In a transaction for the sake of the planner's settings. */
        if (!db_begin(db, err) || !db_query(db, sql_erasure_timelines,
                                            DB_VALUES(db_bound(letter), db_int4(revision),
                                                      db_int(PAGE_ROWS), db_int(PAGE_BYTES)),
                                            &rows, err))
            return false;
        db_rollback(db);
        if (rows_count(rows) == 0)
            return true;
        while (rows_next(rows)) {
            letter = rows_id(rows);
            revision = (int32_t)rows_int(rows);
            Bytes packed = rows_bytes(rows);
            TimelineEntry *entry = proto_unpack_own(arena, &timeline_entry__descriptor, packed);
            if (entry && censor_timeline_entry(censor, arena, entry))
                db_table_add(&changes, DB_VALUES(db_id(letter), db_int(revision), db_bytes(packed),
                                                 db_bytes(proto_pack(arena, entry))));
        }
        if (!receipt || changes.row_count == 0)
            continue;
        if (!db_begin(db, err) ||
            !db_execute_table(db, sql_erasure_timelines_replace, &changes, err) ||
            !db_commit(db, err))
            return false;
        receipt_add_cleared(receipt, "timeline entries of other letters", changes.row_count);
    }
}
