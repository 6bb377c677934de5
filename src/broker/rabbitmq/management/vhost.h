/* broker/rabbitmq/management/vhost.h: one look at a vhost, through the management API and an AMQP
 * link. It belongs to one thread at a time. */
#pragma once
#include "broker/rabbitmq/amqp/link.h"
#include "broker/rabbitmq/management/choice.h"
#include "broker/rabbitmq/management/client.h"

typedef struct {
    Arena *arena;
    Management *management;
    Link *link;
    Topology topology;
    DeathRoutes routes;
    Consumers *consumers; /* For each queue of the topology, once any was judged. */
    bool lists_own;
    bool lists_all;
} Vhost;

/* `management` must outlive it. */
MUST_USE bool vhost_read(Management *management, const RabbitSettings *settings, Vhost **out,
                         Error *err);
void vhost_free(Vhost *vhost);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vhost, vhost_free)

/* For a queue that a pattern matches. `*passed_over` says why it is not for dlo, or is NULL. After
 * an error no other queue can be judged. */
MUST_USE bool vhost_judge(Vhost *vhost, const Queue *queue, Stance stance, const char **passed_over,
                          Error *err);
