/* broker/pulsar/cluster.h: connections to the brokers of one cluster, and which of them serves a
 * topic. Names are full, and nothing here creates a topic.
 *
 * A function that fails has either been refused (see pulsar_answer_check) or lost a connection.
 * After the second the cluster is not sound, and can only be closed. */
#pragma once
#include "broker/pulsar/link.h"

typedef struct {
    Arena *arena;
    PulsarSettings settings;
    PulsarListener listener;
    /* The first is to a host of the URL. They stay open as long as the cluster. */
    PulsarLink **links;
    size_t link_count;
    size_t turn;
    /* A broker that could not be reached just now. Each of its topics would wait for it again. */
    char *unreachable;
    Error unreachable_why;
    int64_t unreachable_until_us;
} PulsarCluster;

/* Tries the URL's hosts in order. It borrows nothing from `broker`. */
MUST_USE bool pulsar_cluster_open(const BrokerConfig *broker, PulsarListener listener,
                                  PulsarCluster **out, Error *err);
void pulsar_cluster_close(PulsarCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PulsarCluster, pulsar_cluster_close)

bool pulsar_cluster_is_sound(const PulsarCluster *cluster);
/* After lying idle: whether every broker still answers. One drops a client that ignores its pings.
 */
bool pulsar_cluster_is_alive(PulsarCluster *cluster);
/* Sends every outbox. */
MUST_USE bool pulsar_cluster_flush(PulsarCluster *cluster, Error *err);
/* Shows the listener one frame, from each broker in turn, or none once the deadline has passed. */
MUST_USE bool pulsar_cluster_read(PulsarCluster *cluster, int64_t deadline_us, bool *has_read,
                                  Error *err);

/* The link to the broker that serves a partition, or a topic that has none. It does not tell
 * whether the topic exists. */
MUST_USE bool pulsar_cluster_owner(PulsarCluster *cluster, const char *topic, PulsarLink **out,
                                   Error *err);

/* The same in steps, for a caller that does not wait. */
typedef struct {
    PulsarLink *link; /* Where the request is, and in the end the owner. */
    uint64_t request_id;
    int redirects;
    bool is_done;
} PulsarSearch;
void pulsar_search_begin(PulsarCluster *cluster, const char *topic, PulsarSearch *search);
/* With the answer to its request. It may connect to another broker, and ask again. */
MUST_USE bool pulsar_search_continue(PulsarCluster *cluster, const char *topic,
                                     const PulsarCommand *answer, PulsarSearch *search, Error *err);
