/* broker/rabbitmq/management/choice.h: which of the queues that it matches a pattern passes over.
 * Pure. A drain takes messages away, so a queue that may hold live work is left alone. */
#pragma once
#include "broker/rabbitmq/management/routing.h"

/* Which queues dead-letter into which, whatever the key. */
typedef struct {
    const Topology *topology;
    QueueList *next; /* These two are for each queue of the topology. */
    bool *is_fed;
} DeathRoutes;

DeathRoutes death_routes_of(Arena *arena, const Topology *topology);
/* Why its settings rule the queue out, as a clause; or NULL. */
const char *choice_by_settings(Arena *arena, const DeathRoutes *routes, const Queue *queue);

typedef enum {
    STANCE_TAKING,   /* dlo is about to drain the queue. */
    STANCE_DRAINING, /* One of its consumers is known to be dlo's. */
    STANCE_ASKING,   /* A plan wants to know whether some replica drains it. */
} Stance;

/* What is known of a queue's consumers. Only `now` is not some seconds old. */
typedef struct {
    int64_t now;     /* Over AMQP. A stream always tells 0. */
    int64_t counted; /* By the statistics. It is needed only if `choice_needs_count`. */
    int64_t own;     /* Those that the API lists with the tag of a drain, on any replica. */
    int64_t foreign; /* And with another tag. */
    bool lists_own;  /* The account is shown dlo's consumers. */
    bool lists_all;  /* And those of every other account. */
    bool is_stream;
} Consumers;

bool choice_needs_count(const Consumers *consumers, Stance stance);
/* How many are not dlo's. To take a queue needs proof of none; to let it go, proof of one. */
int64_t choice_other_consumers(const Consumers *consumers, Stance stance);
