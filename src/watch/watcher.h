/* watch/watcher.h: the threads that carry out rules and alerts. */
#pragma once
#include "config/live.h"
#include "store/store.h"
#include "telemetry/metrics.h"

typedef struct Watcher Watcher;

Watcher *watcher_start(const Config *config, LiveConfig *live, Store *store, Metrics *metrics);
/* Waits for what is being sent. Accepts NULL. */
void watcher_stop(Watcher *watcher);

/* Refuses rules of `next` that a server which was started with `running` could not carry out. */
MUST_USE bool watcher_check(const Config *running, const Config *next, Error *err);
