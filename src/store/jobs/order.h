/* store/jobs/order.h: the accounts of a job that sends in the order of a field. */
#pragma once
#include "job/order.h"
#include "store/store.h"

/* What sorting a plan's candidates showed. */
typedef struct {
    uint64_t held_back;
    uint64_t left_out; /* Of those: the ones that are no longer candidates. */
    uint64_t remaining;
    uint64_t longest;   /* The most letters that one account has. */
    bool spans_targets; /* The letters of some account do. */
    bool spans_lanes;   /* Likewise, at one target. */
    IdList listed;      /* The first that are held back. */
    const Id *behind;   /* For each of them. */
} OrderOutcome;

/* Before plan_freeze, in its transaction. A candidate whose `repair` is among `skipping` will not
 * be sent. */
MUST_USE bool plan_order(Db *db, Id job, bool dry_run, const int64_t *skipping,
                         size_t skipping_count, Arena *arena, OrderOutcome *out, Error *err);
/* In place of job_create. */
MUST_USE bool plan_order_forget(Db *db, Id job, Error *err);

/* For a chunk that is yet to be claimed, while the job has no letter under way: order_fit_chunk. */
MUST_USE bool job_chunk_order(Db *db, Id job, Arena *arena, Chunk *chunk, Error *err);
