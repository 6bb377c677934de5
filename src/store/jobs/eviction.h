/* store/jobs/eviction.h: taking back the word "replayed" from letters that a target may have
 * dropped. */
#pragma once
#include "job/eviction.h"
#include "store/jobs/lease.h"

/* Makes them open and doubtful, also those of other recent jobs, remembers the limit, and pauses
 * the job. `evicted` counts back among the letters that are recorded as sent to the target. It
 * commits, and is safe to repeat. */
MUST_USE bool job_record_eviction(Db *db, Lease lease, const Origin *target, Evicted evicted,
                                  SafeguardDecision decision, Error *err);

/* For each target, the depth at which it was lately found to evict, or 0. A pace with a `max_depth`
 * is the operator's own word on that, so then only what was found since `since_us` counts. */
MUST_USE bool targets_limits(Db *db, Target *const *targets, size_t count, const Pace *pace,
                             int64_t since_us, Arena *arena, int64_t **out, Error *err);
