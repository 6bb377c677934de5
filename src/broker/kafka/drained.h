/* broker/kafka/drained.h: the drains of one member of the group, and each one's topics and lag. It
 * asks Kafka about all of them together. */
#pragma once
#include "broker/driver.h"
#include "broker/kafka/gaps.h"

typedef struct {
    Subscription *subscription;
    /* As of the last review. Where drains overlap, a topic is only one's. */
    Partitions *partitions;
    bool lacks_leader; /* One of those does. */
    Error refusal;     /* Of its topic to dlo's user; otherwise its code is 0. */
    int64_t ask_us;    /* When Kafka may next be asked why it does not list the topic. */
    int64_t backlog;   /* As last measured, or -1. */
    bool has_told_of_waiting;
    bool has_new_topics; /* Since it was last inspected. */
} KafkaDrain;

typedef struct {
    GPtrArray *drains;
    /* Every topic that a drain has ever had: a record may still come from one that is gone. */
    GHashTable *by_topic;
    Partitions *all; /* Of all drains, sorted. */
} KafkaDrained;

KafkaDrained kafka_drained_new(void);
void kafka_drained_clear(KafkaDrained *drained);
KafkaDrain *kafka_drained_add(KafkaDrained *drained, Subscription *subscription);
/* NULL for a topic that it has never had. */
KafkaDrain *kafka_drain_of(const KafkaDrained *drained, const char *topic);

/* Follows topics as they come and go. */
MUST_USE bool kafka_drained_review(KafkaDrained *drained, KafkaClient *client, Error *err);
/* Sets each backlog. False when Kafka would not tell, which leaves them unknown. */
bool kafka_drained_measure(KafkaDrained *drained, KafkaClient *client, KafkaGaps *gaps);
