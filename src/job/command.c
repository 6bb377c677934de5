/* job/command.c: start, pause, resume, cancel and set rate. */
#include "job/command.h"

#include "base/clock.h"
#include "protobuf/proto.h"

typedef struct {
    Arena *arena;
    JobRecord *record;
    const JobOrder *order;
    JobEffects effects;
} Command;

static bool audit(Command *command, const char *action, const char *detail)
{
    command->effects.action = action;
    command->effects.detail = detail;
    return true;
}

static bool refuse(const Command *command, const char *verb, Error *err)
{
    const Job *job = command->record->job;
    bool has_reason = job->state == JOB_STATE__JOB_STATE_CANCELLED && *job->detail;
    return error_set(err, ERROR_CONFLICT, "job %s is %s, so it cannot be %s%s%s", job->id,
                     proto_enum_word(command->arena, &job_state__descriptor, (int)job->state), verb,
                     has_reason ? ": " : "", has_reason ? job->detail : "");
}

/* Sets it running, no earlier than its start time, with the breaker's memory cleared. */
static void set_running(Command *command)
{
    JobRecord *record = command->record;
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
    if (*job->order_by)
        where = arena_printf(arena, "%s, in the order of %s%s%s", where, job->order_by,
                             *job->per ? " per " : "", job->per);
    if (job->copy)
        where = arena_printf(arena, "a copy, %s", where);
    return *job->repair ? arena_printf(arena, "%s, with %s", where, job->repair) : where;
}

static bool start(Command *command, Error *err)
{
    JobRecord *record = command->record;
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
    job_begin_step(record, 0);
    command->effects.note = job->note;
    return audit(command, "replay", describe_replay(command->arena, job));
}

static bool pause_job(Command *command, Error *err)
{
    Job *job = command->record->job;
    if (job->state == JOB_STATE__JOB_STATE_PAUSED)
        return true;
    if (job->state != JOB_STATE__JOB_STATE_RUNNING)
        return refuse(command, "paused", err);
    job->state = JOB_STATE__JOB_STATE_PAUSED;
    job->pause_reason = PAUSE_REASON__PAUSE_REASON_OPERATOR;
    job->detail = arena_printf(command->arena, "%s paused it", command->order->actor);
    return audit(command, "pause", "");
}

/* A canary that met deaths starts over. Resuming a step that was not verified says that the
 * operator has checked it. */
static void resume_canary(JobRecord *record)
{
    const Job *job = record->job;
    JobMark now = job_mark(job);
    if (job->pause_reason == PAUSE_REASON__PAUSE_REASON_DEATHS ||
        job_has_too_many_deaths(job, now.died - record->step_start.died,
                                now.sent - record->step_start.sent))
        job_begin_step(record, 0);
    else if (job->pause_reason == PAUSE_REASON__PAUSE_REASON_UNVERIFIED)
        job_begin_step(record, record->step + 1);
}

static bool resume(Command *command, Error *err)
{
    const Job *job = command->record->job;
    if (job->state == JOB_STATE__JOB_STATE_RUNNING)
        return true;
    if (job->state != JOB_STATE__JOB_STATE_PAUSED)
        return refuse(command, "resumed", err);
    resume_canary(command->record);
    set_running(command);
    return audit(command, "resume", "");
}

/* Chunks in flight are left to their worker, or to the one that takes over from it. */
static bool cancel(Command *command, Error *err)
{
    Job *job = command->record->job;
    if (job->state == JOB_STATE__JOB_STATE_CANCELLED)
        return true;
    if (job->state == JOB_STATE__JOB_STATE_DONE)
        return refuse(command, "cancelled", err);
    command->effects.drops_pending = true;
    bool was_started = job->state != JOB_STATE__JOB_STATE_PLANNED;
    job->state = JOB_STATE__JOB_STATE_CANCELLED;
    job->pause_reason = PAUSE_REASON__PAUSE_REASON_UNSPECIFIED;
    job->detail = "";
    command->record->due_at_us = command->record->now_us;
    return !was_started || audit(command, "cancel", "");
}

static bool set_rate(Command *command, Error *err)
{
    Job *job = command->record->job;
    if (job->state == JOB_STATE__JOB_STATE_DONE || job->state == JOB_STATE__JOB_STATE_CANCELLED)
        return refuse(command, "given a rate", err);
    double rate = command->order->rate;
    job->pace->rate = rate;
    return audit(command, "rate",
                 rate > 0 ? arena_printf(command->arena, "%g a second", rate) : "no limit");
}

bool job_apply_order(JobRecord *record, const JobOrder *order, Arena *arena, JobEffects *out,
                     Error *err)
{
    static bool (*const verbs[])(Command *, Error *) = {
        [JOB_START] = start,   [JOB_PAUSE] = pause_job,   [JOB_RESUME] = resume,
        [JOB_CANCEL] = cancel, [JOB_SET_RATE] = set_rate,
    };
    Command command = {arena, record, order, {.note = order->note}};
    if (!verbs[order->verb](&command, err))
        return false;
    *out = command.effects;
    return true;
}
