/* watch/verdict.h: whether a rule may act on a letter that it matched. Pure. */
#pragma once
#include "config/watch.h"

typedef enum {
    VERDICT_ACT,
    VERDICT_EXHAUSTED,
    VERDICT_TOO_OLD,
    VERDICT_UNSENDABLE,
} Verdict;

/* `sends` is how often the message is known to have been sent. */
Verdict rule_judge(const RuleConfig *rule, const Letter *letter, int64_t sends, int64_t now_us);
/* Whether it had failed longer than `max_age` before `at_us`, or may have. */
bool letter_is_too_old(const SendConfig *send, const Letter *letter, int64_t at_us);

/* A replayed message may come back with neither dlo's header nor an id. These two digests are then
 * equal: the letter's as it arrived, and that of the one before as the rule sent it. */
Id message_key_on_arrival(const RuleConfig *rule, const Letter *letter);
Id message_key_when_sent(const RuleConfig *rule, const Letter *letter);
