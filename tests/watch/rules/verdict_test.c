/* watch/rules/verdict_test.c: the guards that take hours to see in a running server. */
#include "base/clock.h"
#include "letter/header.h"
#include "support/test.h"
#include "watch/rules/verdict.h"

#define NOW_US (20000 * DAY_US)

static const SendConfig patient = {.after_us = 2 * HOUR_US,
                                   .backoff = 1,
                                   .max_delay_us = DAY_US,
                                   .attempts = 3,
                                   .max_age_us = HOUR_US};
static const RuleConfig retry = {.action = ACTION_REPLAY, .send = &patient};

static Letter *letter_received_now(Arena *arena)
{
    Letter *letter = letter_new(arena);
    letter->origin->queue = "pay";
    letter->message = PROTO_NEW(arena, message);
    letter->receive_time = timestamp_new(arena, NOW_US);
    return letter;
}

static void an_outage_ages_a_letter_and_the_rules_own_delay_does_not(void **state)
{
    Letter *letter = letter_received_now(*state);
    assert_int_equal(rule_judge(&retry, letter, 0, NOW_US + 2 * HOUR_US), VERDICT_ACT);
    assert_int_equal(rule_judge(&retry, letter, 0, NOW_US + DAY_US), VERDICT_TOO_OLD);

    letter->failure->time = timestamp_new(*state, NOW_US - 61 * MINUTE_US);
    assert_int_equal(rule_judge(&retry, letter, 0, NOW_US + 2 * HOUR_US), VERDICT_TOO_OLD);
}

static void an_undated_copy_is_sent_only_when_asked_and_never_when_it_is_old(void **state)
{
    SendConfig trusting = patient;
    trusting.undated = true;
    Letter *letter = letter_received_now(*state);
    letter->source = PROTO_NEW(*state, source);
    assert_true(letter_is_too_old(&patient, letter, NOW_US));
    assert_false(letter_is_too_old(&trusting, letter, NOW_US));

    letter->message->time = timestamp_new(*state, NOW_US - MINUTE_US);
    assert_false(letter_is_too_old(&patient, letter, NOW_US));
    letter->message->time = timestamp_new(*state, NOW_US - DAY_US);
    assert_true(letter_is_too_old(&trusting, letter, NOW_US));
}

static void what_may_have_died_with_its_batch_is_sent_only_when_included(void **state)
{
    Letter *letter = letter_received_now(*state);
    Header *id = header_new_text(*state, BYTES("ORIGIN_MESSAGE_ID"), BYTES("7:1:-1:2"));
    ARENA_APPEND(*state, letter->message->headers, letter->message->n_headers, id);
    letter->message->pulsar = PROTO_NEW(*state, pulsar_properties);
    letter->message->time = timestamp_new(*state, NOW_US);
    letter->source = PROTO_NEW(*state, source);
    RuleConfig trusting = retry;
    trusting.inclusions = &(Inclusion){INCLUSION__INCLUSION_WHOLE_BATCH};
    trusting.inclusion_count = 1;
    assert_int_equal(rule_judge(&retry, letter, 0, NOW_US), VERDICT_UNSENDABLE);
    assert_int_equal(rule_judge(&trusting, letter, 0, NOW_US), VERDICT_ACT);
}

static void compensations_from_queue_to_queue_come_to_an_end(void **state)
{
    SendConfig elsewhere = {.to = "undo", .backoff = 1, .attempts = 6, .max_age_us = HOUR_US};
    RuleConfig undo = {.action = ACTION_COMPENSATE, .send = &elsewhere};
    Letter *letter = letter_received_now(*state);
    assert_int_equal(rule_judge(&undo, letter, 5, NOW_US), VERDICT_ACT);
    assert_int_equal(rule_judge(&undo, letter, 6, NOW_US), VERDICT_EXHAUSTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(an_outage_ages_a_letter_and_the_rules_own_delay_does_not),
        ARENA_TEST(an_undated_copy_is_sent_only_when_asked_and_never_when_it_is_old),
        ARENA_TEST(what_may_have_died_with_its_batch_is_sent_only_when_included),
        ARENA_TEST(compensations_from_queue_to_queue_come_to_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
