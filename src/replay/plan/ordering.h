/* replay/plan/ordering.h: what --order-by adds to a plan. */
#pragma once
#include "replay/route.h"
#include "store/jobs/order.h"
#include "store/jobs/plans.h"

/* How many of the letters that could be sent have a field, and how many surely lack it. */
typedef struct {
    uint64_t present;
    uint64_t missing;
} FieldCounts;

typedef struct {
    SendOrder order;
    FieldCounts keys;
    FieldCounts accounts;
    uint64_t unknown_accounts; /* Letters that are left out, and could be any account's. */
    OrderOutcome outcome;
} Ordering;

/* Gives the candidate its place, in `arena`. `omission` is why the letter is left out so far, if it
 * is, and so is the result. One that others must wait for becomes a candidate that `is_left_out`.
 */
OmissionReason ordering_place(Ordering *ordering, const Letter *letter, OmissionReason omission,
                              Arena *arena, Candidate *candidate);
/* For a letter that is to be sent as `message`. */
void ordering_set_lane(const Route *route, const Message *message, Candidate *candidate);
/* Refuses a field that no letter has. */
MUST_USE bool ordering_check(const Ordering *ordering, Error *err);

/* Sorts the candidates, lists in `plan` those that are held back, and sets `rules` to suit. */
MUST_USE bool ordering_sort(Ordering *ordering, Db *db, Id job, Arena *arena, Plan *plan,
                            PlanRules *rules, Error *err);
/* The least that a job of `letters` takes. */
int64_t ordering_estimate_us(const Ordering *ordering, uint64_t letters);

/* Add warnings where the order may not hold: the first for the whole plan. */
void ordering_warn(const Ordering *ordering, Arena *arena, Plan *plan);
void ordering_warn_of_target(const Ordering *ordering, const Target *target,
                             const QueueFacts *facts, Arena *arena, Plan *plan);
