/* store/jobs/jobs.h: reading replay jobs, and what operators do to them. */
#pragma once
#include "base/lists.h"
#include "job/command.h"
#include "store/store.h"

/* Fails with ERROR_NOT_FOUND for an unknown id. */
MUST_USE bool job_get(Db *db, Id id, Arena *arena, JobRecord *out, Error *err);
/* The same, but with `origins` a job is unknown unless all its letters and targets are of those. */
MUST_USE bool job_get_within(Db *db, Id id, const Numbers *origins, Arena *arena, JobRecord *out,
                             Error *err);
/* Newest first, from below `before` when that is set. `origins` is as above. */
MUST_USE bool jobs_list(Db *db, const ListJobsRequest *filter, const Numbers *origins, Id before,
                        size_t limit, Arena *arena, Job ***jobs, size_t *count, Error *err);
/* By letter id, from above `after` when that is set. */
MUST_USE bool job_failures_list(Db *db, Id job, Id after, size_t limit, Arena *arena,
                                JobFailure ***failures, size_t *count, Error *err);

/* Changes the job and writes the audit entry, in the caller's transaction. */
MUST_USE bool job_command(Db *db, Id id, const JobOrder *order, Arena *arena, Job **out,
                          Error *err);

/* Counts on `jobs[i]`, if it exists, that `letters[i]` died again after it was replayed. Call it in
 * the transaction that stores the deaths, after locking letters and before locking causes. */
MUST_USE bool jobs_count_second_deaths(Db *db, const Id *jobs, const Id *letters, size_t count,
                                       Error *err);

/* Cancels some of the jobs that nobody has approved in time. */
MUST_USE bool jobs_expire_unanswered(Db *db, Error *err);
/* Forgets expired plans, and what interrupted planning left behind. */
MUST_USE bool jobs_sweep(Db *db, Error *err);
