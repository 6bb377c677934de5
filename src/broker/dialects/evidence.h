/* broker/dialects/evidence.h: where a drained message failed, by all the signs that there are.
 * Pure. Headers are inherited: they may tell of an earlier queue, where the message succeeded in
 * the end. docs/reference/origins.md has the rules in words. */
#pragma once
#include "base/lists.h"
#include "broker/dialects/presence.h"
#include "letter/letter.h"

/* What one dialect says. */
typedef struct {
    const char *queue; /* Empty when it names none. */
    /* ORIGIN_BASIS_DIALECT, or what a guess was made from. */
    OriginBasis basis;
    /* The way by which its consumer got the message. */
    bool has_route;
    const char *exchange;
    Bytes routing_key;
    bool tells_failure;
    bool is_at_home;       /* The dead-letter queue is one that its framework uses. */
    bool is_newest;        /* The order of the headers shows that it was written last. */
    const Timestamp *time; /* Or NULL. */
} DialectClaim;

typedef struct {
    const Source *source; /* The dead-letter queue, and the delivery's exchange and key. */
    /* The broker's own record, latest first. */
    Death *const *deaths;
    size_t death_count;
    bool has_delay_queues; /* On this broker, what expires may go on to a queue that is consumed. */
    const DialectClaim *claims; /* The likeliest first. */
    size_t claim_count;
    bool was_replayed;     /* By dlo, which removed all older signs. */
    TextList never_origin; /* Patterns. */
    QueueLookup lookup;
} OriginSigns;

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

/* The latest death in that queue, a refusal before any other; or NULL. */
const Death *origin_death_in(const OriginSigns *signs, const char *queue);
/* A consumer caused it. */
bool death_is_refusal(const Death *death);
bool name_matches_any(Bytes name, TextList patterns);
