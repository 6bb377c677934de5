/* broker/activemq/advisories.c: subscribing for a moment, and counting what comes. */
#include "broker/activemq/advisories.h"

#include "broker/activemq/dispatch.h"

enum {
    /* The most that the broker sends to a topic's subscriber without acknowledgements. */
    PREFETCH = INT16_MAX - 1
};

typedef struct {
    Destination wanted;
    int64_t count; /* -1 when the subscription was refused. */
    bool found;
} Census;

static void count_advisory(AmqFrame frame, void *context)
{
    Census *census = context;
    g_autoptr(Arena) arena = arena_new();
    Dispatch dispatch;
    if (frame.type != WIRE_DISPATCH || !dispatch_read(arena, frame.fields, &dispatch))
        return;
    census->count++;
    census->found |= dispatch.subject.type == census->wanted.type &&
                     bytes_equal(dispatch.subject.name, census->wanted.name);
}

static bool take_census(AmqLink *link, const char *topic, Census *census, Error *err)
{
    /* Any number will do that no earlier consumer had. */
    uint64_t consumer = link->outbox.last_command;
    Answer answer;
    command_subscribe(&link->outbox, consumer, (Destination){WIRE_TOPIC, bytes_of_string(topic)},
                      PREFETCH, false);
    if (!amq_link_call(link, count_advisory, census, &answer, err))
        return false;
    if (*answer.refusal) {
        census->count = -1;
        return true;
    }
    command_unsubscribe(&link->outbox, consumer);
    return amq_link_call(link, count_advisory, census, &answer, err);
}

bool advisories_inspect(AmqLink *link, Destination destination, QueueFacts *facts, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const char *kind = destination.type == WIRE_TOPIC ? "Topic" : "Queue";
    Census destinations = {.wanted = destination};
    if (!take_census(link, arena_printf(arena, "ActiveMQ.Advisory.%s", kind), &destinations, err))
        return false;
    if (!destinations.found) {
        if (destinations.count > 0 && destinations.count < PREFETCH)
            facts->exists = FACT_NO;
        return true;
    }
    facts->exists = FACT_YES;
    /* A topic's durable subscribers and virtual queues are not counted there. */
    if (destination.type != WIRE_QUEUE)
        return true;
    Census consumers = {0};
    const char *topic = arena_printf(arena, "ActiveMQ.Advisory.Consumer.Queue.%.*s",
                                     BYTES_FORMAT(destination.name));
    if (!take_census(link, topic, &consumers, err))
        return false;
    facts->consumers = consumers.count;
    return true;
}
