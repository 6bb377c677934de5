/* store/letters/candidates.c: the only SQL built at run time, from fixed fragments. */
#include "store/letters/candidates.h"

#include "store/letters/chains/search.h"
#include "store/letters/hashes.h"

#define ROWS_IN_RANGE "SELECT " LETTER_ROW_COLUMNS " FROM letter_view WHERE id > $1 AND id < $2"

#define IS_HELD "id IN (SELECT letter FROM hold)"

enum {
    DRAW_LOOKUPS_MAX = 5000,
    MERGED_ROWS_MAX = 10000,
};

typedef struct {
    Arena *arena;
    GString *sql;
    DbValue values[20];
    size_t count;
} Select;

/* One value is compared with `=`, so that its index can give the order too. */
static void add_condition(Select *select, const char *column, size_t count, DbValue first,
                          DbValue all)
{
    select->values[select->count++] = count == 1 ? first : all;
    g_string_append_printf(select->sql, count == 1 ? " AND %s = $%zu" : " AND %s = ANY($%zu)",
                           column, select->count);
}

static void add_choices(Select *select, const char *column, const Choices *choices)
{
    if (choices->narrows)
        add_condition(select, column, choices->count,
                      db_int(choices->count > 0 ? choices->items[0] : 0),
                      db_ints(select->arena, choices->items, choices->count));
}

static void add_ids(Select *select, const char *column, const Term *term)
{
    if (!term)
        return;
    Id *ids = ARENA_NEW(select->arena, Id, term->value_count);
    for (size_t i = 0; i < term->value_count; i++)
        ids[i] = term->values[i].id;
    add_condition(select, column, term->value_count, db_id(ids[0]),
                  db_ids(select->arena, ids, term->value_count));
}

/* A claim is in no index of `letter`. */
static bool may_want_held_letters(const Narrowing *narrowing)
{
    bool wants_replaying = false;
    for (size_t i = 0; i < narrowing->states.count; i++)
        wants_replaying |= narrowing->states.items[i] == STATE__STATE_REPLAYING;
    return narrowing->states.narrows ? wants_replaying : narrowing->jobs != NULL;
}

static void select_by_indexes(Select *select, const Narrowing *narrowing, const char *direction)
{
    add_ids(select, "id", narrowing->ids);
    add_ids(select, "stored_job", narrowing->jobs);
    add_choices(select, "cause", &narrowing->causes);
    add_choices(select, "origin", &narrowing->origins);
    add_choices(select, "stored_state", &narrowing->states);
    if (!may_want_held_letters(narrowing))
        return;
    g_string_prepend_c(select->sql, '(');
    g_string_append_printf(select->sql,
                           " AND NOT is_held ORDER BY id %s LIMIT $3)"
                           " UNION ALL " ROWS_IN_RANGE " AND id = ANY(ARRAY(SELECT letter FROM hold"
                           " WHERE letter > $1 AND letter < $2 ORDER BY letter %s LIMIT $3))",
                           direction, direction);
}

/* Left to itself, PostgreSQL goes down the primary key, through all of another team's flood. A long
 * scan passes that only once, but a first page would do so every time. */
static bool merges_origins(const Narrowing *narrowing, const IdRange *range)
{
    return narrowing->is_scoped && !narrowing->ids && !narrowing->jobs &&
           !narrowing->causes.narrows && !may_want_held_letters(narrowing) &&
           narrowing->origins.count > 1 &&
           narrowing->origins.count * range->limit <= MERGED_ROWS_MAX;
}

/* The first rows of each origin, and the first of those. */
static void select_by_origins(Select *select, const Narrowing *narrowing, const char *direction)
{
    const Choices *origins = &narrowing->origins;
    select->values[select->count++] = db_ints(select->arena, origins->items, origins->count);
    g_string_append_printf(
        select->sql,
        " AND id = ANY(ARRAY(SELECT id FROM (SELECT DISTINCT unnest($%zu)) o (wanted),"
        " LATERAL (SELECT id FROM letter"
        " WHERE origin = wanted AND id > $1 AND id < $2",
        select->count);
    add_choices(select, "state", &narrowing->states);
    g_string_append_printf(select->sql, " ORDER BY id %s LIMIT $3) l ORDER BY id %s LIMIT $3))",
                           direction, direction);
}

