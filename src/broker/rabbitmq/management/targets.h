/* broker/rabbitmq/management/targets.h: what the management API says of a publisher's targets.
 * While it is down, what it said last holds. Replays do not wait for it. */
#pragma once
#include "broker/driver.h"
#include "broker/rabbitmq/settings.h"

typedef struct Targets Targets;

/* Both must outlive it. */
MUST_USE bool targets_new(const BrokerConfig *broker, const RabbitSettings *settings, Targets **out,
                          Error *err);
void targets_free(Targets *targets);

/* The last two are as broker/driver.h describes them. */
bool targets_is_drained(Targets *targets, const Origin *target);
TargetLimits targets_read_limits(Targets *targets, const Origin *target, Arena *arena);
const char *targets_dead_end(Targets *targets, const Letter *letter, const Origin *target);
