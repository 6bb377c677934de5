/* watch/watcher.h: the threads that carry out rules and alerts. */
#pragma once
#include "config/live.h"
#include "store/store.h"
#include "telemetry/metrics.h"

typedef struct Watcher Watcher;

Watcher *watcher_start(LiveConfig *live, Store *store, Metrics *metrics);
/* Waits for what is being sent. Accepts NULL. */
void watcher_stop(Watcher *watcher);

/* Refuses rules whose target the config forbids. */
MUST_USE bool watcher_check(const Config *config, Error *err);
