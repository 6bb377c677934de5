/* broker/activemq/receiver.h: the driver's side of the drains. broker/driver.h has the contracts.
 */
#pragma once
#include "broker/driver.h"

enum {
    AMQ_DRAINS_PER_RECEIVER = 128
};

MUST_USE bool amq_receiver_open(const BrokerConfig *broker, const DrainMemory *memory,
                                Receiver **out, Error *err);
MUST_USE bool amq_subscribe(Receiver *base, Subscription *subscription, Error *err);
MUST_USE bool amq_finish(Receiver *base, Subscription *subscription, Error *err);
MUST_USE bool amq_unsubscribe(Receiver *base, Subscription *subscription, Error *err);
MUST_USE bool amq_receive(Receiver *base, BatchLimits limits, Arena *arena, Batch *out, Error *err);
MUST_USE bool amq_ack(Receiver *base, const Ticket *tickets, size_t count, Error *err);
MUST_USE bool amq_hold(Receiver *base, size_t room_bytes, Error *err);
MUST_USE bool amq_receiver_inspect(Receiver *base, Subscription *subscription, Arena *arena,
                                   QueueFacts *out, Error *err);
void amq_receiver_close(Receiver *base);
MUST_USE bool amq_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                                const DrainMemory *memory, Arena *arena, QueueFacts *out,
                                Error *err);
