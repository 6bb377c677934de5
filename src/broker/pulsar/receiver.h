/* broker/pulsar/receiver.h: the driver's functions for drains, as broker/driver.h describes them.
 */
#pragma once
#include "broker/driver.h"

enum {
    PULSAR_DRAINS_PER_RECEIVER = 200
};

MUST_USE bool pulsar_receiver_open(const BrokerConfig *broker, const DrainMemory *memory,
                                   Receiver **out, Error *err);
MUST_USE bool pulsar_subscribe(Receiver *receiver, Subscription *subscription, Error *err);
MUST_USE bool pulsar_finish(Receiver *receiver, Subscription *subscription, Error *err);
MUST_USE bool pulsar_unsubscribe(Receiver *receiver, Subscription *subscription, Error *err);
MUST_USE bool pulsar_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out,
                             Error *err);
MUST_USE bool pulsar_ack(Receiver *receiver, const Ticket *tickets, size_t count, Error *err);
MUST_USE bool pulsar_hold(Receiver *receiver, size_t room_bytes, Error *err);
MUST_USE bool pulsar_receiver_inspect(Receiver *receiver, Subscription *subscription, Arena *arena,
                                      QueueFacts *out, Error *err);
void pulsar_receiver_close(Receiver *receiver);
