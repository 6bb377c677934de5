/* job/job.c: the changes that a job makes to itself. */
#include "job/job.h"

#include "base/clock.h"
#include "letter/erasure/censor.h"

JobMark job_mark(const Job *job)
{
    return (JobMark){job->published + job->in_doubt, job->died_again};
}

uint64_t job_pending(const Job *job)
{
    uint64_t done = job->published + job->failed + job->skipped + job->cancelled + job->in_doubt;
    g_assert(done <= job->total);
    return job->total - done;
}

bool job_is_unbegun(const Job *job)
{
    return job->state == JOB_STATE__JOB_STATE_PLANNED ||
           job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL;
}

const char *job_recorded_query(Arena *arena, const Job *job)
{
    return job->erasure ? query_without_values(arena, job->query) : job->query;
}

bool job_has_too_many_deaths(const Job *job, uint64_t failed, uint64_t sent)
{
    double allowed = job->pace->max_deaths;
    return allowed < 100 && (double)failed * 100 > allowed * (double)sent;
}

bool job_update_progress(JobRecord *record, Arena *arena)
{
    Job *job = record->job;
    job->pending = job_pending(job);
    if (job->pending > 0 || job_is_unbegun(job) || job->end_time)
        return false;
    if (job->state != JOB_STATE__JOB_STATE_CANCELLED)
        job->state = JOB_STATE__JOB_STATE_DONE;
    bool was_refused =
        job->approval && job->approval->state != APPROVAL_STATE__APPROVAL_STATE_APPROVED;
    /* Its last letters may have pushed others out, which the operator must still hear of. */
    if (job->pause_reason != PAUSE_REASON__PAUSE_REASON_OVERFLOW && !was_refused) {
        job->pause_reason = PAUSE_REASON__PAUSE_REASON_UNSPECIFIED;
        job->detail = "";
    }
    job->end_time = timestamp_new(arena, record->now_us);
    record->due_at_us = 0;
    return true;
}

void job_pause_for(JobRecord *record, SafeguardDecision decision)
{
    Job *job = record->job;
    g_assert(job->state == JOB_STATE__JOB_STATE_RUNNING && decision.pause);
    job->state = JOB_STATE__JOB_STATE_PAUSED;
    job->pause_reason = decision.pause;
    job->detail = decision.detail;
}

void job_begin_step(JobRecord *record, int64_t step)
{
    record->step = step;
    record->step_start = job_mark(record->job);
    record->step_at_us = MAX(record->now_us, timestamp_to_us(record->job->start_time));
}
