/* broker/rabbitmq/route.c: the three routes, from the best to the last resort.
 * 1. The default exchange, with the original key and the queue in BCC.
 * 2. When the key itself names a queue, which would get a copy: a fanout exchange of dlo's own.
 * 3. When dlo may not declare that: the default exchange, with the queue's name as the key. */
#include "broker/rabbitmq/route.h"

#include "base/clock.h"
#include "base/digest.h"
#include "broker/rabbitmq/table.h"

#include <string.h>

#define EXCHANGE_PREFIX "dlo.replay."
#define MEMORY_US (10 * SECOND_US)
/* Asking for a queue that is not there costs two round trips and a line in the broker's log, so
 * keys that hold an id soon take the second route. */
#define KEYS_ASKED_MAX 32

typedef struct {
    const char *name; /* NULL when it cannot be had. */
    bool is_open;
} OwnExchange;

struct Router {
    Arena *arena;
    int64_t expiry_us;
    GTree *key_is_free; /* Bytes to bool: no queue has that name. */
    GTree *exchanges;   /* Bytes of a queue's name to OwnExchange, for one round. */
    bool default_is_open;
};

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(*(const Bytes *)a, *(const Bytes *)b);
}

Router *router_new(void)
{
    Router *router = g_new0(Router, 1);
    router->key_is_free = g_tree_new(compare_names);
    router->exchanges = g_tree_new(compare_names);
    return router;
}

void router_free(Router *router)
{
    if (!router)
        return;
    g_tree_unref(router->key_is_free);
    g_tree_unref(router->exchanges);
    arena_free(router->arena);
    g_free(router);
}

void router_refresh(Router *router)
{
    /* An exchange goes with its queue, and publishing to one that is gone closes the channel. */
    g_tree_remove_all(router->exchanges);
    if (clock_steady_us() < router->expiry_us)
        return;
    g_tree_remove_all(router->key_is_free);
    arena_free(router->arena);
    router->arena = arena_new();
    router->expiry_us = clock_steady_us() + MEMORY_US;
}

static void *remember(Router *router, GTree *tree, Bytes name, size_t size)
{
    Bytes *key = ARENA_NEW(router->arena, Bytes, 1);
    *key = bytes_copy(router->arena, name);
    void *value = arena_alloc(router->arena, 1, size);
    g_tree_insert(tree, key, value);
    return value;
}

static bool ask_if_free(Link *link, Bytes key, bool *is_free, Error *err)
{
    QueueFacts namesake;
    if (!link_find_queue(link, key, &namesake, err))
        return false;
    *is_free = namesake.exists == FACT_NO;
    return true;
}

const char *route_exchange_name(Arena *arena, const char *queue)
{
    const char *name = arena_printf(arena, EXCHANGE_PREFIX "%s", queue);
    if (strlen(name) <= SHORT_STRING_MAX)
        return name;
    Digest digest = DIGEST_OF(bytes_of_string(queue));
    return arena_printf(arena, EXCHANGE_PREFIX "%s",
                        bytes_to_hex(arena, bytes_of(digest.bytes, sizeof digest.bytes)));
}

static bool declare_exchange(Link *link, Bytes queue, const char *name, bool *declared, Error *err)
{
    amqp_exchange_declare_t declare = {.exchange = amqp_cstring_bytes(name),
                                       .type = amqp_cstring_bytes("fanout"),
                                       .auto_delete = true};
    amqp_queue_bind_t bind = {.queue = to_amqp(queue), .exchange = declare.exchange};
    amqp_exchange_delete_t undo = {.exchange = declare.exchange, .if_unused = true};
    QueueFacts facts;
    const void *answer = NULL;
    *declared = false;
    if (!link_find_queue(link, queue, &facts, err))
        return false;
    if (facts.exists == FACT_NO)
        return true;
    if (!link_call(link, CHANNEL_SPARE, AMQP_EXCHANGE_DECLARE_METHOD, &declare, &answer, err))
        return false;
    if (!answer)
        return true;
    if (!link_call(link, CHANNEL_SPARE, AMQP_QUEUE_BIND_METHOD, &bind, &answer, err))
        return false;
    *declared = answer != NULL;
    return *declared ||
           link_call(link, CHANNEL_SPARE, AMQP_EXCHANGE_DELETE_METHOD, &undo, &answer, err);
}

/* Leaves the route as it is when the exchange cannot be had. */
static bool try_own_exchange(Router *router, Link *link, const Origin *target, Route *route,
                             Error *err)
{
    Bytes queue = bytes_of_string(target->queue);
    OwnExchange *exchange = g_tree_lookup(router->exchanges, &queue);
    if (!exchange) {
        const char *name = route_exchange_name(router->arena, target->queue);
        bool declared = false;
        if (!declare_exchange(link, queue, name, &declared, err))
            return false;
        exchange = remember(router, router->exchanges, queue, sizeof *exchange);
        exchange->name = declared ? name : NULL;
    }
    if (exchange->name)
        *route = (Route){bytes_of_string(exchange->name), target->routing_key, false,
                         &exchange->is_open};
    return true;
}

/* An empty key is one to keep only when it came through an exchange; else nobody told it. */
static bool has_key_to_keep(const Origin *target)
{
    Bytes key = target->routing_key;
    return key.len <= SHORT_STRING_MAX && !bytes_is(key, target->queue) &&
           (key.len > 0 || *target->exchange);
}

bool router_find(Router *router, Link *link, const Origin *target, Route *out, Error *err)
{
    Bytes key = target->routing_key;
    *out = (Route){BYTES(""), bytes_of_string(target->queue), false, &router->default_is_open};
    if (!has_key_to_keep(target))
        return true;

    bool *is_free = g_tree_lookup(router->key_is_free, &key);
    if (!is_free && g_tree_nnodes(router->key_is_free) >= KEYS_ASKED_MAX) {
        if (!try_own_exchange(router, link, target, out, err))
            return false;
        if (out->exchange.len > 0)
            return true;
    }
    if (!is_free) {
        is_free = remember(router, router->key_is_free, key, sizeof *is_free);
        if (!ask_if_free(link, key, is_free, err))
            return false;
    }
    if (!*is_free)
        return try_own_exchange(router, link, target, out, err);
    out->routing_key = key;
    out->by_bcc = true;
    return true;
}

bool route_needs_exchange(Link *link, const Origin *target, bool *out, Error *err)
{
    bool is_free = true;
    if (has_key_to_keep(target) && !ask_if_free(link, target->routing_key, &is_free, err))
        return false;
    *out = !is_free;
    return true;
}
