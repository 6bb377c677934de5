/* broker/rabbitmq/management/choice.c: the signs of a delay or retry queue, and of other
 * consumers. */
#include "broker/rabbitmq/management/choice.h"

#include "base/clock.h"

DeathRoutes death_routes_of(Arena *arena, const Topology *topology)
{
    DeathRoutes routes = {topology, ARENA_NEW(arena, QueueList, topology->queue_count),
                          ARENA_NEW(arena, bool, topology->queue_count)};
    /* One policy may give thousands of queues the same route. */
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < topology->queue_count; i++) {
        const Queue *queue = &topology->queues[i];
        if (!queue->dead_letter_exchange)
            continue;
        g_autofree char *route =
            g_strjoin("\n", queue->dead_letter_exchange, queue->dead_letter_key, NULL);
        const QueueList *same = g_hash_table_lookup(known, route);
        routes.next[i] = same ? *same : routing_next(arena, topology, queue, (TextList){0});
        if (same)
            continue;
        g_hash_table_insert(known, g_steal_pointer(&route), &routes.next[i]);
        for (size_t n = 0; n < routes.next[i].count; n++)
            routes.is_fed[routes.next[i].items[n] - topology->queues] = true;
    }
    return routes;
}

static bool have_same_route(const Queue *a, const Queue *b)
{
    return g_strcmp0(a->dead_letter_exchange, b->dead_letter_exchange) == 0 &&
           g_strcmp0(a->dead_letter_key, b->dead_letter_key) == 0;
}

/* The queue has a dead-letter exchange and no TTL, but each message may have its own. A message
 * loses that as it dies, so a queue of dead letters is no delay. */
static const char *judge_route(Arena *arena, const DeathRoutes *routes, const Queue *queue)
{
    const Queue *queues = routes->topology->queues;
    QueueList next = routes->next[queue - queues];
    bool is_fed = routes->is_fed[queue - queues];
    if (!is_fed && next.count == 0)
        return "it may be a delay queue: it has a dead-letter exchange, and no queue dead-letters "
               "into it";
    for (size_t i = 0; i < next.count; i++) {
        const Queue *other = next.items[i];
        /* A policy for all queues also covers the ones that collect its dead letters. */
        if (have_same_route(queue, other))
            continue;
        if (queues_contain(routes->next[other - queues], queue))
            return arena_printf(
                arena, "it is in a retry loop: it and %s dead-letter into each other", other->name);
        if (!is_fed)
            return arena_printf(arena,
                                "it may be a delay or work queue: it dead-letters into %s, and no "
                                "queue dead-letters into it",
                                other->name);
    }
    return NULL;
}

const char *choice_by_settings(Arena *arena, const DeathRoutes *routes, const Queue *queue)
{
    if (queue->is_temporary)
        return "it is exclusive or auto-delete, so it belongs to one consumer";
    if (queue_is_delay(queue))
        return arena_printf(arena,
                            "it is a delay or retry queue: after its TTL of %s, messages go on to "
                            "its dead-letter exchange",
                            duration_format(arena, queue->limits.ttl_us));
    return queue->dead_letter_exchange ? judge_route(arena, routes, queue) : NULL;
}

static int64_t known_own(const Consumers *consumers, Stance stance)
{
    return MAX(consumers->own, stance == STANCE_DRAINING);
}

bool choice_needs_count(const Consumers *consumers, Stance stance)
{
    /* A drain that has just connected again is counted and not listed. That must not fail a job. */
    if (stance == STANCE_ASKING && consumers->lists_all)
        return false;
    return stance != STANCE_TAKING && consumers->lists_own && consumers->foreign == 0 &&
           consumers->now > known_own(consumers, stance);
}

int64_t choice_other_consumers(const Consumers *consumers, Stance stance)
{
    if (consumers->is_stream)
        return consumers->foreign;
    int64_t listed = MIN(consumers->foreign, consumers->now);
    if (stance == STANCE_TAKING)
        return MAX(listed, consumers->now - consumers->own);
    if (!choice_needs_count(consumers, stance))
        return listed;
    /* A replica that has just come is in `now` before it is listed or counted, and one that has
     * just left is still counted. */
    return MAX(MIN(consumers->now, consumers->counted) - known_own(consumers, stance), 0);
}
