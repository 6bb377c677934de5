/* job/eviction.c: the size of each batch, and what the depth after it proves. */
#include "job/eviction.h"

#include <string.h>

enum {
    /* A step is this share of the depth, which bounds the harm of the one that meets the limit. */
    STEP_SHARE = 16,
    FIRST_STEP = 8,
    /* While consumers keep a target nearly empty, batches grow to this size and no further. */
    UNPROVEN_DEPTH_MAX = 32,
    PROBE_STEP_MAX = 500,
};
#define REST_US (6 * MILLISECOND_US)
/* A consumer that polls is not counted as one, and may be slow. */
#define UNCONSUMED_REST_US (200 * MILLISECOND_US)
/* After the last batch one rest decides alone, so it outlasts a poller's usual pause. */
#define LAST_REST_US SECOND_US

static int64_t missing_from(const DepthSample *sample)
{
    return sample->depth_before + sample->confirmed - sample->depth_after;
}

static int64_t usual_step(const EvictionGuard *guard)
{
    return MAX(1, guard->highest / STEP_SHARE);
}

/* Most limits are round numbers, so stop at each and go past it with a single message. */
static int64_t step_to_round_number(const EvictionGuard *guard)
{
    /* It holds only the job's first letter, so no other sender's message is at stake. */
    if (guard->highest == 1 && guard->sent == 1)
        return FIRST_STEP;
    int64_t unit = 1;
    while (unit * 10 <= guard->highest)
        unit *= 10;
    int64_t past = guard->highest % unit;
    return past == 0 ? 1 : MIN(usual_step(guard), unit - past);
}

static void raise_highest(EvictionGuard *guard, int64_t depth)
{
    guard->highest = depth;
    int cleared = 0;
    while (cleared < guard->suspect_count && guard->suspects[cleared].depth_needed <= depth)
        cleared++;
    guard->suspect_count -= cleared;
    memmove(guard->suspects, guard->suspects + cleared,
            (size_t)guard->suspect_count * sizeof *guard->suspects);
}

int64_t eviction_room(EvictionGuard *guard, int64_t depth)
{
    guard->has_producers |= guard->sent > 0 && depth > guard->last.depth_after;
    if (depth > guard->highest || guard->step == 0) {
        raise_highest(guard, depth);
        guard->step = 1; /* It may be full already. */
    }
    /* After a rest, fill it up first, so that consumers have little time during the step itself. */
    int64_t proven = guard->highest - depth;
    bool refills = guard->has_rested && proven > 0;
    guard->has_rested = false;
    return refills ? proven : proven + guard->step;
}

/* An earlier suspect that needed as much depth covers this one. */
static void suspect(EvictionGuard *guard, const DepthSample *sample)
{
    int64_t needed = sample->depth_before + sample->confirmed;
    int count = guard->suspect_count;
    if (count > 0 && guard->suspects[count - 1].depth_needed >= needed)
        return;
    if (count < SUSPECT_BATCHES_MAX)
        guard->suspects[guard->suspect_count++].gone_before = guard->sent - sample->depth_before;
    guard->suspects[guard->suspect_count - 1].depth_needed = needed;
}

/* Consumers take messages about as fast as they come, so going further would prove nothing. */
static void follow_consumers(EvictionGuard *guard)
{
    int64_t grown = guard->step + 1 + guard->step / 8;
    guard->step = MAX(usual_step(guard), MIN(grown, UNPROVEN_DEPTH_MAX - guard->highest));
}

int64_t eviction_note_batch(EvictionGuard *guard, DepthSample sample)
{
    int64_t missing = missing_from(&sample);
    int64_t overshoot = sample.depth_before + sample.confirmed - guard->highest;
    bool has_risen = sample.depth_after > guard->highest;
    /* A limit in bytes can be met at a lower depth than before. */
    bool is_unexplained = missing > 0 && sample.depth_after > 0 && !sample.has_consumers;
    if (missing > 0 && sample.depth_after > 0 && (overshoot > 0 || is_unexplained))
        suspect(guard, &sample);
    guard->has_producers |= missing < 0;
    guard->sent += sample.confirmed;
    guard->last = sample;

    if (has_risen) {
        raise_highest(guard, sample.depth_after);
        guard->strikes = 0;
        guard->too_fast = 0;
        guard->step = missing <= 0 ? step_to_round_number(guard)
                      : is_unexplained
                          ? 1
                          : MAX(usual_step(guard), MIN(guard->step, UNPROVEN_DEPTH_MAX));
        return is_unexplained && sample.is_last ? LAST_REST_US : 0;
    }
    if (is_unexplained)
        return sample.is_last ? LAST_REST_US : UNCONSUMED_REST_US;
    if (!sample.has_consumers)
        guard->strikes = 0;
    if (overshoot <= 0)
        return 0;
    if (sample.depth_after == 0 ||
        guard->highest - sample.depth_after > MAX(guard->highest / 4, overshoot)) {
        follow_consumers(guard);
        return 0;
    }
    /* Of another length each time, so as not to fall into step with a consumer. */
    return REST_US * (3 + guard->rests++ % 4) / 3;
}

bool eviction_note_rest(EvictionGuard *guard, int64_t depth, int64_t rested_us)
{
    const DepthSample *last = &guard->last;
    int64_t taken = MAX(last->depth_after - depth, 0);
    bool is_consumed = last->has_consumers || taken > 0;
    guard->has_rested = true;
    if (!is_consumed) {
        guard->step = 1;
        return ++guard->strikes >= 2 || last->is_last;
    }
    if (depth == 0) {
        guard->too_fast = taken;
        follow_consumers(guard);
        return false;
    }
    /* What consumers take during a batch, if they take it evenly and if they take it in bursts. */
    int64_t consumed = taken * last->elapsed_us / rested_us;
    int64_t explained = 2 + consumed + consumed / 4 + taken;
    int64_t missing = missing_from(last);
    int64_t shortfall = guard->highest - last->depth_after;
    bool is_at_limit = missing - shortfall > explained && shortfall <= explained;
    guard->strikes += is_at_limit;
    int64_t step = is_at_limit ? missing + 2 : MAX(guard->step, explained + explained / 4 + 1);
    /* A step that cannot tell must not be tried again and again, until consumers slow down. */
    if (!is_at_limit && step > PROBE_STEP_MAX)
        guard->too_fast = taken;
    bool can_tell = is_at_limit || guard->too_fast == 0 || taken < guard->too_fast / 2;
    guard->step = can_tell ? step : 1;
    return is_at_limit && guard->strikes >= (last->is_last ? 2 : 3);
}

Evicted eviction_extent(const EvictionGuard *guard)
{
    g_assert(guard->suspect_count > 0);
    /* With other senders, nobody knows how many of those that it has are the job's. */
    int64_t kept = guard->has_producers ? 0 : guard->last.depth_after;
    return (Evicted){kept, guard->sent - guard->suspects[0].gone_before - kept,
                     guard->last.depth_after};
}

uint64_t eviction_safe_depth(uint64_t max_depth, int64_t limit, int64_t depth)
{
    bool was_raised = depth > 2 * limit;
    uint64_t safe = limit > 0 && !was_raised ? (uint64_t)(limit - limit / 10) : UINT64_MAX;
    return max_depth > 0 ? MIN(max_depth, safe) : safe;
}
