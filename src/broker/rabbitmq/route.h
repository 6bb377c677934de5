/* broker/rabbitmq/route.h: a way to one queue and to none of its siblings.
 * It keeps the routing key, on which the consumer and the dead-letter exchange may both depend. */
#pragma once
#include "broker/rabbitmq/link.h"

typedef struct {
    Bytes exchange; /* Empty for the default one. */
    Bytes routing_key;
    bool by_bcc;   /* The queue must be named in a BCC header, which no consumer sees. */
    bool *is_open; /* For the publisher to set, once this exchange has taken a message. */
} Route;

/* Remembers for a few seconds what it has learnt of the broker's queues. */
typedef struct Router Router;
Router *router_new(void);
void router_free(Router *router);

/* Call it before each round of finds. It ends the life of earlier routes. */
void router_refresh(Router *router);
/* Makes calls on the link. */
MUST_USE bool router_find(Router *router, Link *link, const Origin *target, Route *out, Error *err);

/* Whether a route to that target needs an exchange of dlo's own. It creates nothing. */
MUST_USE bool route_needs_exchange(Link *link, const Origin *target, bool *out, Error *err);
const char *route_exchange_name(Arena *arena, const char *queue);
