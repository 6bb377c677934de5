/* ingest/drains/placement.h: which lane each drain runs in. For one thread. */
#pragma once
#include "ingest/drains/lane.h"

typedef struct Placement Placement;

Placement *placement_new(LaneServices services);
/* Stops every lane, which ends every task. */
void placement_free(Placement *placement);

/* Puts tasks of one broker, which is in `held`, into lanes that have room, or new ones. */
void placement_add(Placement *placement, HeldConfig *held, const BrokerConfig *broker,
                   const BrokerDriver *driver, const GPtrArray *tasks);
/* Gives evicted tasks a new lane, and stops the lanes that have become empty. Adds to `ended` the
 * tasks that have ended, which it then forgets. */
void placement_review(Placement *placement, GPtrArray *ended);
/* Whether every lane reads with that config or a later one, and has no unwanted task left. */
bool placement_has_followed(const Placement *placement, uint64_t generation);
