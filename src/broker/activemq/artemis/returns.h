/* broker/activemq/artemis/returns.h: the way back into a dead-letter queue of Artemis, which
 * confirms and drops a message of the wrong routing type, or one that the queue's filter does not
 * match. */
#pragma once
#include "broker/activemq/artemis.h"

/* Gives each return the target that leads into its queue, or fails it. */
MUST_USE bool artemis_route_returns(Artemis *artemis, Publication *publications, size_t count,
                                    Arena *arena, Error *err);
