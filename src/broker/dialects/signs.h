/* broker/dialects/signs.h: all that a drained message shows of where it failed. Pure. */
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
    Bytes stem;           /* The queue that the dead-letter queue is named after, or empty. */
    /* The broker's own record. The first is the latest, and the rest are in no order. */
    Death *const *deaths;
    size_t death_count;
    bool has_delay_queues; /* On this broker, what expires may go on to a queue that is consumed. */
    const DialectClaim *claims; /* The likeliest first. */
    size_t claim_count;
    bool was_replayed;     /* By dlo, which removed all older signs. */
    TextList never_origin; /* Patterns. */
    QueueLookup lookup;
} OriginSigns;

/* A death in that queue, a refusal before any other; or NULL. */
const Death *origin_death_in(const OriginSigns *signs, const char *queue);
/* A consumer caused it. */
bool death_is_refusal(const Death *death);
bool name_matches_any(Bytes name, TextList patterns);
bool death_has_key(const Death *death, Bytes key);
Presence signs_presence(const OriginSigns *signs, Bytes queue);
/* It is the dead-letter queue itself, or a dialect says that it is never an origin. */
bool signs_rule_out(const OriginSigns *signs, Bytes queue);
/* The dead-letter queue is named after it, or the message came there under its name. */
bool signs_vouch_for(const OriginSigns *signs, Bytes queue);
/* It came straight to a queue whose name says that applications put messages there. */
bool signs_show_parking(const OriginSigns *signs);
