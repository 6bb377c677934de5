/* broker/rabbitmq/management/topology.c: a queue's arguments, its policy and its operator policy,
 * weighed against each other as RabbitMQ does. */
#include "broker/rabbitmq/management/topology.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_DELIVERY_LIMIT = 20, /* Since RabbitMQ 4.0. */
};

/* Objects, each of which may be empty. */
typedef struct {
    JsonValue arguments;
    JsonValue policy;
    JsonValue operator_policy;
} Sources;

typedef struct {
    Arena *arena;
    const Listings *listings;
    GRegex **operator_patterns; /* For each operator policy; NULL for one that does not compile. */
} Reading;

static const struct {
    const char *type;
    const char *apply_to;
} kinds[] = {
    [KIND_CLASSIC] = {"classic", "classic_queues"},
    [KIND_QUORUM] = {"quorum", "quorum_queues"},
    [KIND_STREAM] = {"stream", "streams"},
};

static JsonValue argument_of(const Sources *sources, const char *name)
{
    g_autofree char *spelt = g_strconcat("x-", name, NULL);
    return answer_member(sources->arguments, spelt);
}

static JsonValue either(JsonValue first, JsonValue second)
{
    return first.len > 0 ? first : second;
}

static JsonValue policy_of(const Sources *sources, const char *name)
{
    return either(answer_member(sources->operator_policy, name),
                  answer_member(sources->policy, name));
}

static JsonValue argument_or_policy(const Sources *sources, const char *name)
{
    return either(argument_of(sources, name), policy_of(sources, name));
}

/* The lowest wins. A negative number sets no limit. */
static int64_t lowest_limit(const Sources *sources, const char *name)
{
    const JsonValue values[] = {argument_of(sources, name), answer_member(sources->policy, name),
                                answer_member(sources->operator_policy, name)};
    int64_t lowest = NO_LIMIT;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        int64_t limit = answer_number(values[i], NO_LIMIT);
        if (limit >= 0 && (lowest == NO_LIMIT || limit < lowest))
            lowest = limit;
    }
    return lowest;
}

/* A quorum queue prefers the policy's mode, and takes reject-publish-dlx for drop-head. */
static Overflow read_overflow(const Sources *sources, QueueKind kind)
{
    JsonValue mode = kind == KIND_QUORUM
                         ? either(policy_of(sources, "overflow"), argument_of(sources, "overflow"))
                         : argument_or_policy(sources, "overflow");
    if (answer_is_text(mode, "reject-publish"))
        return OVERFLOW_REFUSES;
    return kind == KIND_CLASSIC && answer_is_text(mode, "reject-publish-dlx")
               ? OVERFLOW_DEAD_LETTERS
               : OVERFLOW_DROPS_OLDEST;
}

/* -1 turns the limit off since RabbitMQ 4.0. Before, it dropped a message at its first return. */
static int64_t read_delivery_limit(const Sources *sources, bool is_version_4)
{
    static const char name[] = "delivery-limit";
    bool has_negative = answer_number(argument_of(sources, name), 0) < 0 ||
                        answer_number(policy_of(sources, name), 0) < 0;
    int64_t lowest = lowest_limit(sources, name);
    if (!is_version_4)
        return has_negative ? 0 : lowest;
    return lowest == NO_LIMIT && !has_negative ? DEFAULT_DELIVERY_LIMIT : lowest;
}

static JsonValue named_policy(const Reading *reading, JsonValue owner)
{
    const char *name = answer_text(reading->arena, answer_member(owner, "policy"));
    JsonList policies = reading->listings->policies;
    for (size_t i = 0; name && i < policies.count; i++)
        if (answer_is_text(answer_member(policies.items[i], "name"), name))
            return answer_member(policies.items[i], "definition");
    return BYTES("");
}

static bool applies_to(JsonValue policy, QueueKind kind)
{
    JsonValue scope = answer_member(policy, "apply-to");
    return answer_is_text(scope, "all") || answer_is_text(scope, "queues") ||
           answer_is_text(scope, kinds[kind].apply_to);
}

/* Of those that match, only the one with the highest priority applies. */
static JsonValue operator_policy_for(const Reading *reading, const Queue *queue)
{
    JsonList policies = reading->listings->operator_policies;
    JsonValue best = BYTES("");
    for (size_t i = 0; i < policies.count; i++) {
        JsonValue policy = policies.items[i];
        if (reading->operator_patterns[i] && applies_to(policy, queue->kind) &&
            g_regex_match(reading->operator_patterns[i], queue->name, 0, NULL) &&
            (best.len == 0 || answer_number(answer_member(policy, "priority"), 0) >
                                  answer_number(answer_member(best, "priority"), 0)))
            best = policy;
    }
    return answer_member(best, "definition");
}

