/* server/retainer.h: the thread that applies the live config's `retention`. */
#pragma once
#include "config/live.h"
#include "store/store.h"
#include "telemetry/metrics.h"

typedef struct Retainer Retainer;

Retainer *retainer_start(LiveConfig *live, Store *store, Metrics *metrics);
/* Accepts NULL. */
void retainer_stop(Retainer *retainer);
