/* store/letters/candidates.c: the only SQL built at run time, from fixed fragments. */
#include "store/letters/candidates.h"

#include "store/letters/hashes.h"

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

static void select_by_lookup(Select *select, const Term *term, const char *direction)
{
    Choices hashes = {true, ARENA_NEW(select->arena, int64_t, term->value_count),
                      term->value_count};
    for (size_t i = 0; i < hashes.count; i++)
        hashes.items[i] = lookup_hash(term->kind, term->name, term->values[i].text);
    /* Rows outlive an archived or erased letter for a while, and must not use up the limit. */
    g_string_append(select->sql, " AND id = ANY(ARRAY(SELECT DISTINCT letter FROM lookup"
                                 " WHERE letter > $1 AND letter < $2"
                                 " AND (SELECT true FROM letter l WHERE l.id = lookup.letter)");
    add_choices(select, "hash", &hashes);
    g_string_append_printf(select->sql, " ORDER BY letter %s LIMIT $3))", direction);
}

bool candidates_fetch(Db *db, const Narrowing *narrowing, const IdRange *range, Arena *arena,
                      LetterRow **rows, size_t *count, Error *err)
{
    g_autoptr(GString) sql = g_string_new("SELECT * FROM letter_row WHERE id > $1 AND id < $2");
    const char *direction = range->oldest_first ? "ASC" : "DESC";
    Select select = {
        arena,
        sql,
        {db_bound(range->after), db_bound(range->before), db_int((int64_t)range->limit)},
        3};
    if (range->by_lookup) {
        select_by_lookup(&select, narrowing->lookup, direction);
    } else {
        add_ids(&select, "id", narrowing->ids);
        add_ids(&select, "job", narrowing->jobs);
        add_choices(&select, "cause", &narrowing->causes);
        add_choices(&select, "origin", &narrowing->origins);
        add_choices(&select, "state", &narrowing->states);
    }
    g_string_append_printf(sql, " ORDER BY id %s LIMIT $3", direction);

    g_autoptr(Rows) found = NULL;
    if (!db_query(db, sql->str, (DbValues){select.values, select.count}, &found, err))
        return false;
    *rows = ARENA_NEW(arena, LetterRow, rows_count(found));
    for (*count = 0; rows_next(found); ++*count)
        (*rows)[*count] = letter_row_read(found, arena);
    return true;
}
