/* replay/canary.h: the watch after each step of a canary. Pure: the caller brings the signs. */
#pragma once
#include "dlo/v1/status_service.pb-c.h"
#include "replay/ruling.h"
#include "store/jobs.h"

typedef struct {
    int64_t now_us;
    const Target *deepest; /* NULL when no broker tells a depth. */
    int64_t depth;
    /* Of the drains on the targets' brokers, the one that does worst; NULL without any. */
    const Drain *drain;
} Signs;

/* Zeroed at the start of each watch. */
typedef struct {
    int64_t began_us;
    bool was_consumed; /* Every target has been seen empty. */
    int64_t least_depth;
    int64_t progress_us; /* When the depth last fell. */
} Watch;

/* How many more letters the current step may send. */
uint64_t canary_room(const JobRecord *record);
/* For a step that is all sent. No ruling means that it has passed. */
Ruling canary_judge(Watch *watch, const JobRecord *record, const Signs *signs, Arena *arena);

/* The one that does worst of the drains on that broker, or `worst` if none does worse. */
const Drain *drain_worst(Drain *const *drains, size_t count, const char *broker,
                         const Drain *worst);
