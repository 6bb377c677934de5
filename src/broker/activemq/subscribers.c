/* broker/activemq/subscribers.c: a lone subscriber needs no name, and none at all is suspect. */
#include "broker/activemq/subscribers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

TargetReach subscribers_reach(Arena *arena, Subscribers *subscribers)
{
    TextList *named = &subscribers->named;
    int64_t total = (int64_t)named->count + subscribers->unnamed;
    if (named->count > 1)
        qsort((void *)named->items, named->count, sizeof *named->items, string_order);
    TargetReach reach = {.readers = named->items,
                         .reader_count = named->count,
                         .unseen_readers = subscribers->unknown};
    if (reach.unseen_readers)
        return reach;
    if (total == 0)
        reach.unseen_readers = "it has no subscriber, so the broker would drop the messages, or "
                               "forward them by a setting that dlo cannot see";
    else if (total > 1 && subscribers->unnamed > 0)
        reach.unseen_readers = arena_printf(
            arena,
            "ActiveMQ counts %" PRId64 " subscribers, and names only durable ones that are online",
            total);
    return reach;
}

/* Up to the first dot, which `rest` then follows. */
static Bytes take_part(Bytes *rest)
{
    const uint8_t *dot = rest->len > 0 ? memchr(rest->data, '.', rest->len) : NULL;
    Bytes part = bytes_slice(*rest, 0, dot ? (size_t)(dot - rest->data) : rest->len);
    *rest = bytes_slice(*rest, part.len + 1, rest->len);
    return part;
}

Bytes virtual_queue_consumer(Bytes queue, Bytes *topic)
{
    Bytes prefix = take_part(&queue);
    Bytes consumer = take_part(&queue);
    *topic = queue;
    /* The default prefix, and the one in ActiveMQ's own example of another. */
    bool is_virtual = bytes_is(prefix, "Consumer") || bytes_is(prefix, "VirtualTopicConsumers");
    return is_virtual && topic->len > 0 ? consumer : BYTES("");
}
