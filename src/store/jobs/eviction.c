/* store/jobs/eviction.c: one transaction, over the letters and every job that sent them. */
#include "store/jobs/eviction.h"

#include "protobuf/proto.h"
#include "store/jobs/row.h"
#include "store/letters/change.h"
#include "store/letters/hashes.h"
#include "store/pg/statement.h"

#include <stdlib.h>

static bool lock_evicted(Db *db, Id job, const Origin *target, Evicted evicted, Arena *arena,
                         LetterStatus **out, size_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_evicted_letters,
                  DB_VALUES(db_id(job), db_int(origin_hash(target)), db_int(evicted.kept),
                            db_int(evicted.lost)),
                  &rows, err))
        return false;
    rows_next(rows);
    const Id *ids = rows_ids(rows, arena, count);
    return change_lock(db, ids, *count, arena, out, count, err);
}

static TimelineEntry *eviction_entry(Arena *arena, Id job, const char *detail)
{
    TimelineEntry *entry = PROTO_NEW(arena, timeline_entry);
    entry->time = timestamp_new(arena, clock_now_us());
    entry->step = STEP__STEP_REPLAY_IN_DOUBT;
    entry->actor = "dlo";
    entry->job_id = id_format(arena, job);
    entry->detail = detail;
    return entry;
}

static int compare_jobs(const void *a, const void *b)
{
    return id_compare(((const Change *)a)->status->job, ((const Change *)b)->status->job);
}

/* `changes` are sorted by job. */
static bool count_on_jobs(Db *db, const Change *changes, size_t count, Arena *arena, Error *err)
{
    for (const Change *change = changes; change < changes + count;) {
        DbTable failures = {.arena = arena};
        DbTable unsent = {.arena = arena};
        JobRecord record;
        if (!job_get(db, change->status->job, arena, &record, err))
            return false;
        for (; change < changes + count && id_equal(change->status->job, record.id); change++) {
            chunk_count_eviction(record.job);
            db_table_add(&unsent, DB_VALUES(db_id(record.id), db_id(change->status->id)));
            db_table_add(&failures, DB_VALUES(db_id(record.id), db_id(change->status->id),
                                              db_int(FAILURE_KIND__FAILURE_KIND_IN_DOUBT),
                                              db_text(change->entry->detail)));
        }
        if (!db_execute_table(db, sql_job_failures_add, &failures, err) ||
            !db_execute_table(db, sql_job_accounts_stop, &unsent, err) ||
            !job_save(db, &record, arena, err))
            return false;
    }
    return true;
}

bool job_record_eviction(Db *db, Lease lease, const Origin *target, Evicted evicted,
                         SafeguardDecision decision, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    LetterStatus *statuses = NULL;
    size_t locked = 0;
    if (!db_begin(db, err) ||
        !lock_evicted(db, lease.job, target, evicted, arena, &statuses, &locked, err))
        return false;

    const TimelineEntry *entry = eviction_entry(arena, lease.job, JOB_MAYBE_EVICTED);
    Change *changes = ARENA_NEW(arena, Change, locked);
    DbArray *jobs = db_array_new(arena, db_id(lease.job));
    db_array_add(jobs, db_id(lease.job));
    size_t count = 0;
    for (LetterStatus *status = statuses; status < statuses + locked; status++) {
        if (status->success.by ||
            (status->state != STATE__STATE_REPLAYED && status->state != STATE__STATE_RETURNED))
            continue;
        changes[count++] =
            (Change){.status = status, .event = LETTER_MAYBE_EVICTED, .entry = entry};
        db_array_add(jobs, db_id(status->job));
    }
    qsort(changes, count, sizeof *changes, compare_jobs);
    Tally *tally = tally_new(arena);
    JobRecord record;
    return change_apply(db, changes, count, tally, err) &&
           db_execute(db, sql_jobs_lock, DB_VALUES(db_array(jobs)), err) &&
           count_on_jobs(db, changes, count, arena, err) &&
           job_lock_leased(db, lease, arena, &record, err) &&
           db_execute(db, sql_target_limit_save,
                      DB_VALUES(db_int(origin_hash(target)), db_int(evicted.limit)), err) &&
           job_pause_locked(db, &record, decision, err) && job_save(db, &record, arena, err) &&
           tally_flush(db, tally, err) && db_commit(db, err);
}

bool targets_limits(Db *db, Target *const *targets, size_t count, const Pace *pace,
                    int64_t since_us, Arena *arena, int64_t **out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_target_limits,
                  DB_VALUES(db_ints(arena, target_hashes(arena, targets, count), count),
                            db_if(pace->max_depth > 0, db_time(since_us))),
                  &rows, err))
        return false;
    *out = ARENA_NEW(arena, int64_t, count);
    while (rows_next(rows)) {
        int64_t *limit = &(*out)[rows_int(rows)];
        *limit = rows_int(rows);
    }
    return true;
}
