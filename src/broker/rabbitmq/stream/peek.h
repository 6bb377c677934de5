/* broker/rabbitmq/stream/peek.h: what AMQP tells of a stream only by subscribing to it. All of it
 * happens on the spare channel, while no delivery is due on the link, and takes nothing away. */
#pragma once
#include "broker/rabbitmq/delivery.h"

/* A delivery's header, and a subscription's argument. */
#define STREAM_OFFSET "x-stream-offset"

/* Beside an offset, these name where a subscription begins. */
enum {
    STREAM_FIRST = -1,
    STREAM_LAST = -2, /* The first of the messages that were written last, in one go. */
};
/* The argument of basic.consume. */
amqp_table_entry_t stream_start_argument(int64_t start);

/* By the version that the broker gave. False for a broker that is not RabbitMQ. */
bool rabbit_is_at_least(const Link *link, int major, int minor);
/* A broker without them would ignore the argument, and deliver a message. */
bool rabbit_has_streams(const Link *link);
/* Whether the refusal of a subscription with that argument says that the queue is no stream. */
bool stream_was_denied(const Link *link);
/* For a queue that exists. */
MUST_USE bool stream_detect(Link *link, const char *queue, bool *is_stream, Error *err);

/* The offset and the digest of a whole delivery from a stream. */
MUST_USE bool stream_read_position(const Delivery *delivery, StreamPosition *out, Error *err);
/* Those of the first message from `start` on. The offset is -1 when none came within `wait_us`. */
MUST_USE bool stream_peek(Link *link, const char *queue, int64_t start, int64_t wait_us,
                          StreamPosition *out, Error *err);
