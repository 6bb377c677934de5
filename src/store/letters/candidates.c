/* store/letters/candidates.c: the only SQL built at run time, from fixed fragments. */
#include "store/letters/candidates.h"

#include "store/letters/hashes.h"

#define ROWS_IN_RANGE "SELECT " LETTER_ROW_COLUMNS " FROM letter_view WHERE id > $1 AND id < $2"

typedef struct {
    Arena *arena;
    GString *sql;
    DbValue values[12];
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

static bool look_up(Db *db, const Narrowing *narrowing, const IdRange *range, Arena *arena,
                    IdList *out, bool *are_common, Error *err)
{
    const Term *term = narrowing->lookup;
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
