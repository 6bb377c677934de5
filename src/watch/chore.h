/* watch/chore.h: the work that watch's threads repeat. Any number of replicas may do it at once. */
#pragma once
#include "config/config.h"
#include "net/http_client.h"
#include "store/store.h"
#include "telemetry/metrics.h"

/* What one turn at a chore is given. */
typedef struct {
    const Config *config;
    Store *store;
    Metrics *metrics;
    HttpClient *http;
    Arena *arena;
    bool more; /* Set by a chore that wants its next turn at once. */
} ChoreContext;

/* A chore that fails is simply done on its next turn. */
typedef bool Chore(ChoreContext *context, Error *err);

MUST_USE bool run_due_rules(ChoreContext *context, Error *err);
MUST_USE bool post_compensation(ChoreContext *context, Error *err);
/* Lets go of a letter whose compensation was cut short, even if its rule is gone. */
MUST_USE bool release_abandoned_letter(ChoreContext *context, Error *err);
MUST_USE bool alert_on_events(ChoreContext *context, Error *err);
MUST_USE bool alert_on_conditions(ChoreContext *context, Error *err);
MUST_USE bool deliver_notice(ChoreContext *context, Error *err);

/* The names of a list of rules, alerts or notifiers, each of which begins with its name. */
#define NAMES_OF(arena, list) names_of((arena), (list).items, (list).count, sizeof *(list).items)
TextList names_of(Arena *arena, const void *items, size_t count, size_t size);
