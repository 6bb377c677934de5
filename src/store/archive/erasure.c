/* store/archive/erasure.c: tombstones, and the transaction that sets them. */
#include "store/archive/erasure.h"

#include "base/clock.h"
#include "base/digest.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/letters/hashes.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

#include <stdlib.h>
#include <string.h>

bool id_set_has(IdSet set, Id id)
{
    return set.count > 0 && bsearch(&id, set.items, set.count, sizeof id, id_order);
}

Id content_digest(const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    Letter content = LETTER__INIT;
    content.origin = letter->origin;
    content.message = letter->message;
    content.failure = letter->failure;
    return digest_id(DIGEST_OF(BYTES("content"), proto_pack(arena, &content)));
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(Letter__LabelsEntry *const *)a)->key, (*(Letter__LabelsEntry *const *)b)->key);
}

Id tombstone_digest(const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    Id content = content_digest(letter);
    Letter rest = LETTER__INIT;
    rest.reported_message = letter->reported_message;
    for (size_t i = 0; i < letter->n_labels; i++)
        ARENA_APPEND(arena, rest.labels, rest.n_labels, letter->labels[i]);
    if (rest.n_labels > 1)
        qsort(rest.labels, rest.n_labels, sizeof(Letter__LabelsEntry *), compare_labels);
    return digest_id(DIGEST_OF(BYTES("tombstone"), bytes_of(&content, sizeof content),
                               proto_pack(arena, &rest)));
}

bool erased_among(Db *db, const Id *keys, size_t count, Arena *arena, IdSet *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_erased_find, DB_VALUES(db_ids(arena, keys, count)), &rows, err))
        return false;
    *out = (IdSet){ARENA_NEW(arena, Id, rows_count(rows)), 0};
    while (rows_next(rows))
        out->items[out->count++] = rows_id(rows);
    return true;
}

bool erased_lists_keep_unknown(Db *db, Arena *arena, const char **names, size_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    DbArray *listed = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < *count; i++)
        db_array_add(listed, db_text(names[i]));
    if (!db_query(db, sql_erased_lists_unknown, DB_VALUES(db_array(listed)), &rows, err))
        return false;
    for (*count = 0; rows_next(rows);)
        names[(*count)++] = rows_text(rows, arena);
    return true;
}

bool erased_list_load(Db *db, const char *name, const Id *keys, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_execute(db, sql_erased_list_load,
                      DB_VALUES(db_text(name), db_ids(arena, keys, count)), err);
}

static Id *ids_of(Arena *arena, Letter *const *letters, size_t count)
{
    Id *ids = ARENA_NEW(arena, Id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = id_of(letters[i]->id);
    return ids;
}

/* Letters of one month. */
typedef struct {
    Id audit_id;
    AuditEntry audit;
    Letter *const *letters;
    const Id *ids;
    size_t count;
    ErasedCounts counts;
} MonthErasure;

/* A letter that is only in the archive has no row to lock, so the fence keeps a restore out. */
static bool lock_letters(Db *db, const MonthErasure *erasure, Arena *arena, LetterStatus **locked,
                         size_t *count, Error *err)
{
    int month = month_of_id(erasure->ids[0]);
    return db_begin(db, err) &&
           (month >= month_of(clock_now_us()) ||
            db_execute(db, sql_month_fence_exclusively, DB_VALUES(db_int4(month)), err)) &&
           change_lock(db, erasure->ids, erasure->count, arena, locked, count, err);
}

static bool delete_letters(Db *db, DbValue ids, Tally *tally, uint64_t *deleted, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_letters_delete, DB_VALUES(ids), &rows, err))
        return false;
    *deleted = rows_count(rows);
    while (rows_next(rows)) {
        Id id = rows_id(rows);
        int64_t cause = rows_int(rows);
        tally_add(tally, id, cause, (State)rows_int(rows), -1);
        tally_add_failure(tally, cause, rows_time(rows), -1);
    }
    return true;
}

static bool erase_month(Db *db, void *context, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    MonthErasure *erasure = context;
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    if (!lock_letters(db, erasure, arena, &locked, &locked_count, err))
        return false;
    DbTable erasable = {.arena = arena};
    for (size_t i = 0; i < erasure->count; i++) {
        const Letter *letter = erasure->letters[i];
        const LetterStatus *stored = change_find(locked, locked_count, erasure->ids[i]);
        if (!stored || stored->state != STATE__STATE_REPLAYING)
            db_table_add(&erasable,
                         DB_VALUES(db_id(erasure->ids[i]), db_int(cause_id_of(letter->cause_id)),
                                   db_id(tombstone_digest(letter))));
    }
    ErasedCounts *counts = &erasure->counts;
    *counts = (ErasedCounts){.replaying = erasure->count - erasable.row_count};
    if (erasable.row_count == 0)
        return db_commit(db, err);

    g_autoptr(Rows) tombstones = NULL;
    Tally *tally = tally_new(arena);
    if (!delete_letters(db, db_array(erasable.columns[0]), tally, &counts->stored, err) ||
        !db_query(db, sql_erased_add, db_table_values(&erasable, DB_NO_VALUES), &tombstones, err))
        return false;
    erasure->audit.count = MAX(rows_count(tombstones), counts->stored);
    counts->archived = erasure->audit.count - counts->stored;
    return audit_write(db, erasure->audit_id, &erasure->audit, err) &&
           tally_flush(db, tally, err) && db_commit(db, err);
}

bool letters_erase(Db *db, Id audit_id, const AuditEntry *audit, Letter *const *letters,
                   size_t count, ErasedCounts *counts, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Id *ids = ids_of(arena, letters, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && month_of_id(ids[end]) == month_of_id(ids[start]))
            end++;
        MonthErasure erasure = {audit_id, *audit, letters + start, ids + start, end - start, {0}};
        if (!retry_after_timeouts(db, erase_month, &erasure, err))
            return false;
        counts->stored += erasure.counts.stored;
        counts->archived += erasure.counts.archived;
        counts->replaying += erasure.counts.replaying;
    }
    return true;
}

bool letters_count_stored(Db *db, Letter *const *letters, size_t count, uint64_t *stored,
                          Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_letters_present,
                  DB_VALUES(db_ids(arena, ids_of(arena, letters, count), count)), &rows, err))
        return false;
    *stored = rows_next(rows) ? (uint64_t)rows_int(rows) : 0;
    return true;
}

bool queries_censor(Db *db, QueryCensor *censor, void *context, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_queries_list, DB_NO_VALUES, &rows, err))
        return false;
    while (rows_next(rows)) {
        g_autoptr(Arena) arena = arena_new();
        const char *query = rows_text(rows, arena);
        const char *kept = censor(arena, query, context);
        if (!g_str_equal(kept, query) &&
            !db_execute(db, sql_queries_replace, DB_VALUES(db_text(query), db_text(kept)), err))
            return false;
    }
    return true;
}
