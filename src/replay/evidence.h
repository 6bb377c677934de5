/* replay/evidence.h: reads from the store what a job's breaker and canary decide on. */
#pragma once
#include "config/config.h"
#include "store/jobs/evidence.h"

/* What one worker remembers between looks. */
typedef struct Evidence Evidence;
Evidence *evidence_new(const Config *config);
/* It keeps what it has seen. */
void evidence_follow(Evidence *evidence, const Config *config);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* Sets `*out` if the job's letters die again, or a target overflows. */
MUST_USE bool evidence_check_breaker(Evidence *evidence, Db *db, const JobRecord *record,
                                     Arena *arena, SafeguardDecision *out, Error *err);
/* Sets the `drain`, the `rise` and the confirmations of the canary's step. */
MUST_USE bool evidence_read_step(Evidence *evidence, Db *db, const JobRecord *record, Arena *arena,
                                 StepEvidence *step, Error *err);

/* Of the config's drains that could bring the target's deaths, the one that does worst, or NULL.
 * `drains` is from drains_list. */
const Drain *worst_drain_of(const Config *config, Drain *const *drains, size_t count,
                            const TargetSources *target);
