/* ingest/drains/lane.h: drains of one broker that share a connection and a thread. A lane outlasts
 * any fault of the broker or the store, and a fault of one drain leaves the others running. */
#pragma once
#include "broker/driver.h"
#include "config/live.h"
#include "ingest/drains/budget.h"
#include "ingest/drains/task.h"
#include "ingest/ingest.h"

typedef struct Lane Lane;

/* What all lanes share. */
typedef struct {
    LiveConfig *live;
    Store *store;
    Ingest *ingest;
    Budget *budget;
} LaneServices;

/* `broker` is in `held`, which the lane takes over. */
Lane *lane_start(LaneServices services, HeldConfig *held, const BrokerConfig *broker,
                 const BrokerDriver *driver);
/* Whether a connection for the one serves the other. */
bool brokers_connect_alike(const BrokerConfig *a, const BrokerConfig *b);
/* As it was when the lane started. */
const BrokerConfig *lane_broker(const Lane *lane);
size_t lane_capacity(const Lane *lane);
/* Whether it still reads letters with a config from before that generation. */
bool lane_is_behind(const Lane *lane, uint64_t generation);

/* The lane gives each back by changing its `place`: an unwanted one once all that it has received
 * is stored and acknowledged. */
void lane_add(Lane *lane, const GPtrArray *tasks);

/* It acknowledges what is being stored, leaves the rest on the broker, and ends every task. */
void lane_stop(Lane *lane);
bool lane_has_stopped(const Lane *lane);
/* Waits until it has. */
void lane_free(Lane *lane);
