/* broker/rabbitmq/router.c: dlo's own exchanges, and the rights to them.
 * An exchange is durable, since a consumer may retry long after the replay. It is deleted with its
 * one binding: a retry to a queue that is gone is then refused, and not silently dropped. */
#include "broker/rabbitmq/router.h"

#include "base/clock.h"
#include "broker/rabbitmq/route.h"

#include <string.h>

#define MEMORY_US MINUTE_US

typedef struct {
    const char *name; /* Once it is declared and bound. */
    const char *failure;
    uint64_t round; /* In which one of those was last seen to hold. */
    bool is_open;
} OwnExchange;

typedef struct {
    QueueType type;
    Fact may_have_exchange;
    const char *remedy; /* When it may not. */
    OwnExchange exchanges[ROUTE_KIND_COUNT];
} KnownQueue;

struct Router {
    Arena *arena;
    int64_t expiry_us;
    uint64_t round;
    GTree *queues; /* A name to its KnownQueue. */
    Fact may_use_default;
    bool default_is_open;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

Router *router_new(void)
{
    Router *router = g_new0(Router, 1);
    router->queues = g_tree_new(compare_names);
    router_forget(router);
    return router;
}

void router_free(Router *router)
{
    if (!router)
        return;
    g_tree_unref(router->queues);
    arena_free(router->arena);
    g_free(router);
}

void router_forget(Router *router)
{
    g_tree_remove_all(router->queues);
    arena_free(router->arena);
    *router = (Router){.arena = arena_new(),
                       .expiry_us = clock_steady_us() + MEMORY_US,
                       .round = 1,
                       .queues = router->queues};
}

void router_refresh(Router *router)
{
    if (clock_steady_us() >= router->expiry_us)
        router_forget(router);
    router->round++;
}

static KnownQueue *known_queue(Router *router, const char *queue)
{
    KnownQueue *known = g_tree_lookup(router->queues, queue);
    if (!known) {
        known = ARENA_NEW(router->arena, KnownQueue, 1);
        g_tree_insert(router->queues, arena_strdup(router->arena, queue), known);
    }
    return known;
}

static Fact fact_of(bool holds)
{
    return holds ? FACT_YES : FACT_NO;
}

bool router_queue_type(Router *router, Link *link, const char *queue, QueueType *out, Error *err)
{
    router_refresh(router);
    KnownQueue *known = known_queue(router, queue);
    *out = known->type;
    if (known->type == QUEUE_UNASKED && !probe_queue_type(link, queue, out, err))
        return false;
    known->type = *out;
    return true;
}

static const char *permission_remedy(Arena *arena, const char *queue, const char *refusal)
{
    return arena_printf(arena,
                        "to keep the routing key, dlo's account needs configure, write and read on "
                        "%s and write on the queue %s. For every queue: rabbitmqctl "
                        "set_permissions -p VHOST USER '%s' '.*' '.*' (RabbitMQ said: %s)",
                        OWN_EXCHANGE_PATTERN, queue, OWN_EXCHANGE_PATTERN, refusal);
}

static bool learn_rights(Router *router, Link *link, const char *queue, KnownQueue *known,
                         Error *err)
{
    if (known->may_have_exchange != FACT_UNKNOWN)
        return true;
    const char *exchange = route_exchange_name(router->arena, ROUTE_OWN, queue);
    const char *refusal = NULL;
    QueueFacts facts;
    if (!probe_own_exchange(link, exchange, queue, &refusal, err))
        return false;
    if (refusal)
        known->remedy = permission_remedy(router->arena, queue, refusal);
    else if (!link_find_queue(link, bytes_of_string(queue), &facts, err))
        return false;
    else if (link->refusal.code == AMQP_RESOURCE_LOCKED)
        known->remedy = "it is exclusive to another connection, so dlo cannot bind an exchange to "
                        "it and keep the routing key: use --to with another queue";
    known->may_have_exchange = fact_of(!known->remedy);
    return true;
}

/* A message that no queue took has reached nobody, so any queue may get it. But a consumer that
 * parks a message through an exchange of its own leaves the same signs. */
static bool exchange_reach(Link *link, const char *exchange, TargetReach *out, Error *err)
{
    Fact has_alternate = FACT_UNKNOWN;
    if (!probe_alternate_exchange(link, exchange, &has_alternate, err))
        return false;
    if (has_alternate != FACT_YES)
        out->unseen_readers =
            "dlo cannot see that this exchange has an alternate exchange (that takes the right to "
            "configure it, and a policy's does not show), so its queues may have had the messages";
    return true;
}

bool router_reach(Router *router, Link *link, const Origin *target, Arena *arena, TargetReach *out,
                  Error *err)
{
    *out = (TargetReach){0};
    QueueType type;
    if (target->topic)
        return exchange_reach(link, target->queue, out, err);
    if (!link_is_queue_name(bytes_of_string(target->queue)))
        return true;
    if (!router_queue_type(router, link, target->queue, &type, err))
        return false;
    if (type == QUEUE_STREAM)
        out->unseen_readers = "it is a stream, so each of its consumers reads every message";
    if (!target_has_own_key(target))
        return true;
    KnownQueue *known = known_queue(router, target->queue);
    if (!learn_rights(router, link, target->queue, known, err))
        return false;
    if (known->remedy)
        out->no_way_back = arena_strdup(arena, known->remedy);
    return true;
}

static bool declare_exchange(Link *link, const char *name, bool passive, bool *exists, Error *err)
{
    amqp_exchange_declare_t declare = {.exchange = amqp_cstring_bytes(name),
                                       .type = amqp_cstring_bytes("fanout"),
                                       .passive = passive,
                                       .durable = true,
                                       .auto_delete = true};
    const void *answer = NULL;
    bool reached =
        link_call(link, CHANNEL_SPARE, AMQP_EXCHANGE_DECLARE_METHOD, &declare, &answer, err);
    *exists = answer != NULL;
    return reached;
}

static bool set_up_exchange(Arena *arena, Link *link, RouteKind kind, const char *queue,
                            OwnExchange *out, Error *err)
{
    const char *name = route_exchange_name(arena, kind, queue);
    const void *bound = NULL;
    bool exists = false;
    if (!declare_exchange(link, name, false, &exists, err))
        return false;
    /* One of that name is not durable, say. It stays, since consumers may still retry to it. */
    if (link->refusal.code == AMQP_PRECONDITION_FAILED) {
        name = route_spare_exchange_name(arena, kind, queue);
        if (!declare_exchange(link, name, false, &exists, err))
            return false;
    }
    amqp_queue_bind_t bind = {.queue = amqp_cstring_bytes(queue),
                              .exchange = amqp_cstring_bytes(name)};
    if (exists && !link_call(link, CHANNEL_SPARE, AMQP_QUEUE_BIND_METHOD, &bind, &bound, err))
        return false;
    if (bound) {
        *out = (OwnExchange){.name = name};
        return true;
    }
    *out =
        (OwnExchange){.failure = arena_printf(arena, "RabbitMQ refused: %s", link->refusal.text)};
    amqp_exchange_delete_t undo = {.exchange = bind.exchange, .if_unused = true};
    const void *ignored = NULL;
    return !exists ||
           link_call(link, CHANNEL_SPARE, AMQP_EXCHANGE_DELETE_METHOD, &undo, &ignored, err);
}

/* Publishing to an exchange that has gone closes the channel, and leaves all in flight in doubt.
 * So each round asks once whether it is still there. */
static bool ensure_exchange(Router *router, Link *link, RouteKind kind, const char *queue,
                            OwnExchange *exchange, Error *err)
{
    bool exists = false;
    if (exchange->round == router->round)
        return true;
    if (exchange->name && !declare_exchange(link, exchange->name, true, &exists, err))
        return false;
    if (!exists && !set_up_exchange(router->arena, link, kind, queue, exchange, err))
        return false;
    exchange->round = router->round;
    return true;
}

static bool learn_default_right(Router *router, Link *link, Error *err)
{
    bool may_publish = router->may_use_default == FACT_YES;
    if (router->may_use_default == FACT_UNKNOWN && !probe_default_exchange(link, &may_publish, err))
        return false;
    router->may_use_default = fact_of(may_publish);
    return true;
}

bool router_find(Router *router, Link *link, const Publication *publication, Route *out, Error *err)
{
    const char *queue = publication->target->queue;
    RouteKind kind = route_kind(publication->letter, publication->target);
    Bytes key = kind == ROUTE_DEFAULT ? bytes_of_string(queue) : publication->target->routing_key;
    if (kind == ROUTE_EXCHANGE) {
        *out = (Route){.exchange = bytes_of_string(queue),
                       .routing_key = key,
                       .is_open = &known_queue(router, queue)->exchanges[kind].is_open};
        return true;
    }
    /* Also the last resort, for an operator who accepted no-way-back: a retry still comes back and
     * nobody else gets a copy, but the key is lost. */
    *out = (Route){.exchange = BYTES(""),
                   .routing_key = bytes_of_string(queue),
                   .is_open = &router->default_is_open};
    if (kind == ROUTE_DEFAULT) {
        if (!learn_default_right(router, link, err))
            return false;
        if (router->may_use_default == FACT_YES)
            return true;
        kind = ROUTE_OWN;
    }

    KnownQueue *known = known_queue(router, queue);
    OwnExchange *exchange = &known->exchanges[kind];
    if (!learn_rights(router, link, queue, known, err))
        return false;
    if (known->may_have_exchange == FACT_NO) {
        if (target_has_own_key(publication->target) && !publication->way_back_waived)
            out->failure = known->remedy;
        return true;
    }
    if (!ensure_exchange(router, link, kind, queue, exchange, err))
        return false;
    if (exchange->failure)
        *out = (Route){.failure = exchange->failure};
    else
        *out = (Route){.exchange = bytes_of_string(exchange->name),
                       .routing_key = key,
                       .hidden_key = kind == ROUTE_REDIRECTED ? queue : NULL,
                       .is_open = &exchange->is_open};
    return true;
}
