/* store/job_signs.h: what stored letters tell of a job and its targets. */
#pragma once
#include "store/jobs.h"

/* How many of the job's letters, up to `limit`, lie between the oldest and the youngest of those
 * whose deaths it counted from `first_ordinal` on. */
MUST_USE bool job_death_spread(Db *db, Id job, uint64_t first_ordinal, uint64_t limit,
                               uint64_t *spread, Error *err);

/* The letters that a target lost for one reason. */
typedef struct {
    uint64_t count;
    int64_t last_us;
} Losses;

/* One for each target, counted from the hour of `since_us` on. */
MUST_USE bool targets_losses(Db *db, Target *const *targets, size_t count, Reason reason,
                             int64_t since_us, Arena *arena, Losses **out, Error *err);
