/* store/jobs/evidence.h: what stored letters tell of a job and its targets. */
#pragma once
#include "job/canary.h"
#include "job/rise.h"
#include "store/jobs/jobs.h"

/* How many of the job's letters, up to `limit`, lie between the oldest and the youngest of those
 * whose deaths it counted from `first_ordinal` on. */
MUST_USE bool job_death_spread(Db *db, Id job, uint64_t first_ordinal, uint64_t limit,
                               uint64_t *spread, Error *err);

/* Sets `confirmed` and `unconfirmed`, for a step that is all sent. */
MUST_USE bool job_step_confirmations(Db *db, const JobRecord *record, StepEvidence *step,
                                     Error *err);

/* The letters that a target lost for one reason. */
typedef struct {
    uint64_t count;
    int64_t last_us;
} Losses;

/* One for each target, counted from the hour of `since_us` on. */
MUST_USE bool targets_losses(Db *db, Target *const *targets, size_t count, Reason reason,
                             int64_t since_us, Arena *arena, Losses **out, Error *err);

/* The letters that came from the job's targets in that time, and are no known second deaths. With
 * `only_fresh`, not those that failed earlier, as in a drain's backlog. Of a flood it gives the
 * latest, and a later `from_us`. */
MUST_USE bool targets_failures(Db *db, const Job *job, int64_t from_us, int64_t to_us,
                               bool only_fresh, Arena *arena, Failures *out, Error *err);
/* From the latest few drained letters of each of the target's causes. */
MUST_USE bool target_sources(Db *db, const Target *target, Arena *arena, TargetSources *out,
                             Error *err);
/* Whether a consumer has reported any of the latest letters that failed in that queue. */
MUST_USE bool target_has_reports(Db *db, const char *broker, const char *queue, bool *out,
                                 Error *err);
