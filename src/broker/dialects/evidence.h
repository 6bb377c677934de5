/* broker/dialects/evidence.h: where a drained message failed, by all the signs that there are.
 * Pure. Headers are inherited: they may tell of an earlier queue, where the message succeeded in
 * the end. docs/reference/origins.md has the rules in words. */
#pragma once
#include "broker/dialects/signs.h"

typedef struct {
    OriginBasis basis;
    const char *queue;  /* Empty when it is not known. */
    bool is_unroutable; /* An alternate exchange caught it, so it was in no queue. */
    /* What describes this failure, and not an earlier one. Each may be NULL. */
    const Death *death;
    const DialectClaim *claim;
    OriginCandidate **candidates;
    size_t candidate_count;
} OriginVerdict;

OriginVerdict origin_weigh(Arena *arena, const OriginSigns *signs);
/* Several queues may share a dead-letter queue that is named after one of them. If the broker
 * itself brought the message from another than the `guess`, marks the verdict disputed and says so.
 */
bool origin_dispute_guess(Arena *arena, const OriginSigns *signs, const char *guess,
                          OriginVerdict *verdict);
