/* broker/rabbitmq/receiver.h: the draining half of the driver, as broker/driver.h describes it. */
#pragma once
#include "broker/rabbitmq/delivery.h"

enum {
    RABBIT_DRAINS_PER_RECEIVER = 128
};

bool rabbit_receiver_open(const BrokerConfig *broker, const DrainMemory *memory, Receiver **out,
                          Error *err);
bool rabbit_subscribe(Receiver *receiver, Subscription *subscription, Error *err);
bool rabbit_finish(Receiver *receiver, Subscription *subscription, Error *err);
bool rabbit_unsubscribe(Receiver *receiver, Subscription *subscription, Error *err);
bool rabbit_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err);
bool rabbit_ack(Receiver *receiver, const Ticket *tickets, size_t count, Error *err);
bool rabbit_hold(Receiver *receiver, size_t room_bytes, Error *err);
bool rabbit_receiver_inspect(Receiver *receiver, Subscription *subscription, Arena *arena,
                             QueueFacts *out, Error *err);
void rabbit_receiver_close(Receiver *receiver);
