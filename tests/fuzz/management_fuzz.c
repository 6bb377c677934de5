/* fuzz/management_fuzz.c: the lists of RabbitMQ's management API, as members of one object. */
#include "broker/rabbitmq/management/choice.h"
#include "broker/rabbitmq/management/flaws.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    JsonValue root;
    Listings listings = {.is_version_4 = size % 2};
    if (!json_scan(bytes_of(data, size), &root))
        return 0;
    answer_add_items(arena, answer_member(root, "queues"), &listings.queues);
    answer_add_items(arena, answer_member(root, "exchanges"), &listings.exchanges);
    answer_add_items(arena, answer_member(root, "bindings"), &listings.bindings);
    answer_add_items(arena, answer_member(root, "policies"), &listings.policies);
    listings.operator_policies = listings.policies;

    Topology topology = topology_read(arena, &listings);
    DeathRoutes routes = death_routes_of(arena, &topology);
    bool *is_drained = ARENA_NEW(arena, bool, topology.queue_count);
    for (size_t i = 0; i < topology.queue_count; i++) {
        const Queue *queue = &topology.queues[i];
        g_assert(topology_queue(&topology, queue->name) == queue);
        g_assert(capacity_depth(&queue->limits, 1) > 0);
        is_drained[i] = !choice_by_settings(arena, &routes, queue);
        g_assert(!is_drained[i] || !queue_is_delay(queue));
        routing_all(arena, &topology, queue, (TextList){(const char **)&queue->name, 1});
    }
    flaws_find(arena, &topology, is_drained, &(Survey){0});
    return 0;
}
