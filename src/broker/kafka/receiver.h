/* broker/kafka/receiver.h: the drains' side of the driver. broker/driver.h has the contracts. */
#pragma once
#include "broker/driver.h"

enum {
    /* A member of a group has several threads, and any member that joins makes all rebalance. */
    KAFKA_DRAINS_PER_RECEIVER = 2000
};

bool kafka_receiver_open(const BrokerConfig *broker, const DrainMemory *memory, Receiver **out,
                         Error *err);
bool kafka_subscribe(Receiver *receiver, Subscription *subscription, Error *err);
bool kafka_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err);
bool kafka_ack(Receiver *receiver, const Ticket *tickets, size_t count, Error *err);
bool kafka_hold(Receiver *receiver, size_t room_bytes, Error *err);
bool kafka_receiver_inspect(Receiver *receiver, Subscription *subscription, Arena *arena,
                            QueueFacts *out, Error *err);
void kafka_receiver_close(Receiver *receiver);
bool kafka_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                         const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err);