static void read_settings(const Reading *reading, JsonValue listed, Queue *queue)
{
    Sources sources = {.arguments = answer_member(listed, "arguments"),
                       .policy = answer_member(listed, "effective_policy_definition")};
    if (sources.policy.len == 0) {
        sources.policy = named_policy(reading, listed);
        sources.operator_policy = operator_policy_for(reading, queue);
    }
    int64_t ttl_ms = lowest_limit(&sources, "message-ttl");
    queue->limits = (TargetLimits){
        .length = lowest_limit(&sources, "max-length"),
        .bytes = lowest_limit(&sources, "max-length-bytes"),
        .ttl_us = ttl_ms == NO_LIMIT ? NO_LIMIT : MIN(ttl_ms, INT64_MAX / 1000) * MILLISECOND_US,
        .overflow = read_overflow(&sources, queue->kind)};
    if (queue->kind == KIND_QUORUM)
        queue->delivery_limit = read_delivery_limit(&sources, reading->listings->is_version_4);
    queue->dead_letter_exchange =
        answer_text(reading->arena, argument_or_policy(&sources, "dead-letter-exchange"));
    queue->dead_letter_key =
        answer_text(reading->arena, argument_or_policy(&sources, "dead-letter-routing-key"));
}

static Queue read_queue(const Reading *reading, const char *name, JsonValue listed)
{
    Queue queue = {.name = name,
                   .is_temporary = bytes_is(answer_member(listed, "exclusive"), "true") ||
                                   bytes_is(answer_member(listed, "auto_delete"), "true"),
                   .limits = NO_LIMITS,
                   .delivery_limit = NO_LIMIT};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        if (answer_is_text(answer_member(listed, "type"), kinds[kind].type))
            queue.kind = (QueueKind)kind;
    /* A stream is never full, and nothing dies in it. */
    if (queue.kind != KIND_STREAM)
        read_settings(reading, listed, &queue);
    return queue;
}

static Exchange read_exchange(const Reading *reading, const char *name, JsonValue listed)
{
    static const char setting[] = "alternate-exchange";
    const char *type = answer_text(reading->arena, answer_member(listed, "type"));
    JsonValue alternate = either(answer_member(answer_member(listed, "arguments"), setting),
                                 answer_member(named_policy(reading, listed), setting));
    return (Exchange){name, type ? type : "", .alternate = answer_text(reading->arena, alternate)};
}

/* For anything whose first member is its name. */
static void *find_named(const void *items, size_t count, size_t size, const char *name)
{
    return count > 0 ? bsearch(&name, items, count, size, string_order) : NULL;
}

typedef struct {
    const char *name;
    JsonValue listed;
} Named;

/* Sorted, and each name once. */
static size_t sort_by_name(Arena *arena, JsonList list, Named **out)
{
    Named *named = *out = ARENA_NEW(arena, Named, list.count);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        const char *name = answer_text(arena, answer_member(list.items[i], "name"));
        if (name)
            named[count++] = (Named){name, list.items[i]};
    }
    qsort(named, count, sizeof *named, string_order);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || !g_str_equal(named[i].name, named[distinct - 1].name))
            named[distinct++] = named[i];
    return distinct;
}

static void add_binding(Arena *arena, Topology *topology, JsonValue listed)
{
    const char *name = answer_text(arena, answer_member(listed, "source"));
    Exchange *source = name && *name ? (Exchange *)topology_exchange(topology, name) : NULL;
    if (!source)
        return;
    Binding binding = {answer_text(arena, answer_member(listed, "routing_key")),
                       answer_text(arena, answer_member(listed, "destination")),
                       answer_is_text(answer_member(listed, "destination_type"), "exchange")};
    if (binding.key && binding.destination)
        ARENA_APPEND(arena, source->bindings, source->binding_count, binding);
}

static void read_queues(Reading *reading, Topology *topology)
{
    Arena *arena = reading->arena;
    JsonList policies = reading->listings->operator_policies;
    reading->operator_patterns = ARENA_NEW(arena, GRegex *, policies.count);
    for (size_t i = 0; i < policies.count; i++) {
        const char *pattern = answer_text(arena, answer_member(policies.items[i], "pattern"));
        reading->operator_patterns[i] = pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
    }
    Named *named = NULL;
    topology->queue_count = sort_by_name(arena, reading->listings->queues, &named);
    topology->queues = ARENA_NEW(arena, Queue, topology->queue_count);
    for (size_t i = 0; i < topology->queue_count; i++)
        topology->queues[i] = read_queue(reading, named[i].name, named[i].listed);
    for (size_t i = 0; i < policies.count; i++)
        g_clear_pointer(&reading->operator_patterns[i], g_regex_unref);
}

Topology topology_read(Arena *arena, const Listings *listings)
{
    Reading reading = {.arena = arena, .listings = listings};
    Topology topology = {0};
    read_queues(&reading, &topology);
    Named *named = NULL;
    topology.exchange_count = sort_by_name(arena, listings->exchanges, &named);
    topology.exchanges = ARENA_NEW(arena, Exchange, topology.exchange_count);
    for (size_t i = 0; i < topology.exchange_count; i++)
        topology.exchanges[i] = read_exchange(&reading, named[i].name, named[i].listed);
    for (size_t i = 0; i < listings->bindings.count; i++)
        add_binding(arena, &topology, listings->bindings.items[i]);
    return topology;
}

bool topology_needs_policies(JsonList queues)
{
    for (size_t i = 0; i < queues.count; i++)
        if (answer_member(queues.items[i], "effective_policy_definition").len == 0)
            return true;
    return false;
}

const Queue *topology_queue(const Topology *topology, const char *name)
{
    return find_named(topology->queues, topology->queue_count, sizeof(Queue), name);
}

const Exchange *topology_exchange(const Topology *topology, const char *name)
{
    return find_named(topology->exchanges, topology->exchange_count, sizeof(Exchange), name);
}
