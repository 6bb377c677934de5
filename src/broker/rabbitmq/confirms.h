/* broker/rabbitmq/confirms.h: the parcels in flight on a channel, and what the broker says of them.
 */
#pragma once
#include "broker/rabbitmq/link.h"

typedef struct {
    Arena *arena;
    Link *link;
    uint64_t *published; /* On the channel so far, which is how confirms are numbered. */
    Parcel **sent;       /* The latest of those, oldest first. */
    size_t sent_count;
    size_t unanswered;
    size_t answered_below; /* Indexes into `sent`, which keep each search short. */
    size_t returned_below;
} Confirms;

/* Call it just before the parcel is published. It is in doubt from then on. */
void confirms_expect(Confirms *confirms, Parcel *parcel);
/* Takes the answers that have come. While the broker blocks publishers, it waits. */
MUST_USE bool confirms_take(Confirms *confirms, Error *err);
/* Waits until every parcel is answered, or the broker has closed the channel. */
MUST_USE bool confirms_await(Confirms *confirms, Error *err);
/* Leaves the unanswered parcels in doubt, for that reason. */
void confirms_abandon(Confirms *confirms, const char *reason);
