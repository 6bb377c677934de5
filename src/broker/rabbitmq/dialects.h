/* broker/rabbitmq/dialects.h: where and why a message failed, from its headers. */
#pragma once
#include "broker/dialects/dialect.h"

extern const Dialect rabbit_dialects[];

/* Fills the deaths, origin and failure of a letter that has its message and source. `exchange` and
 * `routing_key` brought it to the drained queue. `known_origin` may be NULL. */
void rabbit_interpret(Arena *arena, Letter *letter, Bytes exchange, Bytes routing_key,
                      const char *known_origin);
