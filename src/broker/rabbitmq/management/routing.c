/* broker/rabbitmq/management/routing.c: the kinds of exchange, bindings between exchanges, and
 * alternate exchanges. */
#include "broker/rabbitmq/management/routing.h"

/* One message on its way. */
typedef struct {
    Arena *arena;
    const Topology *topology;
    TextList keys;
    GHashTable *seen;  /* Queues and exchanges. */
    GQueue *exchanges; /* Those that it has yet to pass. */
    QueueList queues;
} Delivery;

bool queues_contain(QueueList queues, const Queue *queue)
{
    for (size_t i = 0; i < queues.count; i++)
        if (queues.items[i] == queue)
            return true;
    return false;
}

bool topic_matches(const char *binding_key, const char *key)
{
    g_auto(GStrv) wanted = g_strsplit(binding_key, ".", -1);
    g_auto(GStrv) words = g_strsplit(key, ".", -1);
    char **want = wanted;
    char **after_hash = NULL;
    char **hash_end = NULL; /* The first word that the latest # has not taken. */
    for (char **word = words; *word;) {
        if (*want && g_str_equal(*want, "#")) {
            after_hash = ++want;
            hash_end = word;
        } else if (*want && (g_str_equal(*want, "*") || g_str_equal(*want, *word))) {
            want++;
            word++;
        } else if (after_hash) {
            want = after_hash;
            word = ++hash_end;
        } else {
            return false;
        }
    }
    while (*want && g_str_equal(*want, "#"))
        want++;
    return !*want;
}

static bool binding_takes(const Exchange *exchange, const Binding *binding, TextList keys)
{
    bool is_direct = g_str_equal(exchange->type, "direct");
    if (keys.count == 0 || (!is_direct && !g_str_equal(exchange->type, "topic")))
        return true;
    for (size_t i = 0; i < keys.count; i++)
        if (is_direct ? g_str_equal(binding->key, keys.items[i])
                      : topic_matches(binding->key, keys.items[i]))
            return true;
    return false;
}

static void reach_queue(Delivery *delivery, const char *name)
{
    const Queue *queue = topology_queue(delivery->topology, name);
    if (queue && g_hash_table_add(delivery->seen, (void *)queue))
        ARENA_APPEND(delivery->arena, delivery->queues.items, delivery->queues.count, queue);
}

static void reach_exchange(Delivery *delivery, const char *name)
{
    const Exchange *exchange = topology_exchange(delivery->topology, name);
    if (!*name)
        for (size_t i = 0; i < delivery->keys.count; i++)
            reach_queue(delivery, delivery->keys.items[i]);
    else if (exchange && g_hash_table_add(delivery->seen, (void *)exchange))
        g_queue_push_tail(delivery->exchanges, (void *)exchange);
}

static void pass_exchange(Delivery *delivery, const Exchange *exchange)
{
    bool is_taken = false;
    for (size_t i = 0; i < exchange->binding_count; i++) {
        const Binding *binding = &exchange->bindings[i];
        if (!binding_takes(exchange, binding, delivery->keys))
            continue;
        is_taken = true;
        (binding->leads_to_exchange ? reach_exchange : reach_queue)(delivery, binding->destination);
    }
    bool is_surely_taken =
        is_taken && delivery->keys.count > 0 && !g_str_equal(exchange->type, "headers");
    if (exchange->alternate && !is_surely_taken)
        reach_exchange(delivery, exchange->alternate);
}

static TextList keys_after_death(const Queue *queue, TextList keys)
{
    return queue->dead_letter_key ? (TextList){(const char **)&queue->dead_letter_key, 1} : keys;
}

QueueList routing_next(Arena *arena, const Topology *topology, const Queue *queue, TextList keys)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GQueue) exchanges = g_queue_new();
    Delivery delivery = {arena, topology, keys_after_death(queue, keys), seen, exchanges, {0}};
    if (queue->dead_letter_exchange)
        reach_exchange(&delivery, queue->dead_letter_exchange);
    while (!g_queue_is_empty(exchanges))
        pass_exchange(&delivery, g_queue_pop_head(exchanges));
    return delivery.queues;
}

bool queue_is_delay(const Queue *queue)
{
    return queue->limits.ttl_us != NO_LIMIT && queue->dead_letter_exchange;
}

/* A queue that a message dies in, with the keys that it has there. */
typedef struct {
    const Queue *queue;
    TextList keys;
} Stop;

QueueList routing_all(Arena *arena, const Topology *topology, const Queue *queue, TextList keys)
{
    QueueList reached = {0};
    Stop *stops = NULL;
    size_t count = 0;
    ARENA_APPEND(arena, stops, count, ((Stop){queue, keys}));
    for (size_t s = 0; s < count; s++) {
        Stop stop = stops[s];
        QueueList next = routing_next(arena, topology, stop.queue, stop.keys);
        for (size_t i = 0; i < next.count; i++) {
            if (queues_contain(reached, next.items[i]))
                continue;
            ARENA_APPEND(arena, reached.items, reached.count, next.items[i]);
            if (queue_is_delay(next.items[i]))
                ARENA_APPEND(arena, stops, count,
                             ((Stop){next.items[i], keys_after_death(stop.queue, stop.keys)}));
        }
    }
    return reached;
}

const char *routing_explain_loss(Arena *arena, const Topology *topology, const Queue *queue,
                                 TextList keys)
{
    const char *exchange = queue->dead_letter_exchange;
    keys = keys_after_death(queue, keys);
    if (!exchange)
        return "it has no dead-letter exchange";
    if (!*exchange && keys.count > 0)
        return arena_printf(arena, "it dead-letters to the queue %s, which does not exist",
                            keys.items[0]);
    if (!topology_exchange(topology, exchange))
        return arena_printf(arena, "its dead-letter exchange %s does not exist", exchange);
    if (keys.count == 0)
        return arena_printf(arena, "no queue is bound to its dead-letter exchange %s", exchange);
    return arena_printf(arena, "its dead-letter exchange %s has no queue for the key \"%s\"",
                        exchange, keys.items[0]);
}
