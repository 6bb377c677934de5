/* broker/dialects/history.h: which of the deaths that a broker recorded was this failure. Pure.
 * Only the first in the list is known to be the latest: RabbitMQ reorders the others, and an
 * entry's time, in whole seconds, is that of the first such death. */
#pragma once
#include "broker/dialects/signs.h"

typedef struct {
    const Death *death; /* The latest that was not in a delay queue, or NULL. */
    /* Others that may be the one. With the latest death among them, `death` is likely inherited. */
    const Death **rivals;
    size_t rival_count;
} History;

History history_read(Arena *arena, const OriginSigns *signs);
/* A delay queue, or another dead-letter queue, through which the message only passed. */
bool history_only_passed(const OriginSigns *signs, const Death *death);
