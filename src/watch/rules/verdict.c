/* watch/rules/verdict.c: the guards against sending too late, twice, or for ever. */
#include "watch/rules/verdict.h"

#include "base/clock.h"
#include "broker/driver.h"
#include "letter/pulsar.h"

bool letter_is_too_old(const SendConfig *send, const Letter *letter, int64_t at_us)
{
    int64_t failed_at_us = letter_failed_at_us(letter);
    /* A report is made as the message fails, and a replay is recent. A drained copy may have lain
     * on its broker for months, but did not fail before it was produced. */
    bool is_undated = !letter->failure->time && letter->source && !letter->reported_message &&
                      letter->replay_count == 0;
    if (is_undated && letter->message && letter->message->time)
        failed_at_us = MIN(failed_at_us, timestamp_to_us(letter->message->time));
    else if (is_undated && !send->undated)
        return true;
    return at_us - failed_at_us > send->max_age_us;
}

Origin rule_target(const SendConfig *send, const Letter *letter)
{
    Origin target = *letter->origin;
    target.broker = send->broker ? send->broker : target.broker;
    target.queue = send->to ? send->to : target.queue;
    return target;
}

static bool died_in_target(const SendConfig *send, const Letter *letter)
{
    Origin target = rule_target(send, letter);
    g_autoptr(Arena) arena = arena_new();
    if (letter->message)
        target.queue =
            broker_queue_name(arena, broker_driver_of_message(letter->message), target.queue);
    return g_str_equal(target.broker, letter->origin->broker) &&
           g_str_equal(target.queue, letter->origin->queue);
}

/* A plan would leave such a letter out, but a webhook has no plan. */
static bool may_have_succeeded(const RuleConfig *rule, const Letter *letter)
{
    return pulsar_may_have_died_with_batch(letter) &&
           !(hazards_accepted(rule->inclusions, rule->inclusion_count) &
             hazards_accepted(&(Inclusion){INCLUSION__INCLUSION_WHOLE_BATCH}, 1));
}

Verdict rule_judge(const RuleConfig *rule, const Letter *letter, int64_t sends, int64_t now_us)
{
    const SendConfig *send = rule->send;
    if (!send)
        return VERDICT_ACT;
    if (letter->doubt != DOUBT__DOUBT_UNSPECIFIED || may_have_succeeded(rule, letter) ||
        (!letter->message && !send->webhook))
        return VERDICT_UNSENDABLE;
    bool is_failed_compensation =
        rule->action == ACTION_COMPENSATE && !send->webhook && died_in_target(send, letter);
    if (is_failed_compensation || (sends >= send->attempts && !send->webhook))
        return VERDICT_EXHAUSTED;
    /* The rule's own delay does not age a letter. */
    int64_t delay_us =
        (int64_t)((double)rule_delay_us(rule, letter->replay_count) * (1 + RULE_JITTER));
    int64_t at_us = MAX(now_us - delay_us, timestamp_to_us(letter->receive_time));
    return letter_is_too_old(send, letter, at_us) ? VERDICT_TOO_OLD : VERDICT_ACT;
}
