/* store/causes/tally.c: sums deltas by key, and writes them sorted to avoid deadlocks. */
#include "store/causes/tally.h"

#include "base/clock.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

#include <stdlib.h>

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
};

Tally *tally_new(Arena *arena)
{
    Tally *tally = ARENA_NEW(arena, Tally, 1);
    tally->arena = arena;
    return tally;
}

void tally_add(Tally *tally, Id letter, int64_t cause, State state, int delta)
{
    Delta counter = {
        .cause = cause, .period = month_of_id(letter), .state = (int)state, .letters = delta};
    ARENA_APPEND(tally->arena, tally->counters.items, tally->counters.count, counter);
}

void tally_add_failure(Tally *tally, int64_t cause, int64_t failed_at_us, int delta)
{
    int64_t hour_us = failed_at_us - (failed_at_us % HOUR_US + HOUR_US) % HOUR_US;
    Delta trend = {cause, hour_us, 0, delta, failed_at_us, failed_at_us};
    ARENA_APPEND(tally->arena, tally->trends.items, tally->trends.count, trend);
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

bool tally_flush(Db *db, Tally *tally, Error *err)
{
    g_assert(db_in_transaction(db)); /* Counts commit together with their letters. */
    DbTable counters = {.arena = tally->arena};
    DbTable trends = {.arena = tally->arena};
    Deltas sums = take_sums(&tally->counters);
    for (size_t i = 0; i < sums.count; i++) {
        const Delta *sum = &sums.items[i];
        db_table_add(&counters, DB_VALUES(db_int(sum->cause), db_int(sum->period),
                                          db_int(sum->state), db_int(sum->letters)));
    }
    sums = take_sums(&tally->trends);
    for (size_t i = 0; i < sums.count; i++) {
        const Delta *sum = &sums.items[i];
        db_table_add(&trends,
                     DB_VALUES(db_int(sum->cause), db_time(sum->period), db_int(sum->letters),
                               db_time(sum->first_us), db_time(sum->last_us)));
    }
    return db_defer_table(db, sql_counters_add, &counters, err) &&
           db_defer_table(db, sql_trends_add, &trends, err);
}
