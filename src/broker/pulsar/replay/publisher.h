/* broker/pulsar/replay/publisher.h: the rows of the driver's table that send and look at targets.
 */
#pragma once
#include "broker/driver.h"

MUST_USE bool pulsar_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err);
void pulsar_publisher_close(Publisher *publisher);
MUST_USE bool pulsar_publish(Publisher *publisher, Publication *publications, size_t count,
                             Arena *arena, Error *err);
MUST_USE bool pulsar_inspect(Publisher *publisher, const Origin *target, Arena *arena,
                             QueueFacts *out, Error *err);
MUST_USE bool pulsar_reach(Publisher *publisher, const Origin *target, Arena *arena,
                           TargetReach *out, Error *err);
TargetLimits pulsar_limits(Publisher *publisher, const Origin *target, Arena *arena);
