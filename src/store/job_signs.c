/* store/job_signs.c: the questions that a job's breaker and a plan's warnings ask. */
#include "store/job_signs.h"

#include "base/clock.h"
#include "store/statement.h"

bool job_death_spread(Db *db, Id job, uint64_t first_ordinal, uint64_t limit, uint64_t *spread,
                      Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_death_spread,
                  DB_VALUES(db_id(job), db_int((int64_t)first_ordinal), db_int((int64_t)limit)),
                  &rows, err))
        return false;
    rows_next(rows);
    *spread = (uint64_t)rows_int(rows);
    return true;
}

bool targets_losses(Db *db, Target *const *targets, size_t count, Reason reason, int64_t since_us,
                    Arena *arena, Losses **out, Error *err)
{
    DbArray *brokers = db_array_new(arena, db_text(""));
    DbArray *queues = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < count; i++) {
        db_array_add(brokers, db_text(targets[i]->broker));
        db_array_add(queues, db_text(targets[i]->queue));
    }
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_target_losses,
                  DB_VALUES(db_array(brokers), db_array(queues), db_int(reason),
                            db_time(since_us - since_us % HOUR_US)),
                  &rows, err))
        return false;
    *out = ARENA_NEW(arena, Losses, count);
    while (rows_next(rows)) {
        Losses *losses = &(*out)[rows_int(rows)];
        losses->count = (uint64_t)rows_int(rows);
        losses->last_us = rows_time(rows);
    }
    return true;
}
