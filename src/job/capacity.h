/* job/capacity.h: how full a job may make a target whose broker states its limits. Pure. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum {
    NO_LIMIT = -1
};

/* What a full queue does with one more message. */
typedef enum {
    OVERFLOW_DROPS_OLDEST,
    OVERFLOW_REFUSES,
    OVERFLOW_DEAD_LETTERS, /* It refuses it, and dead-letters it too. */
} Overflow;

typedef struct {
    int64_t length; /* Each of these three may be NO_LIMIT. */
    int64_t bytes;  /* Of the bodies that wait. */
    int64_t ttl_us;
    Overflow overflow;
    int64_t usual_bytes; /* With `bytes`: the mean size of the bodies that wait, or 0. */
    const char *trouble; /* Why the broker could not be asked just now; or NULL. */
} TargetLimits;

#define NO_LIMITS ((TargetLimits){.length = NO_LIMIT, .bytes = NO_LIMIT, .ttl_us = NO_LIMIT})

bool capacity_is_limited(const TargetLimits *limits);
/* Whether it could hold such a body, if it were empty. */
bool capacity_can_hold(const TargetLimits *limits, int64_t bytes);
/* How many messages the target may hold, when none of the job's has more than `largest_bytes`.
 * It leaves a tenth for other senders. INT64_MAX when there is no limit. */
int64_t capacity_depth(const TargetLimits *limits, int64_t largest_bytes);
/* How many more to send at once when it holds `depth`. No more than that tenth, so that another
 * job which does the same at that moment does not overfill it. */
int64_t capacity_room(const TargetLimits *limits, int64_t largest_bytes, int64_t depth);
