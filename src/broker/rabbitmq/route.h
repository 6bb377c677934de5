/* broker/rabbitmq/route.h: the way to one queue and to none of its siblings. Pure.
 * A consumer may publish again to the exchange and key that it was given, and a dead-letter
 * exchange may route on that key. So the key stays, and the exchange must lead to that queue. */
#pragma once
#include "job/hazard.h"

/* Matches the name of every exchange of dlo's own, as RabbitMQ's permissions spell it. */
#define OWN_EXCHANGE_PATTERN "^dlo\\.replay\\."

typedef enum {
    /* The default exchange. The letter's key is the queue's name, or is not known. */
    ROUTE_DEFAULT,
    /* A fanout exchange of dlo's own, bound to the queue alone, with the letter's key. */
    ROUTE_OWN,
    /* The same to a queue that the key was not meant for. Its dead-letter exchange may route on
     * either the key or the queue's name, so the name goes along as a second, hidden key. */
    ROUTE_REDIRECTED,
    /* The exchange that found no queue for the message, with the key that it had. */
    ROUTE_EXCHANGE,
    ROUTE_KIND_COUNT,
} RouteKind;

RouteKind route_kind(const Letter *letter, const Origin *target);
/* For ROUTE_OWN and ROUTE_REDIRECTED. It holds the queue's name, where that fits. */
const char *route_exchange_name(Arena *arena, RouteKind kind, const char *queue);
/* Another name, for when an exchange that dlo cannot use has the first. */
const char *route_spare_exchange_name(Arena *arena, RouteKind kind, const char *queue);
/* The queue that an exchange of dlo's own leads to, or "" when its name does not tell. */
const char *route_queue_of_exchange(const char *exchange);
