/* replay/route.h: where a letter goes. Plans ask, and workers ask again before they send. */
#pragma once
#include "broker/driver.h"
#include "dlo/v1/replay_service.pb-c.h"

/* What the operator chose in place of the letters' origins. Each is "" when not chosen. */
typedef struct {
    const char *broker;
    const char *queue;
    bool is_return;   /* To the dead-letter queue that each was drained from. */
    bool is_redirect; /* `queue` is from the config's redirects. */
} TargetOverride;

typedef struct {
    const BrokerConfig *broker;
    const BrokerDriver *driver;
    const Origin *target;
    bool is_return;
    uint32_t redirect; /* Set by a plan: the number of the one that applied, from 1. */
} Route;

/* The queue that the operator or the config chose for the letter, or NULL. */
const char *route_chosen_queue(const Config *config, TargetOverride override, const Letter *letter,
                               Arena *arena);
/* OMISSION_REASON_UNSPECIFIED when the letter may be sent, and then `*out` is set. */
OmissionReason route_letter(const Config *config, TargetOverride override, const Letter *letter,
                            Arena *arena, Route *out);
/* Whether one of the drains that the config names in full reads it. */
bool route_is_drained(const BrokerConfig *broker, const char *queue);
/* For a `to` that dlo drains. Returns false. */
bool target_refuse_drained(const char *broker, const char *queue, Error *err);
/* Refuses a detour that no letter may take. Without a broker, it is checked for `fallback`. */
MUST_USE bool target_override_check(const Config *config, TargetOverride override,
                                    const char *fallback, Error *err);
