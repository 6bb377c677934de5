/* letter/cause/queue_group.h: queues whose names a broker or a framework makes up. Each run of a
 * consumer has another, so their letters share causes and metrics. */
#pragma once
#include "base/arena.h"

/* The name of its group, such as "amq.gen-*", or else `queue` itself. As a pattern, that name
 * matches every queue of the group. */
const char *queue_group(Arena *arena, const char *queue);