static bool look_up(Db *db, const Narrowing *narrowing, const IdRange *range, Arena *arena,
                    IdList *out, bool *are_common, Error *err)
{
    const Term *term = narrowing->lookup;
    if (term->kind == TERM_PLAN)
        return chains_find_candidates(db, term->values[0].id, range, arena, out, err);
    Numbers hashes = {ARENA_NEW(arena, int64_t, term->value_count + 2), term->value_count};
    for (size_t i = 0; i < hashes.count; i++)
        hashes.items[i] = lookup_hash(term->kind, term->name, term->values[i].text);
    if (narrowing->looks_into_bodies)
        hashes.items[hashes.count++] = HASH_AWAITS_SCHEMA;
    if (narrowing->looks_into_bodies && !narrowing->skips_undecoded)
        hashes.items[hashes.count++] = HASH_UNDECODED;
    return lookups_find(db, hashes, range, arena, out, are_common, err);
}

/* With `ids`, only those rows. */
static bool ask(Db *db, const Narrowing *narrowing, const IdRange *range, const IdList *ids,
                Arena *arena, const char **sql, Error *err)
{
    g_autoptr(GString) text = g_string_new(ROWS_IN_RANGE);
    const char *direction = range->oldest_first ? "ASC" : "DESC";
    Select select = {
        arena,
        text,
        {db_bound(range->after), db_bound(range->before), db_int((int64_t)range->limit)},
        3};
    if (ids)
        add_condition(&select, "id", ids->count, db_id(ids->items[0]),
                      db_ids(arena, ids->items, ids->count));
    else if (merges_origins(narrowing, range))
        select_by_origins(&select, narrowing, direction);
    else
        select_by_indexes(&select, narrowing, direction);
    *sql = arena_printf(arena, "%s ORDER BY id %s LIMIT $3", text->str, direction);
    return db_defer_query(db, *sql, (DbValues){select.values, select.count}, err);
}

bool candidates_ask(Db *db, const Narrowing *narrowing, const IdRange *range, Arena *arena,
                    const char **sql, Error *err)
{
    return ask(db, narrowing, range, NULL, arena, sql, err) && db_send_deferred(db, err);
}

bool candidates_take(Db *db, const char *sql, const IdRange *range, Arena *arena, Candidates *out,
                     Error *err)
{
    g_autoptr(Rows) found = NULL;
    if (!db_deferred_rows(db, sql, &found, err))
        return false;
    *out = (Candidates){.rows = ARENA_NEW(arena, LetterRow, rows_count(found))};
    while (rows_next(found))
        out->rows[out->count++] = letter_row_read(found, arena);
    if (out->count == range->limit)
        out->last = out->rows[out->count - 1].id;
    return true;
}

bool candidates_fetch(Db *db, const Narrowing *narrowing, const IdRange *range, bool by_lookup,
                      Arena *arena, Candidates *out, Error *err)
{
    IdList looked_up = {0};
    bool scans = !by_lookup;
    const char *sql = NULL;
    *out = (Candidates){0};
    if (by_lookup && !look_up(db, narrowing, range, arena, &looked_up, &scans, err))
        return false;
    if (!scans && looked_up.count == 0)
        return true;
    if (!ask(db, narrowing, range, scans ? NULL : &looked_up, arena, &sql, err) ||
        !candidates_take(db, sql, range, arena, out, err))
        return false;
    /* Some of those that were looked up may have left the store. */
    if (looked_up.count == range->limit)
        out->last = looked_up.items[looked_up.count - 1];
    return true;
}

static void add_comparison(Select *select, const char *comparison, DbValue value)
{
    select->values[select->count++] = value;
    g_string_append_printf(select->sql, " AND %s $%zu", comparison, select->count);
}

static bool bounds_time(const Term *term)
{
    return !term->negated && term->value_count == 1 && term_is_time(term);
}

