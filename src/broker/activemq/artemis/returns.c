/* broker/activemq/artemis/returns.c: a return is sent only where it is known to arrive. */
#include "broker/activemq/artemis/returns.h"

#include "broker/activemq/dialects.h"

#include <string.h>

/* The only filter that dlo can judge is the one that Artemis gives a queue that it makes itself. */
static bool passes_filter(Arena *arena, const char *filter, const Message *message)
{
    Bytes address = header_bytes(header_last(message, ARTEMIS_ADDRESS));
    return !*filter || g_str_equal(filter, arena_printf(arena, ARTEMIS_ADDRESS " = '%.*s'",
                                                        BYTES_FORMAT(address)));
}

static const char *find_fault(Arena *arena, const ArtemisQueue *queue,
                              const Publication *publication)
{
    const char *name = publication->target->queue;
    if (queue->exists == FACT_UNKNOWN)
        return "dlo cannot tell whether the queue would take it: that needs `manage` on "
               "activemq.management";
    /* Made by a send, it would have no filter, and take the dead letters of every queue. */
    if (queue->exists == FACT_NO && strstr(name, "::"))
        return arena_printf(arena,
                            "queue %s does not exist; Artemis may have deleted it once it was "
                            "empty, so create it again, with its filter",
                            name);
    if (!passes_filter(arena, queue->filter, publication->message))
        return arena_printf(arena, "queue %s has the filter %s, which may drop it", name,
                            queue->filter);
    return NULL;
}

static const Origin *multicast_target(Arena *arena, const Origin *queue)
{
    Origin *target = arena_copy(arena, queue, sizeof *queue);
    target->topic = true;
    /* Naming both spares the address's other queues a copy. */
    if (!strstr(queue->queue, "::"))
        target->queue = arena_printf(arena, "%s::%s", queue->queue, queue->queue);
    return target;
}

bool artemis_route_returns(Artemis *artemis, Publication *publications, size_t count, Arena *arena,
                           Error *err)
{
    const char *described = NULL;
    ArtemisQueue queue = {.filter = ""};
    for (Publication *each = publications; each < publications + count; each++) {
        if (g_strcmp0(described, each->target->queue) != 0 &&
            !artemis_describe_queue(artemis, each->target->queue, arena, &queue, err))
            return false;
        described = each->target->queue;
        if ((each->reason = find_fault(arena, &queue, each)))
            each->outcome = OUTCOME_FAILED;
        else if (queue.is_multicast)
            each->target = multicast_target(arena, each->target);
    }
    return true;
}
