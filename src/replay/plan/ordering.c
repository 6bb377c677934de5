/* replay/plan/ordering.c: each letter's place, who is held back, and where the order ends. */
#include "replay/plan/ordering.h"

#include "base/digest.h"
#include "protobuf/proto.h"
#include "store/jobs/chunks.h"

#include <inttypes.h>

/* A claim, a confirm and a record, one after the other. */
#define TURN_US (10 * MILLISECOND_US)

enum {
    /* A chunk's row is written anew for each window that is taken from it. */
    NARROW_CHUNK_LETTERS = 50,
    DEFAULT_JMS_PRIORITY = 4,
};

static void count_field(FieldCounts *counts, Truth is_present)
{
    counts->present += is_present == TRUTH_YES;
    counts->missing += is_present == TRUTH_NO;
}

OmissionReason ordering_place(Ordering *ordering, const Letter *letter, OmissionReason omission,
                              Arena *arena, Candidate *candidate)
{
    if (!ordering->order.is_set || !order_waits_for(omission))
        return omission;
    OrderPlace place = order_place(arena, &ordering->order, letter);
    if (!omission) {
        count_field(&ordering->keys, place.has_key);
        count_field(&ordering->accounts, place.has_account);
    }
    if (place.has_account != TRUTH_YES) {
        ordering->unknown_accounts++;
        return omission ? omission : OMISSION_REASON__OMISSION_REASON_NO_ACCOUNT;
    }
    if (!omission && place.has_key != TRUTH_YES)
        omission = OMISSION_REASON__OMISSION_REASON_NO_ORDER;
    if (omission)
        *candidate = (Candidate){.letter = id_of(letter->id), .is_left_out = true};
    candidate->is_ordered = true;
    candidate->place = place;
    return omission;
}

void ordering_set_lane(const Route *route, const Message *message, Candidate *candidate)
{
    candidate->in_lane = true;
    if (!route->driver->ordered_by_offset)
        candidate->lane = message->priority_value_case             ? message->priority
                          : route->driver->kind == BROKER_ACTIVEMQ ? DEFAULT_JMS_PRIORITY
                                                                   : 0;
    else if (route->target->partition_value_case)
        candidate->lane = route->target->partition;
    else /* A record without a key may go to any partition. */
        candidate->lane = digest_int64(DIGEST_OF(
            message->key.len > 0 ? message->key : bytes_of(&candidate->letter, sizeof(Id))));
}

static bool check_field(FieldCounts counts, const Field *field, const char *flag, Error *err)
{
    return counts.present > 0 || counts.missing == 0 ||
           error_set(err, ERROR_INVALID,
                     "none of the letters has %.200s: check its spelling and letter case, or leave "
                     "%s out",
                     field->text, flag);
}

bool ordering_check(const Ordering *ordering, Error *err)
{
    return check_field(ordering->keys, &ordering->order.by, "--order-by", err) &&
           check_field(ordering->accounts, &ordering->order.per, "--per", err);
}

bool ordering_sort(Ordering *ordering, Db *db, Id job, Arena *arena, Plan *plan, PlanRules *rules,
                   Error *err)
{
    OrderOutcome *outcome = &ordering->outcome;
    if (!ordering->order.is_set)
        return true;
    if (!plan_order(db, job, rules->dry_run, rules->skipping.items, rules->skipping.count, arena,
                    outcome, err))
        return false;
    plan->held_back_count = outcome->held_back;
    for (size_t i = 0; i < outcome->listed.count; i++) {
        HeldBackLetter *held = PROTO_NEW(arena, held_back_letter);
        held->letter_id = id_format(arena, outcome->listed.items[i]);
        held->behind_id = id_format(arena, outcome->behind[i]);
        ARENA_APPEND(arena, plan->held_back, plan->n_held_back, held);
    }
    rules->has_lanes = false;
    rules->is_ordered = true;
    if (outcome->remaining < outcome->longest * NARROW_CHUNK_LETTERS)
        rules->chunk_letters = NARROW_CHUNK_LETTERS;
    return true;
}

int64_t ordering_estimate_us(const Ordering *ordering, uint64_t letters)
{
    const OrderOutcome *outcome = &ordering->outcome;
    if (outcome->remaining == 0)
        return 0;
    double share = (double)letters / (double)outcome->remaining;
    return (int64_t)((double)outcome->longest * share * (double)TURN_US);
}

static void warn(Arena *arena, Plan *plan, const char *text)
{
    Warning *warning = PROTO_NEW(arena, warning);
    warning->kind = WARNING_KIND__WARNING_KIND_ORDER_NOT_KEPT;
    warning->text = text;
    ARENA_APPEND(arena, plan->warnings, plan->n_warnings, warning);
}

void ordering_warn(const Ordering *ordering, Arena *arena, Plan *plan)
{
    if (ordering->outcome.spans_targets)
        warn(arena, plan,
             "letters of one account go to several targets, between which no order is kept");
    uint64_t unknown = ordering->unknown_accounts + plan->unknown_count;
    if (ordering->order.is_set && unknown > 0)
        warn(arena, plan,
             arena_printf(arena,
                          "%" PRIu64 " of the letters that are not sent have no known account or "
                          "may not match, so they hold nothing back: if they belong before "
                          "others, the order is broken",
                          unknown));
}

void ordering_warn_of_target(const Ordering *ordering, const Target *target,
                             const QueueFacts *facts, Arena *arena, Plan *plan)
{
    if (!ordering->order.is_set || facts->exists == FACT_NO)
        return;
    const char *place = arena_printf(arena, "%s on %s", target->queue, target->broker);
    if (facts->partitions > 1 && ordering->outcome.spans_lanes)
        warn(arena, plan,
             arena_printf(arena,
                          "%s has %d partitions, and keeps order only within each: letters of one "
                          "account differ in their partition or key, or have neither",
                          place, facts->partitions));
    if (facts->partitions == 0 && facts->consumers > 1)
        warn(arena, plan,
             arena_printf(arena,
                          "%s has %" PRId64 " consumers, which keep no order among them unless "
                          "only one is active or the messages are grouped",
                          place, facts->consumers));
    if (facts->partitions == 0 && ordering->outcome.spans_lanes)
        warn(arena, plan,
             arena_printf(arena,
                          "letters of one account differ in priority, so %s keeps no order if it "
                          "is a priority queue",
                          place));
}
