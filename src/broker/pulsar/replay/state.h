/* broker/pulsar/replay/state.h: a publisher's connections and producers. Only for files in this
 * folder. */
#pragma once
#include "broker/pulsar/admin.h"
#include "broker/pulsar/replay/versions.h"

typedef struct {
    PulsarLink *link;
    uint64_t id;
    char *name;
    uint64_t next_sequence_id;
    bool is_closed; /* By the broker, as when the topic moves. */
} PulsarProducer;

typedef struct PulsarWave PulsarWave;

typedef struct {
    Publisher base;
    const BrokerConfig *broker;
    Arena *arena;
    PulsarSettings settings;
    PulsarAdmin *admin; /* NULL without `management`. */
    PulsarCluster *cluster;
    GHashTable *producers; /* Of the cluster's links, by kind and partition. */
    GHashTable *schemas;   /* By topic. */
    TextList awaited;      /* The subscriptions that failed on what it has sent. */
    PulsarWave *wave;      /* While receipts are due. */
    uint64_t turn;
} PulsarPublisher;

/* Begins each call: connects again if a broker has dropped it, and learns which producers were
 * closed meanwhile. */
MUST_USE bool pulsar_publisher_wake(PulsarPublisher *self, Error *err);
/* As pulsar_count_partitions, for any name. */
MUST_USE bool pulsar_publisher_partitions(PulsarPublisher *self, const char *topic, int *out,
                                          Error *err);
/* The broker would answer the same again, and the connection is still good. */
bool pulsar_publisher_is_refused(const PulsarPublisher *self, const Error *err);

typedef struct {
    const char *partition;
    PulsarWireSchema *schema; /* NULL for messages without a version. */
    bool is_encrypted;
} PulsarProducerKind;
/* Opens it unless it is open. `*is_full` says that the topic's backlog quota refused it. */
MUST_USE bool pulsar_publisher_producer(PulsarPublisher *self, PulsarProducerKind kind,
                                        PulsarProducer **out, bool *is_full, Error *err);
