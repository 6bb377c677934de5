/* job/job.h: a replay job's record, and what follows from its counts. Pure. */
#pragma once
#include "base/arena.h"
#include "base/id.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "job/approval.h"

/* A point in a job's progress. */
typedef struct {
    uint64_t sent;
    uint64_t died;
} JobMark;

/* Its times are the store's, and 0 when not set. */
typedef struct {
    Id id;
    Job *job;
    const char *to_broker; /* Each is "" where letters go by their origins. */
    const char *to_queue;
    int64_t step; /* Of the canary, from 0. */
    JobMark step_start;
    int64_t step_at_us;
    JobMark armed; /* The breaker forgets what came before the latest start or resume. */
    int64_t armed_at_us;
    int64_t delay_us;
    int64_t due_at_us;
    int64_t fence;
    int64_t now_us;
    Numbers authors; /* The keys of who planned it, and of who started it. */
    Weight weight;
} JobRecord;

/* What a job's safeguards have decided. All zero lets it go on. */
typedef struct {
    PauseReason pause;
    const char *detail; /* Why it must pause or, without a `pause`, wait. */
} SafeguardDecision;

JobMark job_mark(const Job *job);
uint64_t job_pending(const Job *job);
/* It has done nothing yet: it is a plan, or awaits approval. */
bool job_is_unbegun(const Job *job);
/* For the audit log, and for a job that has ended: an erasure's has no values. */
const char *job_recorded_query(Arena *arena, const Job *job);
/* Whether `failed` of `sent` letters is more than the job's `max_deaths`. */
bool job_has_too_many_deaths(const Job *job, uint64_t failed, uint64_t sent);

/* Works out `pending`, and ends a started job that has no letter left. True if it ended now. */
bool job_update_progress(JobRecord *record, Arena *arena);
/* For a running job. */
void job_pause_for(JobRecord *record, SafeguardDecision decision);
void job_begin_step(JobRecord *record, int64_t step);
