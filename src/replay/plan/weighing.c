/* replay/plan/weighing.c: an amount that dlo cannot read is never taken for a small one. */
#include "replay/plan/weighing.h"

#include "letter/amount.h"
#include "store/jobs/unapproved.h"

static AmountKind read_amount(const Field *field, const Letter *letter, ExactSum *amount)
{
    g_autoptr(Arena) scratch = arena_new();
    g_auto(BodyView) view = {field->decoders, letter, .may_wait = true};
    return amount_find(scratch, field, &view, amount);
}

/* Taking the field away does not make a message weigh nothing: it may only have been renamed. */
static AmountKind read_as_sent(const Field *field, const Letter *letter, const Message *sent,
                               ExactSum *amount)
{
    /* What says how to decode the stored body may have been taken off for the target. */
    if (field->kind == FIELD_BODY && bytes_equal(message_body(sent), message_body(letter->message)))
        return read_amount(field, letter, amount);
    g_autoptr(Arena) scratch = arena_new();
    AmountKind kind = read_amount(field, letter_with_message(scratch, letter, sent), amount);
    return kind == AMOUNT_MISSING ? read_amount(field, letter, amount) : kind;
}

void weigh_candidate(const ApprovalPolicy *policy, const Repair *repair, const Letter *letter,
                     const RepairResult *result, Arena *arena, Candidate *candidate)
{
    const Field *field = &policy->sum;
    ExactSum amount;
    if (!field->text)
        return;
    if (!repair_is_sendable(result)) {
        /* The job skips it, unless its schema can be fetched by then. */
        g_auto(BodyView) view = {field->decoders, letter, .may_wait = false};
        candidate->is_unsummed = body_view_decode(&view)->lacks_schema;
        return;
    }
    /* A fixer changes each message only as it is sent. */
    AmountKind kind = repair && *repair->fixer
                          ? AMOUNT_UNDECODED
                          : read_as_sent(field, letter, result->repaired, &amount);
    candidate->is_unsummed = kind != AMOUNT_NUMBER && kind != AMOUNT_MISSING;
    if (kind == AMOUNT_NUMBER) {
        sum_drop_sign(&amount);
        candidate->amount = sum_format(arena, &amount);
    }
}

bool weigh_plan(Reader *reader, const Weight *weight, Plan *plan, Error *err)
{
    Arena *arena = reader->arena;
    const ApprovalPolicy *policy = &reader->config->approval;
    Weight recent;
    if (!approval_applies(policy, false))
        return true;
    if (!unapproved_sum(reader->db, policy,
                        person_keys(arena, reader->caller.actor, reader->caller.subject), false,
                        &recent, err))
        return false;
    const char *reason = approval_reason(arena, policy, false, weight, &recent);
    if (!reason)
        return true;
    plan->needs_approval = true;
    Warning *warning = PROTO_NEW(arena, warning);
    warning->kind = WARNING_KIND__WARNING_KIND_NEEDS_APPROVAL;
    warning->text = arena_printf(arena, "it will wait for another operator's approval: %s", reason);
    ARENA_APPEND(arena, plan->warnings, plan->n_warnings, warning);
    return true;
}
