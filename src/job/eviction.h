/* job/eviction.h: finding a target's length limit by its depth, before many messages are lost.
 * Pure.
 *
 * A full queue may confirm a message and drop its oldest, and tell nobody. It drops nothing below
 * the greatest depth that it has shown, so a job goes past that depth only in small steps. A step
 * that the queue does not keep was consumed or has pushed others out; a short rest, in which
 * nothing is sent, shows how much consumers take. */
#pragma once
#include "base/clock.h"

/* One batch to one target. */
typedef struct {
    int64_t depth_before;
    int64_t confirmed;
    int64_t depth_after;
    int64_t elapsed_us; /* From before it was sent until the depth was known. */
    bool has_consumers;
    bool is_last; /* No later batch can settle a suspicion. */
} DepthSample;

enum {
    SUSPECT_BATCHES_MAX = 16
};

/* For one target. Zeroed at first. */
typedef struct {
    int64_t highest; /* The greatest depth that it has shown. */
    int64_t step;    /* How far past that the next batch may go. */
    int64_t sent;
    int strikes; /* Steps not kept, beyond what consumers explain, since it last rose. */
    bool has_producers;
    DepthSample last;
    int rests;
    bool has_rested;  /* Since the latest batch. */
    int64_t too_fast; /* What consumers took in a rest when no step could outrun them, or 0. */
    /* Batches that it did not keep whole, until it shows that it had room for them. */
    struct {
        int64_t depth_needed;
        int64_t gone_before; /* `sent` less the depth: what had left it by then. */
    } suspects[SUSPECT_BATCHES_MAX];
    int suspect_count;
} EvictionGuard;

/* How many messages the next batch may have; at least one. */
int64_t eviction_room(EvictionGuard *guard, int64_t depth);
/* How long to rest before `eviction_note_rest`, or 0 when all is well. */
int64_t eviction_note_batch(EvictionGuard *guard, DepthSample sample);
/* True when the target is dropping messages. */
bool eviction_note_rest(EvictionGuard *guard, int64_t depth, int64_t rested_us);

/* What a target may have dropped, counted back from the latest message that it was sent. */
typedef struct {
    int64_t kept;  /* The latest ones, which it still had. */
    int64_t lost;  /* Those before them. Some may be other senders' messages. */
    int64_t limit; /* The depth at which it does. */
} Evicted;
Evicted eviction_extent(const EvictionGuard *guard);
/* How deep a job may fill a target that has `depth` now: UINT64_MAX for as deep as it likes. Below
 * a known `limit` it leaves some room for other senders. Each of the two may be 0 for none. */
uint64_t eviction_safe_depth(uint64_t max_depth, int64_t limit, int64_t depth);
