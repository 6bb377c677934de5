/* broker/activemq/publisher.h: the driver's side of a replay. broker/driver.h has the contracts. */
#pragma once
#include "broker/driver.h"

MUST_USE bool amq_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err);
MUST_USE bool amq_publish(Publisher *base, Publication *publications, size_t count, Arena *arena,
                          Error *err);
MUST_USE bool amq_is_empty(Publisher *base, const Origin *target, Fact *out, Error *err);
MUST_USE bool amq_inspect(Publisher *base, const Origin *target, Arena *arena, QueueFacts *out,
                          Error *err);
MUST_USE bool amq_reach(Publisher *base, const Origin *target, Arena *arena, TargetReach *out,
                        Error *err);
void amq_publisher_close(Publisher *base);
/* For a QueueLookup, on a connection of its own. */
Presence amq_ask_presence(const BrokerConfig *broker, const char *queue);
