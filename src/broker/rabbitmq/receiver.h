/* broker/rabbitmq/receiver.h: the draining half of the driver, as broker/driver.h describes it. */
#pragma once
#include "broker/driver.h"

/* Begins the tag of every drain's consumer. */
#define DRAIN_CONSUMER_TAG "dlo-drain"

bool rabbit_receiver_open(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Receiver **out, Error *err);
bool rabbit_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err);
bool rabbit_ack(Receiver *receiver, const Batch *batch, Error *err);
bool rabbit_hold(Receiver *receiver, Error *err);
bool rabbit_receiver_inspect(Receiver *receiver, Arena *arena, QueueFacts *out, Error *err);
void rabbit_receiver_close(Receiver *receiver);
bool rabbit_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err);
