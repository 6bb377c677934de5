/* store/jobs/jobs.c: a job's row, read and written. */
#include "store/jobs/jobs.h"

#include "base/clock.h"
#include "protobuf/proto.h"
#include "store/audit.h"
#include "store/jobs/plans.h"
#include "store/jobs/row.h"
#include "store/jobs/unapproved.h"
#include "store/pg/statement.h"

static uint64_t read_count(Rows *rows)
{
    return (uint64_t)rows_int(rows);
}

static JobMark read_mark(Rows *rows)
{
    uint64_t sent = read_count(rows);
    return (JobMark){sent, read_count(rows)};
}

static void read_counts(Rows *rows, Job *job)
{
    job->total = read_count(rows);
    job->published = read_count(rows);
    job->failed = read_count(rows);
    job->skipped = read_count(rows);
    job->cancelled = read_count(rows);
    job->in_doubt = read_count(rows);
    job->resent = read_count(rows);
    job->died_again = read_count(rows);
    job->unrepaired = read_count(rows);
    job->held_back = read_count(rows);
    job->pending = job_pending(job);
}

static bool read_approval(Rows *rows, Arena *arena, JobRecord *record, Error *err)
{
    Job *job = record->job;
    Weight *weight = &record->weight;
    record->authors.items = rows_ints(rows, arena, &record->authors.count);
    weight->letters = job->total;
    weight->sum_field = rows_text(rows, arena);
    if (!sum_restore(rows_text(rows, arena), &weight->amount))
        return error_set(err, ERROR_CORRUPT, "the sum of job %s is not a number", job->id);
    weight->unsummed = read_count(rows);
    Bytes approval = rows_bytes(rows);
    if (approval.len > 0 &&
        !proto_unpack(arena, &approval__descriptor, approval, &job->approval, err))
        return error_wrap(err, "reading a job");
    const char *note = rows_text(rows, arena);
    if (job->approval)
        job->approval->note = note;
    job->erasure = rows_bool(rows);
    Id run = rows_id(rows);
    job->erasure_run_id = id_is_set(run) ? id_format(arena, run) : "";
    return true;
}

static bool read_record(Rows *rows, Arena *arena, JobRecord *out, Error *err)
{
    Job *job = NULL;
    if (!proto_unpack(arena, &job__descriptor, rows_bytes(rows), &job, err) ||
        !proto_unpack(arena, &pace__descriptor, rows_bytes(rows), &job->pace, err))
        return error_wrap(err, "reading a job");
    *out = (JobRecord){.id = rows_id(rows), .job = job};
    job->id = id_format(arena, out->id);
    job->create_time = timestamp_new(arena, id_time_us(out->id));
    job->state = (JobState)rows_int(rows);
    job->pause_reason = (PauseReason)rows_int(rows);
    job->detail = rows_text(rows, arena);
    job->actor = rows_text(rows, arena);
    job->note = rows_text(rows, arena);
    job->query = rows_text(rows, arena);
    read_counts(rows, job);
    job->start_time = rows_timestamp(rows, arena);
    job->end_time = rows_timestamp(rows, arena);
    job->expire_time = rows_timestamp(rows, arena);
    out->to_broker = rows_text(rows, arena);
    out->to_queue = rows_text(rows, arena);
    out->step = rows_int(rows);
    out->step_start = read_mark(rows);
    out->step_at_us = rows_time(rows);
    out->armed = read_mark(rows);
    out->armed_at_us = rows_time(rows);
    out->delay_us = rows_int(rows);
    out->due_at_us = rows_time(rows);
    out->fence = rows_int(rows);
    out->now_us = rows_time(rows);
    return read_approval(rows, arena, out, err);
}

bool job_get(Db *db, Id id, Arena *arena, JobRecord *out, Error *err)
{
    return job_get_within(db, id, NULL, arena, out, err);
}

bool job_get_within(Db *db, Id id, const Numbers *origins, Arena *arena, JobRecord *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_jobs_select,
                  DB_VALUES(db_id(id), db_id(id), db_id((Id){{0}}), db_ints(arena, NULL, 0),
                            db_text(""), db_int(1), db_numbers(arena, origins)),
                  &rows, err))
        return false;
    if (!rows_next(rows))
        return error_set(err, ERROR_NOT_FOUND, "there is no job %s", id_format(arena, id));
    return read_record(rows, arena, out, err);
}

