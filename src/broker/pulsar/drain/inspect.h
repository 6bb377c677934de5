/* broker/pulsar/drain/inspect.h: what doctor can learn of a drain without subscribing. */
#pragma once
#include "broker/driver.h"

MUST_USE bool pulsar_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                                   const DrainMemory *memory, Arena *arena, QueueFacts *out,
                                   Error *err);
