/* broker/rabbitmq/management/way_back.c: what a letter shows of the way that it came. */
#include "broker/rabbitmq/management/way_back.h"

#include "broker/rabbitmq/deaths.h"
#include "broker/rabbitmq/route.h"

TextList way_back_keys(Arena *arena, const Letter *letter, const Origin *target)
{
    RouteKind kind = route_kind(letter, target);
    TextList keys = {0};
    if (kind != ROUTE_DEFAULT)
        ARENA_APPEND(arena, keys.items, keys.count, bytes_to_text(arena, target->routing_key));
    if (kind != ROUTE_OWN)
        ARENA_APPEND(arena, keys.items, keys.count, target->queue);
    return keys;
}

bool way_back_is_consumers(const Letter *letter, const Origin *target)
{
    const Source *source = letter->source;
    const char *origin = letter->origin->queue;
    /* Where the origin is not known, the operator is taken to have named it. */
    if (!source || !g_str_equal(source->broker, target->broker) ||
        (*origin && !g_str_equal(origin, target->queue)))
        return false;
    if (letter->n_deaths > 0 && bytes_is(letter->deaths[0]->queue, target->queue))
        return false;
    bool has_framework = *source->dialect && !g_str_equal(source->dialect, "rabbitmq");
    return has_framework || deaths_show_retry_loop(letter);
}

const char *way_back_remedy(Arena *arena, const Topology *topology, const Queue *queue,
                            TextList keys, QueueList reached)
{
    const char *why = reached.count == 0
                          ? routing_explain_loss(arena, topology, queue, keys)
                          : arena_printf(arena, "it dead-letters into %s, which dlo does not drain",
                                         reached.items[0]->name);
    return arena_printf(arena,
                        "%s, and its consumers have not reported to dlo. Have it dead-letter into "
                        "a queue that dlo drains",
                        why);
}
