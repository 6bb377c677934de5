/* watch/rules/verdict.h: whether a rule may act on a letter that it matched. Pure. */
#pragma once
#include "config/watch.h"

typedef enum {
    VERDICT_ACT,
    VERDICT_EXHAUSTED,
    VERDICT_TOO_OLD,
    VERDICT_UNSENDABLE,
    VERDICT_WAIT, /* Only from rule_decide. */
} Verdict;

/* `sends` is how often the message is known to have been sent. */
Verdict rule_judge(const RuleConfig *rule, const Letter *letter, int64_t sends, int64_t now_us);
/* Whether it had failed longer than `max_age` before `at_us`, or may have. */
bool letter_is_too_old(const SendConfig *send, const Letter *letter, int64_t at_us);
Origin rule_target(const SendConfig *send, const Letter *letter);
