/* broker/flat_headers.h: for brokers whose messages have only a flat list of untyped headers. */
#pragma once
#include "broker/driver.h"

/* Leaves only texts, bytes and nulls. `theirs` begins a sentence: "Kafka's headers". */
void broker_flatten_headers(Arena *arena, const char *theirs, Message *message, TextList *losses);
/* Adds headers for the id, the content type and their like, and names the losses of RabbitMQ's and
 * JMS's own properties. */
void broker_move_properties_to_headers(Arena *arena, Message *message, TextList *losses);
