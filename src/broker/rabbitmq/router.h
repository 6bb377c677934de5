/* broker/rabbitmq/router.h: makes routes usable on one link, and remembers what it has learnt. */
#pragma once
#include "broker/rabbitmq/probes.h"

typedef struct {
    const char *failure; /* Why there is no route; or NULL, and the rest is set. */
    Bytes exchange;      /* Empty for the default one. */
    Bytes routing_key;
    const char *hidden_key; /* For a BCC header, which no consumer sees. Or NULL. */
    bool *is_open;          /* For the publisher to set, once this exchange has taken a message. */
} Route;

typedef struct Router Router;
Router *router_new(void);
void router_free(Router *router);

/* Call it before each round of finds. Routes live until the next call other than a find. */
void router_refresh(Router *router);
/* For a new link, and after a sign that the broker's queues or exchanges have changed. */
void router_forget(Router *router);

/* These make calls on the link. This one declares and binds dlo's exchange where it must. */
MUST_USE bool router_find(Router *router, Link *link, const Publication *publication, Route *out,
                          Error *err);
/* As broker/driver.h describes `reach`. */
MUST_USE bool router_reach(Router *router, Link *link, const Origin *target, Arena *arena,
                           TargetReach *out, Error *err);
MUST_USE bool router_queue_type(Router *router, Link *link, const char *queue, QueueType *out,
                                Error *err);
