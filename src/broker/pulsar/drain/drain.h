/* broker/pulsar/drain/drain.h: one drain, with a consumer for each partition of its topics. */
#pragma once
#include "broker/driver.h"
#include "broker/pulsar/drain/consumer.h"

typedef struct {
    Subscription *subscription;
    PulsarConsumers *all;
    GPtrArray *consumers; /* Sorted by partition. */
    int64_t review_us;    /* When the next is due; 0 before the first. */
    Error refusal;        /* Of the last review; its code is 0 if there was none. */
    bool has_told_of_waiting;
} PulsarDrain;

PulsarDrain *pulsar_drain_new(PulsarConsumers *all, Subscription *subscription);
void pulsar_drain_free(PulsarDrain *drain);

/* When it is due, follows topics and partitions as they come and go. It asks on `questions`, and
 * fails when that has lost a connection. */
MUST_USE bool pulsar_drain_review(PulsarDrain *drain, PulsarCluster *questions,
                                  const BrokerConfig *broker, size_t drain_count, Error *err);
/* Lets consumers read that have just subscribed, unless `management`, which may be NULL, says that
 * the subscription is another store's. It waits for the answers. */
void pulsar_drain_check_owners(PulsarDrain *drain, const char *management);
/* As pulsar_consumer_tend, and makes the subscription live once each consumer has had its try. */
void pulsar_drain_tend(PulsarDrain *drain);
QueueFacts pulsar_drain_facts(PulsarDrain *drain, const char *broker, Arena *arena);

/* Adds what the drain's name alone gives reason for. */
void pulsar_warn_of_name(const DrainConfig *drain, Arena *arena, QueueFacts *facts);
