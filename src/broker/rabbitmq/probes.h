/* broker/rabbitmq/probes.h: what AMQP has no question for, learnt from requests that change
 * nothing. RabbitMQ checks a permission first, so the way in which it refuses a request is the
 * answer. Each makes calls on the link's spare channel, and most leave a line in the broker's log.
 */
#pragma once
#include "broker/rabbitmq/amqp/link.h"

/* Whether the account may declare that exchange, bind the queue to it, and publish to it.
 * `*refusal` is NULL when it may, and else what RabbitMQ said, valid until the next call. */
MUST_USE bool probe_own_exchange(Link *link, const char *exchange, const char *queue,
                                 const char **refusal, Error *err);
/* Whether the account may publish to the default exchange. */
MUST_USE bool probe_default_exchange(Link *link, bool *may_publish, Error *err);

typedef enum {
    QUEUE_UNASKED,
    QUEUE_OTHER, /* Classic, missing, or not told: the account may not read it, say. */
    QUEUE_QUORUM,
    QUEUE_STREAM,
} QueueType;
MUST_USE bool probe_queue_type(Link *link, const char *queue, QueueType *out, Error *err);

MUST_USE bool probe_exchange_exists(Link *link, const char *exchange, Fact *out, Error *err);
/* Whether it was declared with an alternate exchange. That is unknown without the right to
 * configure it, and one that a policy gives it cannot be seen. */
MUST_USE bool probe_alternate_exchange(Link *link, const char *exchange, Fact *out, Error *err);
