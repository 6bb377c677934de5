/* job/canary.h: the watch after each step of a canary. Pure: the caller brings the evidence. */
#pragma once
#include "dlo/v1/status_service.pb-c.h"
#include "job/job.h"

typedef struct {
    int64_t now_us;
    const Target *deepest; /* NULL when no broker tells a depth. */
    int64_t depth;
    const Target *unread; /* One that tells no depth, and is not known to be empty. Or NULL. */
    bool has_seen_unread; /* It is known not to be. */
    /* Of the drains that could bring the targets' deaths, the one that does worst. Or NULL. */
    const Drain *drain;
    uint64_t rise; /* In the targets' failures during the step: see job/rise.h. */
    /* Of the step's letters. One that died again is in neither. */
    uint64_t confirmed;
    uint64_t unconfirmed; /* Only at targets whose consumers have lately confirmed replays. */
} StepEvidence;

/* Zeroed at the start of each watch. */
typedef struct {
    int64_t began_us;
    bool was_consumed; /* Every target has been seen empty. */
    int64_t least_depth;
    uint64_t most_confirmed;
    int64_t progress_us; /* When the depth last fell, or a confirmation came. */
} StepWatch;

/* How many more letters the current step may send. */
uint64_t canary_room(const JobRecord *record);
/* For a step that is all sent. No ruling means that it has passed. */
SafeguardDecision canary_judge(StepWatch *watch, const JobRecord *record,
                               const StepEvidence *evidence, Arena *arena);

/* What is known of the drains that one target's dead letters take. */
typedef struct {
    const Target *target;
    const char **sources; /* The dead-letter queues that its stored letters came from. */
    size_t source_count;
} TargetSources;

/* What is known of one drain. */
typedef struct {
    const Drain *status;
    const char *origin;  /* The one that its config gives all its letters, or NULL. */
    bool reads_a_source; /* Of the target in question. */
} DrainFacts;

/* A drain could bring a target's deaths unless something shows that they go elsewhere. */
bool drain_may_serve(const DrainFacts *drain, const TargetSources *target);
/* The one that does worse. Either may be NULL. */
const Drain *drain_worse(const Drain *one, const Drain *other);
