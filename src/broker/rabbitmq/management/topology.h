/* broker/rabbitmq/management/topology.h: the queues, exchanges and bindings of a vhost, with the
 * settings that are in force. Pure. */
#pragma once
#include "job/capacity.h"
#include "json/answer.h"

typedef enum {
    KIND_CLASSIC,
    KIND_QUORUM,
    KIND_STREAM,
} QueueKind;

typedef struct {
    const char *name;
    QueueKind kind;
    bool is_temporary; /* Exclusive, or deleted when its last consumer leaves. */
    TargetLimits limits;
    int64_t delivery_limit;           /* Or NO_LIMIT. */
    const char *dead_letter_exchange; /* NULL when it has none; "" is the default exchange. */
    const char *dead_letter_key;      /* NULL when a message keeps its own. */
} Queue;

typedef struct {
    const char *key;
    const char *destination;
    bool leads_to_exchange;
} Binding;

typedef struct {
    const char *name;
    const char *type;
    const char *alternate; /* Or NULL. */
    Binding *bindings;
    size_t binding_count;
} Exchange;

/* Both are sorted by name. */
typedef struct {
    Queue *queues;
    size_t queue_count;
    Exchange *exchanges;
    size_t exchange_count;
} Topology;

/* The members that are read of each list. */
#define QUEUE_COLUMNS "name,type,exclusive,auto_delete,arguments,policy,effective_policy_definition"
#define EXCHANGE_COLUMNS "name,type,arguments,policy"
#define BINDING_COLUMNS "source,destination,destination_type,routing_key"
#define POLICY_COLUMNS "name,pattern,apply-to,priority,definition"

typedef struct {
    JsonList queues;
    JsonList exchanges;
    JsonList bindings;
    JsonList policies;
    JsonList operator_policies;
    bool is_version_4; /* Or later. */
} Listings;

/* RabbitMQ 4 tells what its policies make of each queue. 3.10 does so only in its statistics,
 * which are seconds late, so there the policies themselves are needed. */
bool topology_needs_policies(JsonList queues);
/* It points into `arena` only. */
Topology topology_read(Arena *arena, const Listings *listings);
/* Each gives NULL when there is none of that name. */
const Queue *topology_queue(const Topology *topology, const char *name);
const Exchange *topology_exchange(const Topology *topology, const char *name);
