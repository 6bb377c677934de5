/* job/command.c: start, pause, resume, cancel, set rate, and the answers to a job that waits. */
#include "job/command.h"

#include "base/clock.h"
#include "protobuf/proto.h"

#define APPROVAL(name) APPROVAL_STATE__APPROVAL_STATE_##name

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
    const char *state = proto_enum_word(command->arena, &job_state__descriptor, (int)job->state);
    bool has_reason = job->state == JOB_STATE__JOB_STATE_CANCELLED && *job->detail;
    return error_set(err, ERROR_CONFLICT, "job %s is %s, so it cannot be %s%s%s", job->id,
                     g_strdelimit(arena_strdup(command->arena, state), "_", ' '), verb,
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

static const char *describe(Arena *arena, const Job *job)
{
    if (job->erasure)
        return "an erasure";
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

static bool is_waiting(const Job *job)
{
    return job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL;
}

/* A viewer reads the job's detail, so the reason, which may have amounts, stays out of it. */
static bool ask_for_approval(Command *command, const char *planner, const char *reason)
{
    Arena *arena = command->arena;
    const JobRecord *record = command->record;
    Job *job = record->job;
    Approval *approval = job->approval = PROTO_NEW(arena, approval);
    approval->state = APPROVAL(WAITING);
    approval->reason = reason;
    approval->planner = planner;
    approval->request_time = timestamp_new(arena, record->now_us);
    approval->expire_time =
        timestamp_new(arena, record->now_us + command->order->policy->expiry_us);
    approval->rate = job->pace->rate;
    if (record->weight.sum_field && *record->weight.sum_field) {
        approval->sum_field = record->weight.sum_field;
        approval->sum = sum_format(arena, &record->weight.amount);
        approval->unsummed_count = record->weight.unsummed;
    }
    job->state = JOB_STATE__JOB_STATE_AWAITING_APPROVAL;
    job->detail = job->erasure ? "nothing is erased until another admin approves it"
                               : "nothing is sent until another operator approves it";
    command->effects.calls_approvers = true;
    return audit(command, "request", arena_printf(arena, "%s: %s", describe(arena, job), reason));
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
    const char *planner = job->actor;
    job->actor = order->actor;
    job->note = *order->note ? order->note : job->note;
    job->pace = order->pace ? order->pace : job->pace;
    command->effects.note = job->note;
    Numbers authors = {0};
    for (size_t i = 0; i < record->authors.count; i++)
        ARENA_APPEND(command->arena, authors.items, authors.count, record->authors.items[i]);
    for (size_t i = 0; i < order->person.count; i++)
        ARENA_APPEND(command->arena, authors.items, authors.count, order->person.items[i]);
    record->authors = authors;

    if (order->policy && approval_applies(order->policy, job->erasure)) {
        const char *reason = approval_reason(command->arena, order->policy, job->erasure,
                                             &record->weight, &order->recent);
        if (reason)
            return ask_for_approval(command, planner, reason);
        command->effects.is_unapproved = true;
    }
    set_running(command);
    job_begin_step(record, 0);
    return job->erasure || audit(command, "replay", describe(command->arena, job));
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
static void set_cancelled(Command *command, const char *detail)
{
    Job *job = command->record->job;
    command->effects.drops_pending = true;
    job->state = JOB_STATE__JOB_STATE_CANCELLED;
    job->pause_reason = PAUSE_REASON__PAUSE_REASON_UNSPECIFIED;
    job->detail = detail;
    command->record->due_at_us = command->record->now_us;
}

static bool cancel(Command *command, Error *err)
{
    Job *job = command->record->job;
    if (job->state == JOB_STATE__JOB_STATE_CANCELLED)
        return true;
    if (job->state == JOB_STATE__JOB_STATE_DONE)
        return refuse(command, "cancelled", err);
    bool was_started = job->state != JOB_STATE__JOB_STATE_PLANNED;
    if (is_waiting(job))
        job->approval->state = APPROVAL(WITHDRAWN);
    set_cancelled(command, "");
    return !was_started || audit(command, "cancel", "");
}

static bool set_rate(Command *command, Error *err)
{
    Job *job = command->record->job;
    if (job->state == JOB_STATE__JOB_STATE_DONE || job->state == JOB_STATE__JOB_STATE_CANCELLED ||
        is_waiting(job))
        return refuse(command, "given a rate", err);
    double rate = command->order->rate;
    double approved = job->approval ? job->approval->rate : 0;
    if (approved > 0 && (rate == 0 || rate > approved) &&
        person_is_among(command->order->person, command->record->authors))
        return error_set(err, ERROR_FORBIDDEN,
                         "job %s was approved at %g a second: only another operator can set a "
                         "higher rate",
                         job->id, approved);
    job->pace->rate = rate;
    return audit(command, "rate",
                 rate > 0 ? arena_printf(command->arena, "%g a second", rate) : "no limit");
}

static bool is_overdue(const JobRecord *record)
{
    return timestamp_to_us(record->job->approval->expire_time) <= record->now_us;
}

/* Records a second person's answer. `*is_repeat` says that the job has that answer already. */
static bool answer(Command *command, ApprovalState given, bool *is_repeat, Error *err)
{
    const JobRecord *record = command->record;
    const Job *job = record->job;
    Approval *approval = job->approval;
    const char *verb = given == APPROVAL(APPROVED) ? "approved" : "rejected";
    if (!approval)
        return error_set(err, ERROR_CONFLICT, "job %s does not await approval", job->id);
    if (person_is_among(command->order->person, record->authors))
        return error_set(err, ERROR_FORBIDDEN,
                         "you planned or started job %s, so it can only be %s by somebody else%s",
                         job->id, verb,
                         given == APPROVAL(REJECTED) ? "; to withdraw it, cancel it" : "");
    *is_repeat = approval->state == given;
    if (*is_repeat)
        return true;
    if (!is_waiting(job))
        return refuse(command, verb, err);
    if (is_overdue(record))
        return error_set(err, ERROR_CONFLICT, "job %s has expired: it must be asked for again",
                         job->id);
    approval->state = given;
    approval->approver = command->order->actor;
    approval->note = command->order->note;
    approval->answer_time = timestamp_new(command->arena, record->now_us);
    return true;
}

static const char *describe_request(Arena *arena, const Job *job)
{
    return arena_printf(arena, "%s, for %s", describe(arena, job), job->actor);
}

static bool approve(Command *command, Error *err)
{
    JobRecord *record = command->record;
    Job *job = record->job;
    bool is_repeat = false;
    if (!answer(command, APPROVAL(APPROVED), &is_repeat, err))
        return false;
    if (is_repeat)
        return true;
    job->pace->rate = job->approval->rate; /* A replica of 0.1.0 could have changed it. */
    job->start_time =
        timestamp_new(command->arena, MAX(timestamp_to_us(job->start_time), record->now_us));
    set_running(command);
    job_begin_step(record, 0);
    if (!job->erasure)
        command->effects.replay_detail =
            arena_printf(command->arena, "%s, approved by %s", describe(command->arena, job),
                         command->order->actor);
    return audit(command, "approve", describe_request(command->arena, job));
}

static bool reject(Command *command, Error *err)
{
    bool is_repeat = false;
    if (!answer(command, APPROVAL(REJECTED), &is_repeat, err))
        return false;
    if (is_repeat)
        return true;
    set_cancelled(command, arena_printf(command->arena, "%s rejected it", command->order->actor));
    return audit(command, "reject", describe_request(command->arena, command->record->job));
}

static bool expire(Command *command, G_GNUC_UNUSED Error *err)
{
    Job *job = command->record->job;
    if (!is_waiting(job) || !is_overdue(command->record))
        return true;
    job->approval->state = APPROVAL(EXPIRED);
    set_cancelled(command, "it expired, because nobody approved it in time");
    return audit(command, "expire", describe_request(command->arena, job));
}

/* An erasure that stopped half way would leave the archive's files and the notes as they are. */
static bool check_erasure(const Job *job, const JobOrder *order, Error *err)
{
    if (order->verb == JOB_EXPIRE)
        return true;
    if (!order->may_erase)
        return error_set(err, ERROR_FORBIDDEN, "job %s is an erasure, which needs the role admin",
                         job->id);
    bool steers =
        order->verb == JOB_PAUSE || order->verb == JOB_SET_RATE || order->verb == JOB_CANCEL;
    return !steers || job->state != JOB_STATE__JOB_STATE_RUNNING ||
           error_set(err, ERROR_CONFLICT,
                     "job %s is an erasure that has begun, and goes on to its end", job->id);
}

bool job_apply_order(JobRecord *record, const JobOrder *order, Arena *arena, JobEffects *out,
                     Error *err)
{
    static bool (*const verbs[])(Command *, Error *) = {
        [JOB_START] = start,   [JOB_PAUSE] = pause_job,   [JOB_RESUME] = resume,
        [JOB_CANCEL] = cancel, [JOB_SET_RATE] = set_rate, [JOB_APPROVE] = approve,
        [JOB_REJECT] = reject, [JOB_EXPIRE] = expire,
    };
    Command command = {arena, record, order, {.note = order->note}};
    if ((record->job->erasure && !check_erasure(record->job, order, err)) ||
        !verbs[order->verb](&command, err))
        return false;
    *out = command.effects;
    return true;
}
