/* broker/rabbitmq/management/flaws.c: dead-letter routes that lead nowhere, and delivery limits. */
#include "broker/rabbitmq/management/flaws.h"

#include "broker/rabbitmq/management/routing.h"

#include <inttypes.h>
#include <string.h>

enum {
    SAFE_DELIVERY_LIMIT = 1000000
};

/* What a queue's bindings tell of the keys that its messages have. */
typedef struct {
    TextList known;
    bool has_others;
} Keys;

static bool fixes_key(const Exchange *exchange, const Binding *binding)
{
    return g_str_equal(exchange->type, "direct") ||
           (g_str_equal(exchange->type, "topic") && !strpbrk(binding->key, "*#"));
}

static Keys *keys_of_queues(Arena *arena, const Topology *topology)
{
    Keys *all = ARENA_NEW(arena, Keys, topology->queue_count);
    for (size_t e = 0; e < topology->exchange_count; e++) {
        const Exchange *exchange = &topology->exchanges[e];
        for (size_t b = 0; b < exchange->binding_count; b++) {
            const Binding *binding = &exchange->bindings[b];
            const Queue *queue = topology_queue(topology, binding->destination);
            if (!queue || binding->leads_to_exchange)
                continue;
            Keys *keys = &all[queue - topology->queues];
            if (fixes_key(exchange, binding))
                ARENA_APPEND(arena, keys->known.items, keys->known.count, binding->key);
            else
                keys->has_others = true;
        }
    }
    return all;
}

static const char *find_loss(Arena *arena, const Topology *topology, const Queue *queue,
                             TextList keys)
{
    g_autoptr(Arena) scratch = arena_new();
    bool may_name_any_queue =
        keys.count == 0 && !*queue->dead_letter_exchange && !queue->dead_letter_key;
    return may_name_any_queue || routing_next(scratch, topology, queue, keys).count > 0
               ? NULL
               : routing_explain_loss(arena, topology, queue, keys);
}

static const char *find_any_loss(Arena *arena, const Topology *topology, const Queue *queue,
                                 Keys keys)
{
    /* Only the default exchange leads to a queue without bindings. */
    if (keys.known.count == 0 && !keys.has_others)
        keys.known = (TextList){(const char **)&queue->name, 1};
    const char *loss = find_loss(arena, topology, queue, (TextList){0});
    for (size_t i = 0; i < keys.known.count && !loss; i++)
        loss = find_loss(arena, topology, queue, (TextList){&keys.known.items[i], 1});
    return loss;
}

static bool dead_letters_to_a_drain(const Topology *topology, const Queue *queue,
                                    const bool *is_drained)
{
    g_autoptr(Arena) arena = arena_new();
    QueueList reached = routing_all(arena, topology, queue, (TextList){0});
    /* Without a key of its own a message may only come back to this queue, and be dropped. */
    if (!queue->dead_letter_key && queues_contain(reached, queue))
        return false;
    for (size_t i = 0; i < reached.count; i++)
        if (reached.items[i] != queue && is_drained[reached.items[i] - topology->queues])
            return true;
    return false;
}

static void add_flaw(Arena *arena, Survey *survey, const Queue *queue, const char *text,
                     const char *fix)
{
    QueueFlaw flaw = {arena_strdup(arena, queue->name), text, fix};
    ARENA_APPEND(arena, survey->flaws, survey->flaw_count, flaw);
}

void flaws_find(Arena *arena, const Topology *topology, const bool *is_drained, Survey *survey)
{
    const Keys *keys = keys_of_queues(arena, topology);
    for (size_t i = 0; i < topology->queue_count; i++) {
        const Queue *queue = &topology->queues[i];
        const char *loss =
            queue->dead_letter_exchange ? find_any_loss(arena, topology, queue, keys[i]) : NULL;
        if (loss)
            add_flaw(arena, survey, queue,
                     arena_printf(arena, "dead-letters into nothing: %s", loss),
                     "bind a dead-letter queue there, or RabbitMQ drops what dies in this queue");
        if (is_drained[i] && queue->delivery_limit != NO_LIMIT &&
            queue->delivery_limit < SAFE_DELIVERY_LIMIT &&
            !dead_letters_to_a_drain(topology, queue, is_drained))
            add_flaw(arena, survey, queue,
                     arena_printf(arena,
                                  "is a quorum queue with a delivery limit of %" PRId64
                                  ": it drops a message that comes back to it more often, as when "
                                  "dlo restarts while its store is down",
                                  queue->delivery_limit),
                     "give it a delivery-limit of 1000000; of a policy and an argument, the lower "
                     "counts");
    }
}
