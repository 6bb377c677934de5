/* broker/activemq/artemis/origin_groups.h: the origins of messages that Artemis shows to a browser.
 * It sends a browser no _AMQ_ORIG_* properties, and lists only a queue's first 200 messages. But it
 * counts all messages by a property, and a selector sees those properties too. */
#pragma once
#include "broker/activemq/artemis.h"

/* The messages that have the same values. */
typedef struct {
    const char *selector;
    uint64_t count;
    Message properties; /* Only its headers are set. */
} OriginGroup;

typedef struct {
    OriginGroup *items;
    size_t count;
} OriginGroups;

/* Each message of the queue is in one group. There is none when dlo may not ask. */
MUST_USE bool origin_groups_find(Artemis *artemis, const char *queue, Arena *arena,
                                 OriginGroups *out, Error *err);
