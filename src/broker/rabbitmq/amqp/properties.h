/* broker/rabbitmq/amqp/properties.h: AMQP's basic properties to and from a Message. */
#pragma once
#include "broker/rabbitmq/amqp/table.h"

/* Copies all but the body into `letter->message`; what it cannot keep exactly, it tells in
 * `letter->source->defect`. The properties took `wire_size` bytes. */
void properties_decode(Arena *arena, const amqp_basic_properties_t *properties, size_t wire_size,
                       Letter *letter);

/* `*out` points into the message, and its table has room for one more entry. */
MUST_USE bool properties_encode(Arena *arena, const Message *message, amqp_basic_properties_t *out,
                                Error *err);
