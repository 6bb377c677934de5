/* job/capacity.c: a limit in messages or in bytes, as a depth. */
#include "job/capacity.h"

#include <glib.h>

bool capacity_is_limited(const TargetLimits *limits)
{
    return limits->length != NO_LIMIT || limits->bytes != NO_LIMIT;
}

/* A queue that has room for only one message must still get it. */
static int64_t leave_room(int64_t limit)
{
    return limit <= 1 ? limit : limit - MAX(limit / 10, 1);
}

int64_t capacity_depth(const TargetLimits *limits, int64_t largest_bytes)
{
    int64_t depth = limits->length == NO_LIMIT ? INT64_MAX : leave_room(limits->length);
    /* A broker tells its depth at once, but its bytes only seconds later. */
    int64_t each = MAX(MAX(largest_bytes, limits->usual_bytes), 1);
    return limits->bytes == NO_LIMIT ? depth : MIN(depth, leave_room(limits->bytes / each));
}
