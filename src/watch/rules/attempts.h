/* watch/rules/attempts.h: a rule's decision on a letter that it would send to a broker, with the
 * attempts that the message has had under other guises. Pure. */
#pragma once
#include "letter/retries/loop.h"
#include "watch/rules/verdict.h"

enum {
    EVIDENCE_KEYS_MAX = 2 * (TRAITS_MAX + 1) + 2
};

typedef struct {
    Traits arrived; /* In its origin. */
    Traits sent;    /* In the rule's target, and patched. */
    int64_t own_key;
    int64_t previous_key; /* Of the letter whose replay died as this one, or 0. */
} LoopEvidence;

LoopEvidence loop_evidence_of(const RuleConfig *rule, const Letter *letter);
/* Writes the keys of the records that rule_decide may read, and returns how many. */
size_t loop_evidence_keys(const LoopEvidence *evidence, int64_t keys[EVIDENCE_KEYS_MAX]);

typedef struct {
    Verdict verdict;
    int64_t wait_us; /* With VERDICT_WAIT: ask again after that long. */
} Decision;

/* Notes the letter in `memory`, and with VERDICT_ACT its send. The letter needs its id and its
 * time of receipt. */
Decision rule_decide(const RuleConfig *rule, const Letter *letter, const LoopEvidence *evidence,
                     LoopMemory *memory, int64_t now_us);
/* How long a record must outlast its last change. */
int64_t rule_memory_us(const RuleConfig *rule);
