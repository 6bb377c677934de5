/* broker/activemq/receiver.h: the driver's side of a drain. broker/driver.h has the contracts. */
#pragma once
#include "broker/driver.h"

MUST_USE bool amq_receiver_open(const BrokerConfig *broker, const DrainConfig *drain,
                                const DrainMemory *memory, Receiver **out, Error *err);
MUST_USE bool amq_receive(Receiver *base, BatchLimits limits, Arena *arena, Batch *out, Error *err);
MUST_USE bool amq_ack(Receiver *base, const Batch *batch, Error *err);
MUST_USE bool amq_hold(Receiver *base, Error *err);
MUST_USE bool amq_receiver_inspect(Receiver *base, Arena *arena, QueueFacts *out, Error *err);
void amq_receiver_close(Receiver *base);
MUST_USE bool amq_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                                const DrainMemory *memory, Arena *arena, QueueFacts *out,
                                Error *err);
