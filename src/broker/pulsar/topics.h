/* broker/pulsar/topics.h: which topics there are, and their partitions. It creates none. */
#pragma once
#include "broker/pulsar/cluster.h"

enum {
    PULSAR_PARTITIONS_MAX = 10000
};

/* The persistent topics of "tenant/namespace", each partition under its own name. */
MUST_USE bool pulsar_list_topics(PulsarCluster *cluster, const char *namespace_name, Arena *arena,
                                 TextList *out, Error *err);
/* 0 for a topic without partitions, and for one partition. ERROR_NOT_FOUND for a missing topic,
 * which a producer would create. The name is full, and has no fault. */
MUST_USE bool pulsar_count_partitions(PulsarCluster *cluster, const char *topic, int *out,
                                      Error *err);

/* The same in steps: this puts a request on the cluster's first link, and gives its id. */
uint64_t pulsar_partitions_ask(PulsarCluster *cluster, const char *topic);
MUST_USE bool pulsar_partitions_read(const PulsarCommand *answer, const char *topic, int *out,
                                     Error *err);
