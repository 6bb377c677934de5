/* ingest/drains/health.h: what the drains know of themselves, on its way to the log and the store.
 * Their threads write it and another publishes it, so a slow store never holds up a drain. */
#pragma once
#include "broker/driver.h"
#include "ingest/ingest.h"
#include "store/intake/drains.h"

typedef struct HealthBoard HealthBoard;
typedef struct DrainHealth DrainHealth;

/* Writes the beats that are due or have news in one statement, twice a second. */
HealthBoard *health_board_start(Store *store);
/* Once every drain has left. It writes their last beats. */
void health_board_stop(HealthBoard *board);

/* For a drain that is not on the board, or has left it. */
DrainHealth *health_board_join(HealthBoard *board, const char *broker, const char *queue);
/* The drain has stopped. The board frees `health` once the store knows. */
void drain_health_leave(DrainHealth *health);
/* True when the store knows of every drain that has left. If not, it is told without delay. */
bool health_board_flush_leaves(HealthBoard *board);

/* Logs a change. `error` may be NULL. */
void drain_health_set(DrainHealth *health, DrainState state, const Error *error);
void drain_health_observe(DrainHealth *health, const QueueFacts *facts);
/* Once the letter is committed. */
void drain_health_count(DrainHealth *health, const Letter *letter, const Receipt *receipt);
