/* broker/kafka/publisher.h: the replay's side of the driver. broker/driver.h has the contracts. */
#pragma once
#include "broker/driver.h"

bool kafka_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err);
bool kafka_publish(Publisher *publisher, Publication *publications, size_t count, Arena *arena,
                   Error *err);
bool kafka_inspect(Publisher *publisher, const Origin *target, Arena *arena, QueueFacts *out,
                   Error *err);
MUST_USE bool kafka_reach(Publisher *publisher, const Origin *target, Arena *arena,
                          TargetReach *out, Error *err);
void kafka_publisher_close(Publisher *publisher);
MUST_USE bool kafka_publisher_follow_pointer(Publisher *publisher, Arena *arena, Letter *letter,
                                             Error *err);
