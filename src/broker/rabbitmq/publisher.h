/* broker/rabbitmq/publisher.h: the publishing half of the driver in broker/driver.h. */
#pragma once
#include "broker/driver.h"

bool rabbit_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err);
bool rabbit_publish(Publisher *publisher, Publication *publications, size_t count, Arena *arena,
                    Error *err);
bool rabbit_inspect(Publisher *publisher, const Origin *target, Arena *arena, QueueFacts *out,
                    Error *err);
bool rabbit_reach(Publisher *publisher, const Origin *target, Arena *arena, TargetReach *out,
                  Error *err);
TargetLimits rabbit_limits(Publisher *publisher, const Origin *target, Arena *arena);
const char *rabbit_dead_end(Publisher *publisher, const Letter *letter, const Origin *target);
void rabbit_publisher_close(Publisher *publisher);
