/* store/jobs/evidence.c: the questions that a job's breaker and a plan's warnings ask. */
#include "store/jobs/evidence.h"

#include "base/clock.h"
#include "letter/cause/queue_group.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"
#include "store/pg/statement.h"

enum {
    FAILURES_MAX = 20000,
    SAMPLE_BYTES = 4 << 20,
};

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

bool job_step_confirmations(Db *db, const JobRecord *record, StepEvidence *step, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    const Job *job = record->job;
    uint64_t sent = job_mark(job).sent - record->step_start.sent;
    if (!db_query(db, sql_job_step_confirmations,
                  DB_VALUES(db_id(record->id), db_int((int64_t)sent),
                            db_ints(arena, target_hashes(arena, job->targets, job->n_targets),
                                    job->n_targets)),
                  &rows, err))
        return false;
    rows_next(rows);
    step->confirmed = (uint64_t)rows_int(rows);
    step->unconfirmed = (uint64_t)rows_int(rows);
    return true;
}

bool targets_losses(Db *db, Target *const *targets, size_t count, Reason reason, int64_t since_us,
                    Arena *arena, Losses **out, Error *err)
{
    DbArray *generated = db_array_new(arena, db_bool(false));
    for (size_t i = 0; i < count; i++)
        db_array_add(generated, db_bool(!g_str_equal(queue_group(arena, targets[i]->queue),
                                                     targets[i]->queue)));
    int64_t hour_us = since_us - since_us % HOUR_US;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_target_losses,
                  DB_VALUES(db_ints(arena, target_hashes(arena, targets, count), count),
                            db_array(generated), db_int(reason), db_time(hour_us),
                            db_bound(id_floor(hour_us))),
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

bool targets_failures(Db *db, const Job *job, int64_t from_us, int64_t to_us, bool only_fresh,
                      Arena *arena, Failures *out, Error *err)
{
    /* Brokers tell the time of a death in whole seconds. */
    int64_t failed_since_us = from_us - from_us % SECOND_US;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_target_failures,
                  DB_VALUES(db_ints(arena, target_hashes(arena, job->targets, job->n_targets),
                                    job->n_targets),
                            db_bound(id_floor(from_us)), db_bound(id_floor(to_us)),
                            db_if(only_fresh, db_time(failed_since_us)), db_int(FAILURES_MAX),
                            db_bool(job->copy)),
                  &rows, err))
        return false;
    size_t count = rows_count(rows);
    int64_t *times_us = ARENA_NEW(arena, int64_t, count);
    for (size_t i = 0; rows_next(rows); i++)
        times_us[i] = id_time_us(rows_id(rows));
    *out =
        (Failures){count == FAILURES_MAX ? times_us[count - 1] : from_us, to_us, times_us, count};
    return true;
}

static void add_source(Arena *arena, TargetSources *sources, const Letter *letter)
{
    if (!letter || !letter->source || !*letter->source->queue)
        return;
    for (size_t i = 0; i < sources->source_count; i++)
        if (g_str_equal(sources->sources[i], letter->source->queue))
            return;
    ARENA_APPEND(arena, sources->sources, sources->source_count,
                 arena_strdup(arena, letter->source->queue));
}

bool target_sources(Db *db, const Target *target, Arena *arena, TargetSources *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_target_samples,
                  DB_VALUES(db_int(*target_hashes(arena, (Target *const *)&target, 1))), &rows,
                  err))
        return false;
    rows_next(rows);
    size_t count = 0;
    const Id *ids = rows_ids(rows, arena, &count);
    *out = (TargetSources){.target = target};
    for (size_t loaded = 0; count > 0; ids += loaded, count -= loaded) {
        g_autoptr(Arena) scratch = arena_new();
        Letter **letters = ARENA_NEW(scratch, Letter *, count);
        if (!letters_load(db, ids, count, SAMPLE_BYTES, scratch, letters, &loaded, err))
            return false;
        for (size_t i = 0; i < loaded; i++)
            add_source(arena, out, letters[i]);
    }
    return true;
}

bool target_has_reports(Db *db, const char *broker, const char *queue, bool *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_target_reports, DB_VALUES(db_int(place_hash(broker, queue))), &rows,
                  err))
        return false;
    *out = rows_next(rows) && rows_bool(rows);
    return true;
}
