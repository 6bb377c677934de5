/* broker/rabbitmq/stream/stream.h: a drain's way through a stream. A stream keeps its messages
 * whoever acknowledges them, and gives all of them to every consumer, so the store keeps the
 * position. */
#pragma once
#include "broker/rabbitmq/delivery.h"

typedef struct Stream Stream;

/* Finds where to go on after `stored`, over a connection of its own. `settings` is
 * borrowed. Fails with ERROR_CONFLICT when the fault is this stream's alone. */
MUST_USE bool stream_open(const RabbitSettings *settings, const char *queue, StreamPosition stored,
                          Stream **out, Error *err);
void stream_close(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_close)

/* The argument of basic.consume that begins there. */
amqp_table_entry_t stream_next_argument(const Stream *stream);
/* In place of `delivery_to_arrival`, for each delivery in order. */
MUST_USE bool stream_take(Stream *stream, Delivery *delivery, const Interpreter *interpreter,
                          Arrival *out, Error *err);
/* That of the last delivery taken. */
StreamPosition stream_position(const Stream *stream);

/* The stream's first offset, or -1, and the one after its last. */
typedef struct {
    int64_t first;
    int64_t end;
} StreamExtent;
/* True when it is time for `stream_measure`, whose result must then go to `stream_end_measure`:
 * NULL when it failed. */
bool stream_begin_measure(Stream *stream, bool is_at_end);
void stream_end_measure(Stream *stream, const StreamExtent *extent);
/* Over a connection of its own. */
MUST_USE bool stream_measure(const RabbitSettings *settings, const char *queue, StreamExtent *out,
                             Error *err);

/* Sets the depth to what lies after the position, and adds warnings. */
void stream_inspect(const Stream *stream, bool is_at_end, Arena *arena, QueueFacts *facts);
/* For one who is not subscribed, and so cannot tell by the silence. */
MUST_USE bool stream_is_at_end(Stream *stream, bool *is_at_end, Error *err);