/* What never changes while a letter is claimed. */
static void add_settled_columns(Select *select, const Query *query, const Narrowing *narrowing)
{
    int64_t since_us = INT64_MIN;
    int64_t until_us = INT64_MAX;
    for (const Term *term = query->terms; term != query_terms_end(query); term++) {
        if (bounds_time(term) && term->kind == TERM_SINCE)
            since_us = MAX(since_us, term->values[0].number);
        if (bounds_time(term) && term->kind == TERM_UNTIL)
            until_us = MIN(until_us, term->values[0].number);
    }
    add_comparison(select, "id >=", db_bound(narrowing->low));
    add_comparison(select, "id <", db_bound(narrowing->high));
    if (since_us > INT64_MIN)
        add_comparison(select, "failed_at >=", db_time(since_us));
    if (until_us < INT64_MAX)
        add_comparison(select, "failed_at <", db_time(until_us));
    add_choices(select, "cause", &narrowing->causes);
    add_choices(select, "origin", &narrowing->origins);
}

/* Those columns and the state say all that the query does. */
static bool columns_decide(const Query *query, const Narrowing *narrowing)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind != TERM_BROKER && term->kind != TERM_QUEUE && term->kind != TERM_STATE &&
            !(term->kind == TERM_CAUSE && narrowing->causes.narrows) && !bounds_time(term))
            return false;
    return true;
}

static bool add_lookup(Db *db, Select *select, const Narrowing *narrowing, Error *err)
{
    Id since = narrowing->lookup_since;
    IdRange range = {id_compare(since, narrowing->low) > 0 ? since : narrowing->low,
                     narrowing->high, .limit = DRAW_LOOKUPS_MAX};
    IdList ids = {0};
    bool are_common = false;
    if (!narrowing->lookup || id_compare(range.after, range.before) >= 0)
        return true;
    if (!look_up(db, narrowing, &range, select->arena, &ids, &are_common, err))
        return false;
    if (are_common || ids.count == range.limit)
        return true;
    select->values[select->count++] = db_ids(select->arena, ids.items, ids.count);
    select->values[select->count++] = db_bound(since);
    g_string_append_printf(select->sql, " AND (id = ANY($%zu) OR id <= $%zu)", select->count - 1,
                           select->count);
    return true;
}

static void select_to_draw(Select *select, const Draw *draw)
{
    const Narrowing *narrowing = &draw->narrowing;
    add_settled_columns(select, draw->query, narrowing);
    add_ids(select, "id", narrowing->ids);
    g_string_append(select->sql, " AND (true");
    add_ids(select, "job", narrowing->jobs);
    add_choices(select, "state", &narrowing->states);
    g_string_append(select->sql, may_want_held_letters(narrowing) ? " OR " IS_HELD ")" : ")");
    /* Otherwise a few other letters among very many of those would never be drawn. */
    if (!draw->without || !columns_decide(draw->without, &draw->without_narrowing))
        return;
    const Choices *states = &draw->without_narrowing.states;
    g_string_append(select->sql, " AND NOT (true");
    add_settled_columns(select, draw->without, &draw->without_narrowing);
    add_choices(select, "state", states);
    g_string_append(select->sql, states->narrows ? " AND NOT " IS_HELD ")" : ")");
}

bool candidates_draw(Db *db, const Draw *draw, Arena *arena, IdList *out, double *total, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Rows) rows = NULL;
    Select select = {scratch, text, {db_int((int64_t)draw->limit)}, 1};
    g_string_printf(text, "SELECT id, uuid_hash(%s) FROM letter WHERE true",
                    draw->by_block ? "coalesce(copy_block, report_block, id)" : "id");
    select_to_draw(&select, draw);
    if (!add_lookup(db, &select, &draw->narrowing, err))
        return false;
    g_string_append(text, " ORDER BY 2, 1 LIMIT $1");
    if (!db_execute(db, sql_draw_settings, DB_VALUES(db_bool(true)), err) ||
        !db_query(db, text->str, (DbValues){select.values, select.count}, &rows, err) ||
        !db_execute(db, sql_draw_settings, DB_VALUES(db_bool(false)), err))
        return false;
    int64_t hash = 0;
    *out = (IdList){ARENA_NEW(arena, Id, rows_count(rows)), 0};
    while (rows_next(rows)) {
        out->items[out->count++] = rows_id(rows);
        hash = rows_int(rows);
    }
    /* Hashes are spread evenly, so the last one tells what part of the rows was drawn. */
    double part = out->count < draw->limit ? 1 : (double)(hash - INT32_MIN + 1) / UINT32_MAX;
    *total = (double)out->count / part;
    return true;
}
