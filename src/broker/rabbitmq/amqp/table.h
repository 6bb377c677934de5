/* broker/rabbitmq/amqp/table.h: AMQP field tables to and from headers, with every type kept. */
#pragma once
#include "letter/header.h"

#include <amqp.h>

static inline Bytes from_amqp(amqp_bytes_t bytes)
{
    return bytes_of(bytes.bytes, bytes.len);
}

static inline amqp_bytes_t to_amqp(Bytes bytes)
{
    return (amqp_bytes_t){bytes.len, bytes.data};
}

/* Copies the table, which took at most `wire_size` bytes, into the message's headers. False when
 * something was nested too deeply for a letter, and is kept as the bytes of its encoding. */
bool table_decode(Arena *arena, amqp_table_t table, size_t wire_size, Message *message);

/* `*out` points into the message, and has room for one more entry. Refuses what AMQP cannot spell,
 * and what would make RabbitMQ close the connection. */
MUST_USE bool table_encode(Arena *arena, const Message *message, amqp_table_t *out, Error *err);
