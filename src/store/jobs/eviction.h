/* store/jobs/eviction.h: taking back the word "replayed" from letters that a target may have
 * dropped. */
#pragma once
#include "job/eviction.h"
#include "store/jobs/lease.h"

/* Makes them open and doubtful, also those of other recent jobs, and pauses the job. `evicted`
 * counts back among the letters that are recorded as sent to the target. It commits, and is safe to
 * repeat. */
MUST_USE bool job_record_eviction(Db *db, Lease lease, const Origin *target, Evicted evicted,
                                  Ruling ruling, Error *err);
