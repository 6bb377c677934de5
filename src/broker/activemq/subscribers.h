/* broker/activemq/subscribers.h: from what a broker told of a topic to who would get a message.
 * Pure. */
#pragma once
#include "config/config.h"
#include "job/hazard.h"

typedef struct {
    TextList named;
    /* Classic counts these, and names none: offline, by a wildcard, or not durable. */
    int64_t unnamed;
    const char *unknown; /* Why there may be more, as a clause. Or NULL. */
} Subscribers;

/* Sorts `subscribers->named`, and shares it. */
TargetReach subscribers_reach(Arena *arena, Subscribers *subscribers);

/* For a queue such as Consumer.ledger.VirtualTopic.orders, "ledger", and in `topic` the rest.
 * Empty for any other queue. */
Bytes virtual_queue_consumer(Bytes queue, Bytes *topic);
