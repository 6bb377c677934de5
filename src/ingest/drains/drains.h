/* ingest/drains/drains.h: every configured drain, each on a thread of its own. */
#pragma once
#include "ingest/ingest.h"

typedef struct Drains Drains;

/* Fails only for a broker that has no driver: drains wait for their brokers by themselves. */
MUST_USE bool drains_start(const Config *config, Store *store, Ingest *ingest, Drains **out,
                           Error *err);
/* Acknowledges what is being stored, and leaves the rest on the brokers. Stop ingest after it. */
void drains_stop(Drains *drains);
