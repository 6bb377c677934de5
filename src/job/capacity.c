/* job/capacity.c: a limit in messages or in bytes, as a depth. */
#include "job/capacity.h"

#include <glib.h>

bool capacity_is_limited(const TargetLimits *limits)
{
    return limits->length != NO_LIMIT || limits->bytes != NO_LIMIT;
}

bool capacity_can_hold(const TargetLimits *limits, int64_t bytes)
{
    return limits->length != 0 && (limits->bytes == NO_LIMIT || bytes <= limits->bytes);
}

/* An empty queue always gets one message. */
static int64_t leave_room(int64_t limit)
{
    return MAX(limit - MAX(limit / 10, 1), 1);
}

int64_t capacity_depth(const TargetLimits *limits, int64_t largest_bytes)
{
    int64_t depth = limits->length == NO_LIMIT ? INT64_MAX : leave_room(limits->length);
    /* A broker tells its depth at once, but its bytes only seconds later. */
    int64_t each = MAX(MAX(largest_bytes, limits->usual_bytes), 1);
    return limits->bytes == NO_LIMIT ? depth : MIN(depth, leave_room(limits->bytes / each));
}

int64_t capacity_room(const TargetLimits *limits, int64_t largest_bytes, int64_t depth)
{
    int64_t most = capacity_depth(limits, largest_bytes);
    return CLAMP(most - depth, 0, MAX(most / 10, 1));
}