bool jobs_list(Db *db, const ListJobsRequest *filter, const Numbers *origins, Id before,
               size_t limit, Arena *arena, Job ***jobs, size_t *count, Error *err)
{
    DbArray *states = db_array_new(arena, db_int(0));
    for (size_t i = 0; i < filter->n_states; i++)
        db_array_add(states, db_int(filter->states[i]));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_jobs_select,
                  DB_VALUES(db_bound((Id){{0}}), db_id(id_is_set(before) ? before : id_ceiling()),
                            db_id(before), db_array(states), db_text(filter->actor),
                            db_int((int64_t)limit), db_numbers(arena, origins)),
                  &rows, err))
        return false;
    Job **found = ARENA_NEW(arena, Job *, rows_count(rows));
    for (size_t i = 0; rows_next(rows); i++) {
        JobRecord record;
        if (!read_record(rows, arena, &record, err))
            return false;
        found[i] = record.job;
    }
    *jobs = found;
    *count = rows_count(rows);
    return true;
}

bool job_failures_list(Db *db, Id job, Id after, size_t limit, Arena *arena, JobFailure ***failures,
                       size_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_failures_list,
                  DB_VALUES(db_id(job), db_bound(after), db_int((int64_t)limit)), &rows, err))
        return false;
    *count = rows_count(rows);
    *failures = ARENA_NEW(arena, JobFailure *, *count);
    for (size_t i = 0; rows_next(rows); i++) {
        JobFailure *failure = PROTO_NEW(arena, job_failure);
        failure->letter_id = id_format(arena, rows_id(rows));
        failure->kind = (FailureKind)rows_int(rows);
        failure->reason = rows_text(rows, arena);
        (*failures)[i] = failure;
    }
    return true;
}

bool job_lock(Db *db, Id id, Arena *arena, JobRecord *out, Error *err)
{
    return db_execute(db, sql_jobs_lock, DB_VALUES(db_ids(arena, &id, 1)), err) &&
           job_get(db, id, arena, out, err);
}

static DbValue db_count(uint64_t count)
{
    return db_int((int64_t)count);
}

static DbValue db_timestamp(const Timestamp *time)
{
    return db_if(time != NULL, db_time(time ? timestamp_to_us(time) : 0));
}

static DbValue db_time_if_set(int64_t time_us)
{
    return db_if(time_us != 0, db_time(time_us));
}

/* Its note has a column of its own, which an erasure clears. */
static DbValue db_approval(Arena *arena, const Approval *approval)
{
    if (!approval)
        return db_if(false, db_bytes(BYTES("")));
    Approval packed = *approval;
    packed.note = "";
    return db_bytes(proto_pack(arena, &packed));
}

static bool end_erasure(Db *db, JobRecord *record, Arena *arena, Error *err)
{
    Job *job = record->job;
    job->query = job_recorded_query(arena, job);
    Id run = *job->erasure_run_id ? id_of(job->erasure_run_id) : (Id){0};
    return db_execute(db, sql_job_erasure_end,
                      DB_VALUES(db_id(record->id), db_text(job->query), db_id(run)), err);
}

bool job_save(Db *db, JobRecord *record, Arena *arena, Error *err)
{
    const Job *job = record->job;
    bool is_waiting = job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL;
    bool has_ended = job_update_progress(record, arena);
    /* An ordered job has a row to delete for each of its letters. */
    if (has_ended && *job->order_by)
        db_set_timeout(db, SORT_TIMEOUT_US);
    if (has_ended && !db_execute(db, sql_job_end, DB_VALUES(db_id(record->id)), err))
        return false;
    if (has_ended && job->erasure && !end_erasure(db, record, arena, err))
        return false;
    return db_execute(
        db, sql_job_save,
        DB_VALUES(
            db_id(record->id), db_int(job->state), db_int(job->pause_reason), db_text(job->detail),
            db_text(job->actor), db_text(job->note), db_bytes(proto_pack(arena, job->pace)),
            db_count(job->published), db_count(job->failed), db_count(job->skipped),
            db_count(job->cancelled), db_count(job->in_doubt), db_count(job->resent),
            db_count(job->unrepaired), db_int(record->step), db_count(record->step_start.sent),
            db_count(record->step_start.died), db_count(record->armed.sent),
            db_count(record->armed.died), db_time_if_set(record->armed_at_us),
            db_timestamp(job->start_time), db_timestamp(job->end_time),
            db_timestamp(job->expire_time), db_time_if_set(record->due_at_us),
            db_time_if_set(record->step_at_us), db_count(job->held_back),
            db_ints(arena, record->authors.items, record->authors.count),
            db_approval(arena, job->approval), db_text(job->approval ? job->approval->note : ""),
            db_timestamp(is_waiting ? job->approval->expire_time : NULL)),
        err);
}

