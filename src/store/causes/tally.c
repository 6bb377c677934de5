/* store/causes/tally.c: sums deltas by key, appends them, and folds what was appended. */
#include "store/causes/tally.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

#include <stdlib.h>

/* With fewer, the table is left to autovacuum. */
#define VACUUM_LETTERS 200

/* The key is the cause with a month and a state, or with an hour. */
typedef struct {
    int64_t cause;
    int64_t period;
    int state;
    int64_t letters;
    int64_t first_us;
    int64_t last_us;
} Delta;

typedef struct {
    Delta *items;
    size_t count;
} Deltas;

struct Tally {
    Arena *arena;
    Deltas counters;
    Deltas trends;
    DbTable keys;
};

Tally *tally_new(Arena *arena)
{
    Tally *tally = ARENA_NEW(arena, Tally, 1);
    tally->arena = tally->keys.arena = arena;
    return tally;
}

void tally_add(Tally *tally, Id letter, int64_t cause, State state, int delta)
{
    Delta counter = {
        .cause = cause, .period = month_of_id(letter), .state = (int)state, .letters = delta};
    ARENA_APPEND(tally->arena, tally->counters.items, tally->counters.count, counter);
}

Numbers tally_causes(const Tally *tally)
{
    Numbers causes = {ARENA_NEW(tally->arena, int64_t, tally->counters.count), 0};
    for (; causes.count < tally->counters.count; causes.count++)
        causes.items[causes.count] = tally->counters.items[causes.count].cause;
    return causes;
}

void tally_add_failure(Tally *tally, int64_t cause, int64_t failed_at_us, int delta)
{
    int64_t hour_us = failed_at_us - (failed_at_us % HOUR_US + HOUR_US) % HOUR_US;
    Delta trend = {cause, hour_us, 0, delta, failed_at_us, failed_at_us};
    ARENA_APPEND(tally->arena, tally->trends.items, tally->trends.count, trend);
}

void tally_add_key(Tally *tally, const char *name, const char *selector, int64_t found,
                   int64_t missing)
{
    db_table_add(&tally->keys, DB_VALUES(db_text(name), db_text(selector), db_int4((int32_t)found),
                                         db_int4((int32_t)missing)));
}

static int compare_keys(const void *left, const void *right)
{
    const Delta *a = left;
    const Delta *b = right;
    if (a->cause != b->cause)
        return a->cause < b->cause ? -1 : 1;
    if (a->period != b->period)
        return a->period < b->period ? -1 : 1;
    return a->state - b->state;
}

static Deltas take_sums(Deltas *deltas)
{
    Deltas sums = {deltas->items, 0};
    if (deltas->count > 0)
        qsort(deltas->items, deltas->count, sizeof(Delta), compare_keys);
    for (size_t i = 0; i < deltas->count; i++) {
        Delta delta = deltas->items[i];
        Delta *sum = sums.count > 0 ? &sums.items[sums.count - 1] : NULL;
        if (!sum || compare_keys(sum, &delta) != 0) {
            sums.items[sums.count++] = delta;
            continue;
        }
        sum->letters += delta.letters;
        sum->first_us = MIN(sum->first_us, delta.first_us);
        sum->last_us = MAX(sum->last_us, delta.last_us);
    }
    *deltas = (Deltas){0};
    return sums;
}

/* NULL when the table has no rows. */
static DbValue column(const DbTable *table, size_t index, DbValue example)
{
    return table->row_count > 0 ? db_array(table->columns[index])
                                : db_if(false, db_array(db_array_new(table->arena, example)));
}

bool tally_flush(Db *db, Tally *tally, Error *err)
{
    g_assert(db_in_transaction(db)); /* Counts commit together with their letters. */
    DbTable counters = {.arena = tally->arena};
    DbTable trends = {.arena = tally->arena};
    DbTable keys = tally->keys;
    tally->keys = (DbTable){.arena = tally->arena};
    Deltas sums = take_sums(&tally->counters);
    bool only_opens = true;
    for (size_t i = 0; i < sums.count; i++) {
        const Delta *sum = &sums.items[i];
        only_opens &= sum->state == STATE__STATE_OPEN && sum->letters > 0;
        db_table_add(&counters, DB_VALUES(db_int(sum->cause), db_int4((int32_t)sum->period),
                                          db_int2(sum->state), db_int4((int32_t)sum->letters)));
    }
    sums = take_sums(&tally->trends);
    for (size_t i = 0; i < sums.count; i++) {
        const Delta *sum = &sums.items[i];
        db_table_add(&trends, DB_VALUES(db_int(sum->cause), db_int4((int32_t)sum->letters),
                                        db_time(sum->first_us), db_time(sum->last_us)));
    }
    return counters.row_count + trends.row_count + keys.row_count == 0 ||
           db_defer(db, sql_delta_insert,
                    DB_VALUES(db_bool(only_opens), column(&counters, 0, db_int(0)),
                              column(&counters, 1, db_int4(0)), column(&counters, 2, db_int2(0)),
                              column(&counters, 3, db_int4(0)), column(&trends, 0, db_int(0)),
                              column(&trends, 1, db_int4(0)), column(&trends, 2, db_time(0)),
                              column(&trends, 3, db_time(0)), column(&keys, 0, db_text("")),
                              column(&keys, 1, db_text("")), column(&keys, 2, db_int4(0)),
                              column(&keys, 3, db_int4(0))),
                    err);
}

bool tallies_fold(Db *db, int64_t *letters, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_defer(db, sql_deltas_lock, DB_NO_VALUES, err) ||
        !db_query(db, sql_deltas_fold, DB_NO_VALUES, &rows, err))
        return false;
    *letters = rows_next(rows) ? rows_int(rows) : 0;
    return true;
}

bool tallies_fold_pending(Db *db, Error *err)
{
    g_autoptr(Rows) pending = NULL;
    int64_t letters = 0;
    if (!db_query(db, sql_deltas_exist, DB_NO_VALUES, &pending, err))
        return false;
    return rows_count(pending) == 0 ||
           (db_begin(db, err) && tallies_fold(db, &letters, err) &&
            WITH_FAILPOINTS("fold.commit", db_commit(db, err), err) &&
            (letters < VACUUM_LETTERS || db_script(db, sql_deltas_vacuum, err)));
}
