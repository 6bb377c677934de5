/* ingest/drains/drains.h: the supervisor, which drains what the live config says. Drains share
 * connections, threads and one memory budget. */
#pragma once
#include "config/live.h"
#include "ingest/ingest.h"

typedef struct Drains Drains;

/* It follows a reload by itself. A drain that is dropped, or whose `origin` or whose broker's URL
 * or options change, first stores and acknowledges what it holds. The others go on. */
Drains *drains_start(LiveConfig *live, Store *store, Ingest *ingest);
/* Waits until the drains go by the live config, but not for long: one may be waiting for the store,
 * and takes no more letters meanwhile. For one thread. */
void drains_await_reload(Drains *drains);
/* Acknowledges what is being stored, and leaves the rest on the brokers. Stop ingest after it. */
void drains_stop(Drains *drains);
