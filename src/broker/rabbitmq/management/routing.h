/* broker/rabbitmq/management/routing.h: where a queue's dead letters go. Pure.
 * An exchange that routes on anything but the key is taken to reach all that is bound to it. */
#pragma once
#include "base/lists.h"
#include "broker/rabbitmq/management/topology.h"

typedef struct {
    const Queue **items;
    size_t count;
} QueueList;

bool queues_contain(QueueList queues, const Queue *queue);
bool topic_matches(const char *binding_key, const char *key);

/* With no `keys`, these three go by every key that a message may have. */

/* The queues that get a message with those keys when it dies in `queue`. */
QueueList routing_next(Arena *arena, const Topology *topology, const Queue *queue, TextList keys);
/* The same, and those that it comes to when it expires in them, and so on. */
QueueList routing_all(Arena *arena, const Topology *topology, const Queue *queue, TextList keys);
/* Why the first gives no queue, as a clause. */
const char *routing_explain_loss(Arena *arena, const Topology *topology, const Queue *queue,
                                 TextList keys);

/* Its messages go on by themselves after a time. */
bool queue_is_delay(const Queue *queue);
