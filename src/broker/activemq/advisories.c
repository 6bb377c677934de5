/* broker/activemq/advisories.c: subscribing for a moment, and reading what comes. */
#include "broker/activemq/advisories.h"

#include "broker/activemq/openwire/dispatch.h"

enum {
    /* The most that the broker sends to a topic's subscriber without acknowledgements. */
    PREFETCH = INT16_MAX - 1
};

#define NO_ADVISORIES                                                                              \
    "ActiveMQ does not tell dlo who subscribes: that needs advisories, and the right to read "     \
    "ActiveMQ.Advisory.>"

/* One subscription to an advisory topic, and what came of it. */
typedef struct {
    Destination wanted;
    Arena *arena; /* For names. NULL when none are wanted. */
    uint64_t consumer;
    bool is_refused;
    int64_t count;
    bool found; /* An advisory was about `wanted`. */
    TextList names;
    int64_t subscriber_count; /* As the latest advisory about a consumer of `wanted` gave it. */
    bool has_bridge;
} Census;

static void add_name(Census *census, Bytes name)
{
    for (size_t i = 0; i < census->names.count; i++)
        if (bytes_is(name, census->names.items[i]))
            return;
    ARENA_APPEND(census->arena, census->names.items, census->names.count,
                 bytes_to_text(census->arena, name));
}

static void note_virtual_queue(Arena *scratch, Census *census, Bytes queue)
{
    Bytes topic;
    Bytes consumer = virtual_queue_consumer(queue, &topic);
    if (consumer.len > 0 && destination_matches(bytes_to_text(scratch, topic),
                                                bytes_to_text(scratch, census->wanted.name)))
        ARENA_APPEND(census->arena, census->names.items, census->names.count,
                     bytes_to_text(census->arena, consumer));
}

static void note_subscriber(Census *census, const Dispatch *advisory)
{
    const Header *count = header_last(advisory->message, "consumerCount");
    if (count && count->value_case == HEADER__VALUE_INT32)
        census->subscriber_count = count->int32;
    if (advisory->subscription.len > 0)
        add_name(census, advisory->subscription);
    census->has_bridge |= advisory->is_bridge;
}

static void note_advisory(AmqFrame frame, void *context)
{
    Census *census = context;
    g_autoptr(Arena) scratch = arena_new();
    Dispatch advisory;
    if (frame.type != WIRE_DISPATCH || !dispatch_read(scratch, frame.fields, &advisory) ||
        advisory.consumer != census->consumer)
        return;
    bool is_wanted = advisory.subject.type == census->wanted.type &&
                     bytes_equal(advisory.subject.name, census->wanted.name);
    census->count++;
    census->found |= is_wanted;
    if (census->arena && is_wanted)
        note_subscriber(census, &advisory);
    else if (census->arena && advisory.subject.type == WIRE_QUEUE)
        note_virtual_queue(scratch, census, advisory.subject.name);
}

static bool begin_census(AmqLink *link, const char *advisory, Census *census, Error *err)
{
    g_autofree char *topic = g_strconcat("ActiveMQ.Advisory.", advisory, NULL);
    Answer answer;
    /* Any number will do that no earlier consumer had. */
    census->consumer = link->outbox.last_command;
    command_subscribe(&link->outbox, census->consumer,
                      (Destination){WIRE_TOPIC, bytes_of_string(topic)}, PREFETCH, false);
    if (!amq_link_call(link, note_advisory, census, &answer, err))
        return false;
    census->is_refused = *answer.refusal;
    return true;
}

static bool end_census(AmqLink *link, Census *census, Error *err)
{
    Answer answer;
    if (census->is_refused)
        return true;
    command_unsubscribe(&link->outbox, census->consumer);
    return amq_link_call(link, note_advisory, census, &answer, err);
}

static bool take_census(AmqLink *link, const char *advisory, Census *census, Error *err)
{
    return begin_census(link, advisory, census, err) && end_census(link, census, err);
}

/* With advisories off, nothing comes. */
static bool is_whole(const Census *census)
{
    return census->count > 0 && census->count < PREFETCH;
}

bool advisories_inspect(AmqLink *link, Destination destination, QueueFacts *facts, Error *err)
{
    Census destinations = {.wanted = destination};
    if (!take_census(link, destination.type == WIRE_TOPIC ? "Topic" : "Queue", &destinations, err))
        return false;
    if (!destinations.found) {
        if (is_whole(&destinations))
            facts->exists = FACT_NO;
        return true;
    }
    facts->exists = FACT_YES;
    /* A topic's durable subscribers and virtual queues are not counted there. */
    if (destination.type != WIRE_QUEUE)
        return true;
    Census consumers = {0};
    g_autofree char *advisory =
        g_strdup_printf("Consumer.Queue.%.*s", BYTES_FORMAT(destination.name));
    if (!take_census(link, advisory, &consumers, err))
        return false;
    facts->consumers = consumers.is_refused ? -1 : consumers.count;
    return true;
}

/* Only an advisory about a consumer has the count. With none online, dlo becomes one for a moment,
 * with a selector that takes no message. */
static bool provoke_count(AmqLink *link, Census *census, const char **unknown, Error *err)
{
    uint64_t probe = link->outbox.last_command;
    Answer answer;
    command_subscribe_to_nothing(&link->outbox, probe, census->wanted);
    if (!amq_link_call(link, note_advisory, census, &answer, err))
        return false;
    if (*answer.refusal) {
        *unknown = "none of its subscribers is online, and to count the others dlo needs the right "
                   "to read the topic";
        return true;
    }
    census->subscriber_count--;
    command_unsubscribe(&link->outbox, probe);
    return amq_link_call(link, NULL, NULL, &answer, err);
}

static bool add_direct_subscribers(AmqLink *link, Destination topic, Arena *arena, Subscribers *out,
                                   Error *err)
{
    Census census = {.wanted = topic, .arena = arena, .subscriber_count = -1};
    if (!begin_census(link, arena_printf(arena, "Consumer.Topic.%.*s", BYTES_FORMAT(topic.name)),
                      &census, err))
        return false;
    if (!census.is_refused && !census.found && !provoke_count(link, &census, &out->unknown, err))
        return false;
    if (!end_census(link, &census, err))
        return false;
    for (size_t i = 0; i < census.names.count; i++)
        ARENA_APPEND(arena, out->named.items, out->named.count, census.names.items[i]);
    out->unnamed = MAX(census.subscriber_count - (int64_t)census.names.count, 0);
    if (census.has_bridge)
        out->unknown = "it is forwarded to another broker, whose subscribers dlo cannot see";
    else if (census.subscriber_count < 0 && !out->unknown)
        out->unknown = NO_ADVISORIES;
    return true;
}

bool advisories_subscribers(AmqLink *link, Destination topic, Arena *arena, Subscribers *out,
                            Error *err)
{
    Census topics = {.wanted = topic};
    Census queues = {.wanted = topic, .arena = arena};
    if (!take_census(link, "Topic", &topics, err) || !take_census(link, "Queue", &queues, err))
        return false;
    *out = (Subscribers){.named = queues.names};
    if (queues.is_refused || topics.is_refused || topics.count + queues.count == 0)
        out->unknown = NO_ADVISORIES;
    else if (MAX(topics.count, queues.count) >= PREFETCH)
        out->unknown = "the broker has more destinations than it lists at once";
    else if (!topics.found) /* Subscribing would create it. */
        out->unknown = "it does not exist yet, so ActiveMQ does not tell who would get it";
    return out->unknown || add_direct_subscribers(link, topic, arena, out, err);
}
