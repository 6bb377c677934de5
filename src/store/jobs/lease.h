/* store/jobs/lease.h: one worker at a time has a job. Each function here commits by itself. */
#pragma once
#include "base/clock.h"
#include "job/chunk.h"
#include "store/jobs/jobs.h"

#define JOB_LEASE_US (10 * SECOND_US)

/* Whatever takes one fails with ERROR_CONFLICT once a later worker has taken the job. */
typedef struct {
    Id job;
    int64_t fence;
} Lease;

/* Takes the job that has been due the longest, if any: otherwise `out->job` is no id. It is none
 * of `own`. With `take_over`, it may be one whose worker has let its lease run out. */
MUST_USE bool job_lease_take(Db *db, const Lease *own, size_t count, bool take_over, Lease *out,
                             Error *err);
/* Passes over leases that are lost. */
MUST_USE bool job_leases_renew(Db *db, const Lease *leases, size_t count, Error *err);
/* For a worker that holds no letter. A running job is due again after `wait_us`, and shows
 * `detail` meanwhile. */
MUST_USE bool job_lease_release(Db *db, Lease lease, int64_t wait_us, const char *detail,
                                Error *err);

MUST_USE bool job_get_leased(Db *db, Lease lease, Arena *arena, JobRecord *out, Error *err);
MUST_USE bool job_get_repair(Db *db, Id job, Arena *arena, Repair **out, Error *err);

/* These do nothing unless the job is running. */
MUST_USE bool job_set_detail(Db *db, Lease lease, const char *detail, Error *err);
MUST_USE bool job_begin_next_step(Db *db, Lease lease, Error *err);
MUST_USE bool job_pause_itself(Db *db, Lease lease, SafeguardDecision decision, Error *err);
