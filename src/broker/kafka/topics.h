/* broker/kafka/topics.h: which topics a drain reads, and what a broker tells of a topic. */
#pragma once
#include "broker/dialects/presence.h"
#include "broker/kafka/client.h"

/* By the names that Spring and SmallRye give them. Their records are still to be tried again. */
bool kafka_is_retry_topic(const char *name);

/* A pattern has a `*`, or is a regular expression that begins with `^`. */
bool kafka_drain_is_pattern(const DrainConfig *drain);
MUST_USE bool kafka_drain_check(const DrainConfig *drain, Error *err);
/* A pattern takes in no retry topic, and none of Kafka's own. */
bool kafka_drain_reads(const DrainConfig *drain, const char *topic);
/* Every partition that the drain would read now, sorted. */
MUST_USE bool kafka_drain_partitions(KafkaClient *client, const DrainConfig *drain,
                                     Partitions **out, Error *err);

/* The broker that leads a partition of the one topic in `metadata`, which may be NULL; or -1. */
int32_t kafka_leader_in(Metadata *metadata, int32_t partition);
/* Both fail with ERROR_NOT_FOUND or ERROR_FORBIDDEN when the fault is the topic's alone. */
MUST_USE bool kafka_topic_metadata(KafkaClient *client, const char *topic, Metadata **out,
                                   Error *err);
MUST_USE bool kafka_topic_partitions(KafkaClient *client, const char *topic, Partitions **out,
                                     Error *err);
/* For a QueueLookup. */
Presence kafka_topic_presence(KafkaClient *client, const char *broker, const char *topic);
/* Those of the partitions' topics that the broker says are compacted. */
TextList kafka_compacted_topics(KafkaClient *client, const Partitions *partitions, Arena *arena);

/* A copy of `partitions` with the offsets of one end: RD_KAFKA_OFFSET_BEGINNING or _END. */
MUST_USE bool kafka_ends(KafkaClient *client, const Partitions *partitions, int64_t which,
                         Partitions **out, Error *err);
/* How many offsets lie after those in `reached`; a partition that has none there counts whole. */
int64_t kafka_lag(const Partitions *firsts, const Partitions *ends, const Partitions *reached);
