/* broker/rabbitmq/drain/inspect.h: the driver's `inspect_drain`. */
#pragma once
#include "broker/driver.h"

bool rabbit_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err);
