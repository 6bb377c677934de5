/* broker/rabbitmq/confirms.h: the publications in flight on a channel, and what the broker says of
 * them. */
#pragma once
#include "broker/rabbitmq/amqp/link.h"

typedef struct {
    Publication *publication;
    size_t answer_number; /* In the order of their coming, from 1; 0 until then. */
} Sent;

typedef struct {
    Arena *arena;
    Link *link;
    uint64_t *published; /* On the channel so far, which is how confirms are numbered. */
    Sent *sent;          /* The latest of those, oldest first. */
    size_t sent_count;
    size_t unanswered;
    size_t answers;
    size_t answered_below; /* Indexes into `sent`, which keep each search short. */
    size_t returned_below;
    bool saw_nack;
    bool saw_lost_route; /* A queue or an exchange that was there has gone. */
} Confirms;

/* Forgets the publications so far, which must all be answered, and what was seen with them. */
void confirms_begin_round(Confirms *confirms);
/* Call it just before the publication is published. It is in doubt from then on. */
void confirms_expect(Confirms *confirms, Publication *publication);
/* A nacked publication stays in doubt: see nacks.h. */
bool confirms_was_nacked(const Publication *publication);
/* Whether that queue confirmed a publication after it had nacked a later one. */
bool confirms_outlived_nack(const Confirms *confirms, const char *queue);
/* Takes the answers that have come. While the broker blocks publishers, it waits. */
MUST_USE bool confirms_take(Confirms *confirms, Error *err);
/* Waits until every publication is answered, or the broker has closed the channel. */
MUST_USE bool confirms_await(Confirms *confirms, Error *err);
/* Leaves the unanswered publications in doubt, for that reason. */
void confirms_abandon(Confirms *confirms, const char *reason);
