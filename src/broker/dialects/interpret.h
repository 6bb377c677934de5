/* broker/dialects/interpret.h: a drained letter's origin and failure, for every kind of broker. */
#pragma once
#include "broker/dialects/dialect.h"
#include "broker/dialects/evidence.h"

/* What one drain reads its letters with. */
typedef struct {
    const char *broker; /* Its name in the config. */
    DialectSet dialects;
    const char *known_origin; /* The drain's `origin`, or NULL. */
    QueueLookup lookup;
    bool origin_is_guess; /* As in DrainConfig. */
} Interpreter;

/* What the broker itself says of a letter. */
typedef struct {
    const char *dialect;  /* For Source.dialect, when no framework says more. */
    Death *const *deaths; /* The first is the latest. */
    size_t death_count;
    /* With one death: its whole origin, where a death cannot say it all. Or NULL. */
    const Origin *origin;
    bool has_delay_queues;
    bool keeps_header_order;
    /* The queue that a route leads to, or "". It may be NULL. */
    const char *(*queue_of_route)(Arena *arena, const char *exchange, Bytes routing_key);
    /* Where a queue has several names: the one that origins have. It may be NULL. */
    const char *(*full_name)(Arena *arena, const char *queue);
} BrokerSigns;

/* For a letter with its message and source. Sets its origin and what that rests on, and adds to its
 * failure whatever can be read. Gives how often a dialect says that it failed, or 0. */
uint64_t dialects_interpret(Arena *arena, const Interpreter *interpreter, const BrokerSigns *broker,
                            Letter *letter);
/* Puts the letter's own failure at the head of its deaths. */
void dialects_add_death(Arena *arena, Letter *letter, uint64_t count);
