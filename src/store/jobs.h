/* store/jobs.h: reading replay jobs, and what operators do to them. */
#pragma once
#include "base/id.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "store/store.h"

/* A point in a job's progress. */
typedef struct {
    uint64_t sent;
    uint64_t died;
} JobMark;

/* A job's row. Its times are the store's, and 0 when not set. */
typedef struct {
    Id id;
    Job *job;
    const char *to_broker; /* Each is "" where letters go by their origins. */
    const char *to_queue;
    int64_t step; /* Of the canary, from 0. */
    JobMark step_start;
    JobMark armed; /* The breaker forgets what came before the latest start or resume. */
    int64_t armed_at_us;
    int64_t delay_us;
    int64_t due_at_us;
    int64_t fence;
    int64_t now_us;
} JobRecord;

JobMark job_mark(const Job *job);
/* Whether more than `max_deaths` of `sent` letters have died since `since`. */
bool job_has_too_many_deaths(const Job *job, JobMark since, uint64_t sent);

/* Fails with ERROR_NOT_FOUND for an unknown id. */
MUST_USE bool job_get(Db *db, Id id, Arena *arena, JobRecord *out, Error *err);
/* Newest first, from below `before` when that is set. */
MUST_USE bool jobs_list(Db *db, const ListJobsRequest *filter, Id before, size_t limit,
                        Arena *arena, Job ***jobs, size_t *count, Error *err);
/* By letter id, from above `after` when that is set. */
MUST_USE bool job_failures_list(Db *db, Id job, Id after, size_t limit, Arena *arena,
                                JobFailure ***failures, size_t *count, Error *err);

typedef enum {
    JOB_START,
    JOB_PAUSE,
    JOB_RESUME,
    JOB_CANCEL,
    JOB_SET_RATE,
} JobVerb;

typedef struct {
    JobVerb verb;
    const char *actor;
    const char *note;
    Pace *pace;  /* For JOB_START: takes the place of the plan's, unless it is NULL. */
    double rate; /* For JOB_SET_RATE. */
} JobOrder;

/* Changes the job and writes the audit entry, in the caller's transaction. An order that was
 * already carried out changes nothing; one that the job's state forbids is ERROR_CONFLICT. */
MUST_USE bool job_command(Db *db, Id id, const JobOrder *order, Arena *arena, Job **out,
                          Error *err);

/* Forgets expired plans, and what interrupted planning left behind. */
MUST_USE bool jobs_sweep(Db *db, Error *err);
