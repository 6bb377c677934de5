/* store/watch/gauges.h: the metrics that are read straight from the store's tables. */
#pragma once
#include "base/lists.h"
#include "store/store.h"
#include "telemetry/metrics.h"

/* Open letters, jobs and the outbox. */
MUST_USE bool gauges_read(Db *db, TextList notifiers, Metrics *metrics, Error *err);