bool job_audit(Db *db, const Job *job, const char *actor, const char *action, const char *note,
               const char *detail, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.actor = actor;
    entry.action = action;
    entry.query = job_recorded_query(arena, job);
    entry.note = note;
    entry.count = job->pending;
    entry.job_id = job->id;
    entry.detail = detail;
    return audit_write(db, id_new(clock_now_us()), &entry, (Numbers){0}, err);
}

static bool drop_pending(Db *db, const JobRecord *record, Error *err)
{
    if (record->job->erasure) {
        record->job->cancelled += job_pending(record->job);
        return true;
    }
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_chunks_cancel, DB_VALUES(db_id(record->id), db_text(JOB_LOST_WORKER)),
                  &rows, err))
        return false;
    rows_next(rows);
    record->job->cancelled += read_count(rows);
    record->job->in_doubt += read_count(rows);
    return true;
}

static bool load_recent(Db *db, const Job *job, JobOrder *order, Error *err)
{
    return order->verb != JOB_START || !order->policy ||
           !approval_applies(order->policy, job->erasure) ||
           (unapproved_lock(db, err) &&
            unapproved_sum(db, order->policy, order->person, job->erasure, &order->recent, err));
}

static bool apply_effects(Db *db, const JobRecord *record, const JobOrder *order,
                          const JobEffects *effects, Error *err)
{
    const Job *job = record->job;
    return (!effects->drops_pending || drop_pending(db, record, err)) &&
           (!effects->action || job_audit(db, job, order->actor, effects->action, effects->note,
                                          effects->detail, err)) &&
           (!effects->replay_detail ||
            job_audit(db, job, job->actor, "replay", job->note, effects->replay_detail, err)) &&
           (!effects->is_unapproved ||
            unapproved_add(db, record->id, order->person, job->erasure, &record->weight,
                           timestamp_to_us(job->start_time), err)) &&
           (!effects->calls_approvers ||
            db_execute(db, sql_job_approval_event, DB_VALUES(db_text(job->id)), err));
}

bool job_command(Db *db, Id id, const JobOrder *order, Arena *arena, Job **out, Error *err)
{
    JobRecord record;
    JobEffects effects;
    JobOrder informed = *order;
    if (!job_lock(db, id, arena, &record, err) || !load_recent(db, record.job, &informed, err) ||
        !job_apply_order(&record, &informed, arena, &effects, err) ||
        !apply_effects(db, &record, order, &effects, err) || !job_save(db, &record, arena, err))
        return false;
    *out = record.job;
    return true;
}

bool jobs_expire_unanswered(Db *db, Error *err)
{
    g_autoptr(Rows) overdue = NULL;
    if (!db_query(db, sql_jobs_overdue, DB_NO_VALUES, &overdue, err))
        return false;
    while (rows_next(overdue)) {
        g_autoptr(Arena) arena = arena_new();
        JobOrder order = {.verb = JOB_EXPIRE, .actor = "dlo", .note = ""};
        Job *job = NULL;
        if (!db_begin(db, err) || !job_command(db, rows_id(overdue), &order, arena, &job, err) ||
            !db_commit(db, err))
            return false;
    }
    return true;
}

bool jobs_sweep(Db *db, Error *err)
{
    return db_execute(db, sql_jobs_sweep, DB_VALUES(db_id(id_floor(clock_now_us() - DAY_US))), err);
}

bool jobs_count_second_deaths(Db *db, const Id *jobs, const Id *letters, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbValue job_ids = db_ids(arena, jobs, count);
    return db_execute(db, sql_jobs_lock, DB_VALUES(job_ids), err) &&
           db_execute(db, sql_jobs_count_deaths, DB_VALUES(job_ids, db_ids(arena, letters, count)),
                      err);
}
