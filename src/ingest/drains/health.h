/* ingest/drains/health.h: what a drain knows of itself, on its way to the log and the store.
 * The drain's thread writes it and another publishes it, so a slow store never holds up a drain. */
#pragma once
#include "broker/driver.h"
#include "ingest/ingest.h"
#include "store/intake/drains.h"

typedef struct DrainHealth DrainHealth;

DrainHealth *drain_health_new(const char *broker, const char *queue);
void drain_health_free(DrainHealth *health);

/* Logs a change. `error` may be NULL. */
void drain_health_set(DrainHealth *health, DrainState state, const Error *error);
void drain_health_observe(DrainHealth *health, const QueueFacts *facts);
/* Once the submission is committed. */
void drain_health_count(DrainHealth *health, const Submission *submission);

/* Writes a beat if one is due or there is news, and warns of what all replicas' beats show. */
MUST_USE bool drain_health_publish(DrainHealth *health, Store *store, Id replica, Error *err);
