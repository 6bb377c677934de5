/* broker/kafka/groups.h: the consumer groups that read a topic. */
#pragma once
#include "broker/kafka/client.h"

typedef struct {
    const char *name;
    int64_t members;     /* Those that read the topic now. */
    Partitions *offsets; /* Committed; NULL when it has none in the topic. */
    bool stable;         /* It has members, and is not rebalancing. */
    bool described;      /* The broker listed its members. */
} KafkaGroup;

/* The KafkaGroups that have a member or an offset in `partitions`, which are one topic's, sorted by
 * name. Kafka leaves out groups that dlo's user may not describe.
 * `client` must be a consumer: with a producer, librdkafka crashes when a coordinator has moved. */
MUST_USE bool kafka_groups_of(KafkaClient *client, const Partitions *partitions, GPtrArray **out,
                              Error *err);
