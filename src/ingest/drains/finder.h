/* ingest/drains/finder.h: a thread that asks one broker which queues its patterns stand for, so
 * that a broker that is slow to tell holds up nothing else. */
#pragma once
#include "broker/driver.h"
#include "config/live.h"

typedef struct Finder Finder;

/* Asks at once. `broker` is in `held`, which it takes over. `drained` is copied. */
Finder *finder_start(HeldConfig *held, const BrokerConfig *broker, const BrokerDriver *driver,
                     TextList drained);
bool finder_has_ended(const Finder *finder);
/* Waits for the answer, and frees the finder. `*out` points into `arena`. */
MUST_USE bool finder_finish(Finder *finder, Arena *arena, DrainList *out, Error *err);
