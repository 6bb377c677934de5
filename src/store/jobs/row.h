/* store/jobs/row.h: the one way that a job changes: lock, edit, save. Only for files in store/. */
#pragma once
#include "store/jobs/jobs.h"
#include "store/jobs/lease.h"

MUST_USE bool job_lock(Db *db, Id id, Arena *arena, JobRecord *out, Error *err);
/* The same, and renews the lease. Fails with ERROR_CONFLICT when another worker has the job. */
MUST_USE bool job_lock_leased(Db *db, Lease lease, Arena *arena, JobRecord *out, Error *err);
/* Works out `pending`, and ends a started job that has no letter left. */
MUST_USE bool job_save(Db *db, JobRecord *record, Arena *arena, Error *err);
/* Does nothing unless the job is running. The caller saves it. */
MUST_USE bool job_pause_locked(Db *db, JobRecord *record, SafeguardDecision decision, Error *err);
MUST_USE bool job_audit(Db *db, const Job *job, const char *actor, const char *action,
                        const char *note, const char *detail, Error *err);
