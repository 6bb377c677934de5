/* store/job_command.c: start, pause, resume, cancel and set rate. */
#include "store/jobs.h"

#include "base/clock.h"
#include "base/proto.h"
#include "store/job_row.h"
#include "store/statement.h"

typedef struct {
    Db *db;
    Arena *arena;
    JobRecord record;
    const JobOrder *order;
} Command;

static bool audit(const Command *command, const char *action, const char *detail, Error *err)
{
    const JobOrder *order = command->order;
    return job_audit(command->db, command->record.job, order->actor, action, order->note, detail,
                     err);
}

static bool refuse(const Command *command, const char *verb, Error *err)
{
    const Job *job = command->record.job;
    return error_set(err, ERROR_CONFLICT, "job %s is %s, so it cannot be %s", job->id,
                     proto_enum_word(command->arena, &job_state__descriptor, (int)job->state),
                     verb);
}

/* Sets it running, no earlier than its start time, with the breaker's memory cleared. */
static void set_running(Command *command)
{
    JobRecord *record = &command->record;
    Job *job = record->job;
    int64_t start_us = timestamp_to_us(job->start_time);
    job->state = JOB_STATE__JOB_STATE_RUNNING;
    job->pause_reason = PAUSE_REASON__PAUSE_REASON_UNSPECIFIED;
    job->detail = "";
    if (start_us > record->now_us)
        job->detail =
            arena_printf(command->arena, "scheduled for %s", time_format(command->arena, start_us));
    record->due_at_us = record->armed_at_us = MAX(start_us, record->now_us);
    record->armed = job_mark(job);
}

static const char *describe_replay(Arena *arena, const Job *job)
{
    const char *where = arena_printf(arena, "to %zu targets", job->n_targets);
    if (job->n_targets == 0)
        where = "nothing to send";
    if (job->n_targets == 1)
        where = arena_printf(arena, "to %s/%s", job->targets[0]->broker, job->targets[0]->queue);
    return *job->repair ? arena_printf(arena, "%s, with %s", where, job->repair) : where;
}

static bool start(Command *command, Error *err)
{
    JobRecord *record = &command->record;
    Job *job = record->job;
    if (job->state == JOB_STATE__JOB_STATE_CANCELLED)
        return refuse(command, "started", err);
    if (job->state != JOB_STATE__JOB_STATE_PLANNED)
        return true;
    if (timestamp_to_us(job->expire_time) <= record->now_us)
        return error_set(err, ERROR_CONFLICT, "the plan %s has expired: make a new one", job->id);

    const JobOrder *order = command->order;
    int64_t at_us = job->start_time ? timestamp_to_us(job->start_time) : 0;
    job->start_time = timestamp_new(command->arena, MAX(at_us, record->now_us + record->delay_us));
    job->expire_time = NULL;
    job->actor = order->actor;
    job->note = *order->note ? order->note : job->note;
    job->pace = order->pace ? order->pace : job->pace;
    set_running(command);
    return job_audit(command->db, job, job->actor, "replay", job->note,
                     describe_replay(command->arena, job), err);
}

static bool pause_job(Command *command, Error *err)
{
    Job *job = command->record.job;
    if (job->state == JOB_STATE__JOB_STATE_PAUSED)
        return true;
    if (job->state != JOB_STATE__JOB_STATE_RUNNING)
        return refuse(command, "paused", err);
    job->state = JOB_STATE__JOB_STATE_PAUSED;
    job->pause_reason = PAUSE_REASON__PAUSE_REASON_OPERATOR;
    job->detail = arena_printf(command->arena, "%s paused it", command->order->actor);
    return audit(command, "pause", "", err);
}

/* A canary that met deaths starts over. By resuming, the operator vouches for an unverified step.
 */
static void resume_canary(JobRecord *record)
{
    const Job *job = record->job;
    JobMark now = job_mark(job);
    bool died =
        job->pause_reason == PAUSE_REASON__PAUSE_REASON_DEATHS ||
        job_has_too_many_deaths(job, record->step_start, now.sent - record->step_start.sent);
    if (!died && job->pause_reason != PAUSE_REASON__PAUSE_REASON_UNVERIFIED)
        return;
    record->step = died ? 0 : record->step + 1;
    record->step_start = now;
}

static bool resume(Command *command, Error *err)
{
    const Job *job = command->record.job;
    if (job->state == JOB_STATE__JOB_STATE_RUNNING)
        return true;
    if (job->state != JOB_STATE__JOB_STATE_PAUSED)
        return refuse(command, "resumed", err);
    resume_canary(&command->record);
    set_running(command);
    return audit(command, "resume", "", err);
}

/* Chunks in flight are left to their worker, or to the one that takes over from it. */
static bool cancel(Command *command, Error *err)
{
    Job *job = command->record.job;
    if (job->state == JOB_STATE__JOB_STATE_CANCELLED)
        return true;
    if (job->state == JOB_STATE__JOB_STATE_DONE)
        return refuse(command, "cancelled", err);
    g_autoptr(Rows) rows = NULL;
    if (!db_query(command->db, sql_job_chunks_cancel,
                  DB_VALUES(db_id(command->record.id), db_text(JOB_LOST_WORKER)), &rows, err))
        return false;
    rows_next(rows);
    job->cancelled += (uint64_t)rows_int(rows);
    job->in_doubt += (uint64_t)rows_int(rows);
    bool was_started = job->state != JOB_STATE__JOB_STATE_PLANNED;
    job->state = JOB_STATE__JOB_STATE_CANCELLED;
    job->pause_reason = PAUSE_REASON__PAUSE_REASON_UNSPECIFIED;
    job->detail = "";
    command->record.due_at_us = command->record.now_us;
    return !was_started || audit(command, "cancel", "", err);
}

static bool set_rate(Command *command, Error *err)
{
    Job *job = command->record.job;
    if (job->state == JOB_STATE__JOB_STATE_DONE || job->state == JOB_STATE__JOB_STATE_CANCELLED)
        return refuse(command, "given a rate", err);
    double rate = command->order->rate;
    job->pace->rate = rate;
    return audit(command, "rate",
                 rate > 0 ? arena_printf(command->arena, "%g a second", rate) : "no limit", err);
}

bool job_command(Db *db, Id id, const JobOrder *order, Arena *arena, Job **out, Error *err)
{
    static bool (*const verbs[])(Command *, Error *) = {
        [JOB_START] = start,   [JOB_PAUSE] = pause_job,   [JOB_RESUME] = resume,
        [JOB_CANCEL] = cancel, [JOB_SET_RATE] = set_rate,
    };
    Command command = {.db = db, .arena = arena, .order = order};
    if (!job_lock(db, id, arena, &command.record, err) || !verbs[order->verb](&command, err) ||
        !job_save(db, &command.record, arena, err))
        return false;
    *out = command.record.job;
    return true;
}
