/* store/causes/aliases.c: a cause was right if today's algorithm gives its letters one id. Should
 * its oldest and newest letters mislead, a regroup still takes the other bugs out of it. */
#include "store/causes/aliases.h"

#include "base/clock.h"
#include "letter/cause/cause.h"
#include "store/letters/hashes.h"
#include "store/letters/search.h"
#include "store/pg/statement.h"

enum {
    CAUSES_AT_ONCE = 1000,
    SAMPLE_LETTERS = 100,
    SAMPLE_BYTES = 4 << 20
};

typedef struct {
    const char *id; /* NULL until a letter was seen. */
    bool is_mixed;
} Agreement;

static bool sample(Db *db, Search search, Arena *arena, Agreement *agreement, Error *err)
{
    Found found;
    if (!search_step(db, &search, SAMPLE_LETTERS, SAMPLE_BYTES, arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        const Letter *letter = found.letters[i];
        const Cause *cause = cause_of(arena, letter);
        /* One generated queue's cause must not take the letters of its whole group. Nor may a
         * cause that is no team's take letters that belong to the owner of their dead-letter queue.
         */
        agreement->is_mixed |= *cause->found_in != '\0' ||
                               !g_str_equal(cause->origin->queue, letter->origin->queue) ||
                               (agreement->id && !g_str_equal(agreement->id, cause->id));
        agreement->id = cause->id;
    }
    return true;
}

static bool examine(Db *db, int64_t cause, bool is_overflow, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const char *text = arena_printf(arena, "cause:%s", cause_id_format(arena, cause));
    Query *query = NULL;
    Agreement agreement = {.is_mixed = is_overflow};
    if (!query_parse(arena, text, NULL, 0, &query, err) ||
        !sample(db, (Search){query, .whole = true}, arena, &agreement, err) ||
        !sample(db, (Search){query, .oldest_first = true, .whole = true}, arena, &agreement, err))
        return false;
    int64_t alias = agreement.id && !agreement.is_mixed ? cause_id_of(agreement.id) : cause;
    return db_execute(
        db, sql_alias_set,
        DB_VALUES(db_int(cause), db_if(alias != cause, db_int(alias)), db_int(CAUSE_ALGORITHM)),
        err);
}

bool aliases_find(Db *db, int64_t budget_us, bool *more, Error *err)
{
    int64_t deadline_us = clock_steady_us() + budget_us;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_aliases_due, DB_VALUES(db_int(CAUSE_ALGORITHM), db_int(CAUSES_AT_ONCE)),
                  &rows, err))
        return false;
    bool has_time = true;
    while (has_time && rows_next(rows)) {
        int64_t cause = rows_int(rows);
        if (!examine(db, cause, bytes_is(rows_bytes(rows), CAUSE_OVERFLOW_TITLE), err))
            return false;
        has_time = clock_steady_us() < deadline_us;
    }
    *more |= !has_time || rows_count(rows) == CAUSES_AT_ONCE;
    return true;
}

bool aliases_resolve(Db *db, const Cause **causes, size_t count, Arena *arena, Error *err)
{
    int64_t *ids = ARENA_NEW(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = cause_id_of(causes[i]->id);
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_aliases_resolve, DB_VALUES(db_ints(arena, ids, count)), &rows, err))
        return false;
    while (rows_next(rows)) {
        int64_t alias = rows_int(rows);
        const char *id = cause_id_format(arena, rows_int(rows));
        for (size_t i = 0; i < count; i++) {
            if (ids[i] != alias)
                continue;
            Cause *earlier = arena_copy(arena, causes[i], sizeof(Cause));
            earlier->id = id;
            causes[i] = earlier;
        }
    }
    return true;
}
