/* broker/pulsar/drain/choice.h: which topics a drain reads. */
#pragma once
#include "broker/dialects/presence.h"
#include "broker/pulsar/drain/letters.h"

/* By the name that the clients give one. Its messages are still to be tried again. */
bool pulsar_is_retry_topic(const char *name);

bool pulsar_drain_is_pattern(const DrainConfig *drain);
MUST_USE bool pulsar_drains_check(const BrokerConfig *broker, Error *err);
/* `topic` may be short, or a partition. A pattern takes in no retry topic, and none of Pulsar's
 * own. */
bool pulsar_drain_reads(const DrainConfig *drain, const char *topic);

typedef struct {
    PulsarPartition *items;
    size_t count;
} PulsarPartitions;

/* Those that the drain would read now, sorted; none when its topic is missing. A topic that several
 * of the broker's drains fit is read by the one that names it, or else by the first. */
MUST_USE bool pulsar_drain_partitions(PulsarCluster *cluster, const BrokerConfig *broker,
                                      const DrainConfig *drain, Arena *arena, PulsarPartitions *out,
                                      Error *err);
/* For bsearch among those. */
int pulsar_partition_compare(const void *a, const void *b);

/* For a QueueLookup. */
Presence pulsar_topic_presence(PulsarCluster *cluster, const char *broker, const char *topic);
