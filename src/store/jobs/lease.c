/* store/jobs/lease.c: taking, keeping and giving up a job, and what its worker says of it. */
#include "store/jobs/lease.h"

#include "protobuf/proto.h"
#include "store/jobs/row.h"
#include "store/pg/statement.h"

static DbValue db_lease_seconds(void)
{
    return db_real((double)JOB_LEASE_US / (double)SECOND_US);
}

static DbValue db_leased_jobs(Arena *arena, const Lease *leases, size_t count)
{
    DbArray *jobs = db_array_new(arena, db_id((Id){0}));
    for (size_t i = 0; i < count; i++)
        db_array_add(jobs, db_id(leases[i].job));
    return db_array(jobs);
}

bool job_lease_take(Db *db, const Lease *own, size_t count, bool take_over, Lease *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query_durably(
            db, sql_job_lease_take,
            DB_VALUES(db_leased_jobs(arena, own, count), db_bool(take_over), db_lease_seconds()),
            &rows, err))
        return false;
    *out = (Lease){0};
    if (rows_next(rows)) {
        out->job = rows_id(rows);
        out->fence = rows_int(rows);
    }
    return true;
}

bool job_leases_renew(Db *db, const Lease *leases, size_t count, Error *err)
{
    if (count == 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    DbArray *fences = db_array_new(arena, db_int(0));
    for (size_t i = 0; i < count; i++)
        db_array_add(fences, db_int(leases[i].fence));
    return db_execute(
        db, sql_job_leases_renew,
        DB_VALUES(db_leased_jobs(arena, leases, count), db_array(fences), db_lease_seconds()), err);
}

bool job_get_leased(Db *db, Lease lease, Arena *arena, JobRecord *out, Error *err)
{
    return job_get(db, lease.job, arena, out, err) &&
           (out->fence == lease.fence ||
            error_set(err, ERROR_CONFLICT, "another worker has taken the job"));
}

bool job_lock_leased(Db *db, Lease lease, Arena *arena, JobRecord *out, Error *err)
{
    return db_execute(db, sql_job_lease_set,
                      DB_VALUES(db_id(lease.job), db_int(lease.fence), db_lease_seconds()), err) &&
           job_get_leased(db, lease, arena, out, err);
}

bool job_get_repair(Db *db, Id job, Arena *arena, Repair **out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    return db_query(db, sql_job_repair, DB_VALUES(db_id(job)), &rows, err) &&
           proto_unpack(arena, &repair__descriptor, rows_next(rows) ? rows_bytes(rows) : BYTES(""),
                        out, err);
}

static bool begin(Db *db, Lease lease, Arena *arena, JobRecord *record, Error *err)
{
    return db_begin(db, err) && job_lock_leased(db, lease, arena, record, err);
}

static bool commit(Db *db, JobRecord *record, Arena *arena, Error *err)
{
    return job_save(db, record, arena, err) && db_commit(db, err);
}

static bool is_running(const JobRecord *record)
{
    return record->job->state == JOB_STATE__JOB_STATE_RUNNING;
}

bool job_lease_release(Db *db, Lease lease, int64_t wait_us, const char *detail, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobRecord record;
    if (!begin(db, lease, arena, &record, err))
        return false;
    if (is_running(&record)) {
        record.due_at_us = MAX(record.due_at_us, record.now_us + wait_us);
        record.job->detail = detail;
    } else {
        record.due_at_us = 0;
    }
    return db_execute(db, sql_job_lease_set,
                      DB_VALUES(db_id(lease.job), db_int(lease.fence), db_if(false, db_real(0))),
                      err) &&
           commit(db, &record, arena, err);
}

bool job_set_detail(Db *db, Lease lease, const char *detail, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobRecord record;
    if (!begin(db, lease, arena, &record, err))
        return false;
    if (is_running(&record))
        record.job->detail = detail;
    return commit(db, &record, arena, err);
}

bool job_begin_next_step(Db *db, Lease lease, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobRecord record;
    if (!begin(db, lease, arena, &record, err))
        return false;
    if (is_running(&record))
        job_begin_step(&record, record.step + 1);
    return commit(db, &record, arena, err);
}

bool job_pause_locked(Db *db, JobRecord *record, SafeguardDecision decision, Error *err)
{
    if (!is_running(record))
        return true;
    job_pause_for(record, decision);
    return job_audit(db, record->job, "dlo", "pause", "", decision.detail, err) &&
           db_execute(db, sql_job_paused_event, DB_VALUES(db_text(record->job->id)), err);
}

bool job_pause_itself(Db *db, Lease lease, SafeguardDecision decision, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobRecord record;
    return begin(db, lease, arena, &record, err) && job_pause_locked(db, &record, decision, err) &&
           commit(db, &record, arena, err);
}
