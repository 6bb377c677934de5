/* broker/kafka/groups.h: the consumer groups that read a topic. */
#pragma once
#include "broker/kafka/client.h"
#include "job/hazard.h"

typedef struct {
    const char *name;
    int64_t members;     /* Those that read the topic now. */
    Partitions *offsets; /* Committed; NULL when it has none in the topic. */
    bool stable;         /* It has members, and is not rebalancing. */
    bool described;      /* The broker listed its members. */
    bool is_forbidden;   /* dlo's user may not describe it. */
    bool is_other_kind;  /* A share group or a Streams group, which librdkafka cannot describe. */
    bool has_any_offset; /* For one of another kind: in any topic. */
} KafkaGroup;

/* The KafkaGroups that have a member or an offset in `partitions`, which are one topic's, sorted by
 * name. dlo's own is left out, and so is whatever its user may not describe.
 * `client` must be a consumer: with a producer, librdkafka crashes when a coordinator has moved. */
MUST_USE bool kafka_groups_of(KafkaClient *client, const Partitions *partitions, GPtrArray **out,
                              Error *err);
/* The same with Streams groups, and whether Kafka may have kept a reader back. */
MUST_USE bool kafka_groups_reach(KafkaClient *client, const Partitions *partitions, Arena *arena,
                                 TargetReach *out, Error *err);
