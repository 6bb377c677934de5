/* ingest/drains/loop.h: one drain, from its broker through ingest to the acknowledgement. */
#pragma once
#include "base/thread.h"
#include "broker/driver.h"
#include "ingest/drains/health.h"
#include "ingest/ingest.h"

typedef struct {
    const BrokerDriver *driver;
    const BrokerConfig *broker;
    const DrainConfig *drain;
    const Grouping *grouping;
    const BusinessKeys *keys;
    Store *store;
    Ingest *ingest;
    DrainHealth *health;
    Signal *stop;
} DrainLoop;

/* Drains until `stop` is raised, and outlasts any fault of the broker or the store. */
void drain_loop_run(const DrainLoop *loop);
