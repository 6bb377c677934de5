/* broker/kafka/receiver.h: the drain's side of the driver. broker/driver.h has the contracts. */
#pragma once
#include "broker/driver.h"

bool kafka_receiver_open(const BrokerConfig *broker, const DrainConfig *drain,
                         const DrainMemory *memory, Receiver **out, Error *err);
bool kafka_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err);
bool kafka_ack(Receiver *receiver, const Batch *batch, Error *err);
bool kafka_hold(Receiver *receiver, Error *err);
bool kafka_receiver_inspect(Receiver *receiver, Arena *arena, QueueFacts *out, Error *err);
void kafka_receiver_close(Receiver *receiver);
bool kafka_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                         const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err);
