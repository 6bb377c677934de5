/* broker/rabbitmq/management/way_back.h: whether a replay that fails again comes to dlo. Pure. */
#pragma once
#include "broker/rabbitmq/management/routing.h"
#include "letter/letter.h"

/* The keys that a replay has in its target. */
TextList way_back_keys(Arena *arena, const Letter *letter, const Origin *target);
/* Whether the target's consumer itself put the letter on the queue that it was drained from, as
 * many frameworks do. It would do so again, with no dead-letter exchange. */
bool way_back_is_consumers(const Letter *letter, const Origin *target);
/* For a queue whose dead letters come to `reached`, none of which is drained: why, and what to do.
 */
const char *way_back_remedy(Arena *arena, const Topology *topology, const Queue *queue,
                            TextList keys, QueueList reached);
