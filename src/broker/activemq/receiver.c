/* broker/activemq/receiver.c: one consumer, which acknowledges each message by itself and gives
 * messages back only by going away. What dlo is not ready for waits in the socket. */
#include "broker/activemq/receiver.h"

#include "base/clock.h"
#include "broker/activemq/activemq.h"
#include "broker/activemq/advisories.h"
#include "broker/activemq/artemis.h"
#include "broker/activemq/dialects.h"
#include "broker/activemq/publisher.h"
#include "broker/dialects/names.h"

enum {
    CONSUMER = 1
};

/* A broker that had room to send and sent nothing for this long has nothing left. */
#define DRY_US (500 * MILLISECOND_US)

typedef struct {
    Receiver base;
    Arena *arena;
    const BrokerConfig *broker;
    PresenceCache *presences;
    Interpreter interpreter;
    Destination from;
    const char *from_name;
    AmqSettings settings;
    AmqLink *link;
    Artemis *artemis; /* NULL for Classic. */
    AmqFrame early;   /* A message that came before the subscription's answer. */
    size_t unacknowledged;
    int64_t busy_us; /* When a message last came or was acknowledged. */
} AmqReceiver;

/* Whatever is not a message either means nothing to a drain, or ends it. */
static bool check_frame(AmqReceiver *receiver, AmqFrame frame, Error *err)
{
    Answer answer;
    if (frame_read_answer(frame, &answer) && *answer.refusal)
        return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ refused the drain of %s: %s",
                         receiver->from_name, answer.refusal);
    if (frame.type == WIRE_CONSUMER_CONTROL && frame_closes_consumer(receiver->arena, frame))
        return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ closed the drain of %s",
                         receiver->from_name);
    return true;
}

static bool subscribe(AmqReceiver *receiver, Error *err)
{
    AmqLink *link = receiver->link;
    if (link->is_artemis && destination_is_pattern(receiver->from.name))
        return error_set(err, ERROR_INVALID,
                         "on Artemis a wildcard would copy new messages and drain none; name each "
                         "queue in place of %s",
                         receiver->from_name);
    command_subscribe(&link->outbox, CONSUMER, receiver->from, receiver->settings.prefetch, true);
    outbox_want_answer(&link->outbox);
    if (!amq_link_flush(link, err))
        return false;
    int64_t deadline_us = clock_steady_us() + receiver->settings.timeout_us;
    AmqFrame frame;
    do {
        if (!amq_link_next(link, deadline_us, &frame, err) || !check_frame(receiver, frame, err))
            return false;
        if (frame.type == WIRE_NULL)
            return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ did not answer the subscription");
    } while (frame.type != WIRE_RESPONSE && frame.type != WIRE_DISPATCH);
    receiver->early = frame;
    receiver->busy_us = clock_steady_us();
    return true;
}

/* On a connection of its own, where the answer need not wait behind deliveries. */
static Presence find_other_queue(void *context, const char *queue)
{
    const AmqReceiver *receiver = context;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Publisher) asking = NULL;
    Origin *target = PROTO_NEW(arena, origin);
    QueueFacts facts;
    Error err;
    target->queue = queue;
    if (!amq_publisher_open(receiver->broker, &asking, &err) ||
        !amq_inspect(asking, target, arena, &facts, &err))
        return presence_unanswered(receiver->broker->name, queue, &err);
    return presence_in(&facts);
}

static AmqReceiver *receiver_new(const BrokerConfig *broker, const DrainConfig *drain)
{
    Arena *arena = arena_new();
    AmqReceiver *receiver = ARENA_NEW(arena, AmqReceiver, 1);
    *receiver = (AmqReceiver){.base = {&activemq_driver}, .arena = arena, .broker = broker};
    receiver->from = destination_parse(bytes_of_string(drain->from), WIRE_QUEUE);
    receiver->from_name = bytes_to_text(arena, receiver->from.name);
    receiver->presences = presence_cache_new((QueueLookup){find_other_queue, receiver});
    /* Asking is slow, and the queues that the broker itself fills seldom need it. */
    bool asks = broker->dialects.count > 0 ||
                name_says(receiver->from.name, name_stem(receiver->from.name)) & SAYS_PARKED;
    receiver->interpreter =
        broker_interpreter(arena, &activemq_driver, broker, drain,
                           asks ? presence_cache_lookup(receiver->presences) : (QueueLookup){0});
    return receiver;
}

static bool open_link(AmqReceiver *receiver, Error *err)
{
    if (!amq_settings_read(receiver->arena, receiver->broker, &receiver->settings, err) ||
        !amq_link_open(&receiver->settings, &receiver->link, err))
        return false;
    if (receiver->link->is_artemis)
        receiver->artemis = artemis_new(&receiver->settings);
    return true;
}

bool amq_receiver_open(const BrokerConfig *broker, const DrainConfig *drain,
                       const DrainMemory *memory G_GNUC_UNUSED, Receiver **out, Error *err)
{
    AmqReceiver *receiver = receiver_new(broker, drain);
    g_autoptr(Receiver) owned = &receiver->base;
    if (!open_link(receiver, err) || !subscribe(receiver, err))
        return false;
    *out = g_steal_pointer(&owned);
    return true;
}

static bool add_to_batch(AmqReceiver *receiver, Arena *arena, AmqFrame frame, Batch *batch,
                         Error *err)
{
    Dispatch dispatch;
    if (!dispatch_read(arena, frame.fields, &dispatch))
        return true;
    if (receiver->artemis && !artemis_recover_origin(receiver->artemis, receiver->link,
                                                     receiver->from_name, arena, &dispatch, err))
        return false;
    /* Artemis names the queue's address. */
    if (receiver->artemis)
        dispatch.from = receiver->from;
    Dispatch *receipts = arena_grow(arena, batch->receipt, batch->count, sizeof dispatch);
    receipts[batch->count] = dispatch;
    batch->receipt = receipts;
    Arrival arrival = amq_read_dispatch(arena, &receiver->interpreter, &dispatch,
                                        arena_strdup(arena, receiver->from_name));
    ARENA_APPEND(arena, batch->arrivals, batch->count, arrival);
    receiver->unacknowledged++;
    receiver->busy_us = clock_steady_us();
    return true;
}

bool amq_receive(Receiver *base, BatchLimits limits, Arena *arena, Batch *out, Error *err)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    int64_t deadline_us = clock_steady_us() + limits.wait_us;
    size_t size_before = arena_size(arena);
    Batch batch = {0};
    if (!amq_link_flush(receiver->link, err))
        return false;
    while (batch.count < limits.letters && arena_size(arena) - size_before < limits.bytes) {
        AmqFrame frame = receiver->early;
        receiver->early.type = WIRE_NULL;
        if (frame.type == WIRE_NULL &&
            !amq_link_next(receiver->link, batch.count > 0 ? 0 : deadline_us, &frame, err))
            return false;
        if (frame.type == WIRE_NULL)
            break;
        if (!(frame.type == WIRE_DISPATCH ? add_to_batch(receiver, arena, frame, &batch, err)
                                          : check_frame(receiver, frame, err)))
            return false;
    }
    *out = batch;
    return true;
}

bool amq_ack(Receiver *base, const Batch *batch, Error *err)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    const Dispatch *receipts = batch->receipt;
    for (size_t i = 0; i < batch->count; i++)
        if (receipts[i].encoded_id.len > 0 && !destination_fault(receipts[i].from))
            command_ack(&receiver->link->outbox, CONSUMER, receipts[i].from,
                        receipts[i].encoded_id);
    receiver->unacknowledged -= batch->count;
    receiver->busy_us = clock_steady_us();
    return amq_link_flush(receiver->link, err);
}

bool amq_hold(Receiver *base, Error *err)
{
    return amq_link_flush(((AmqReceiver *)base)->link, err);
}

bool amq_receiver_inspect(Receiver *base, G_GNUC_UNUSED Arena *arena, QueueFacts *out, Error *err)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    bool is_dry = receiver->unacknowledged == 0 && clock_steady_us() - receiver->busy_us > DRY_US;
    *out = (QueueFacts){.exists = FACT_YES, .depth = is_dry ? 0 : -1, .consumers = -1};
    return !receiver->artemis || artemis_inspect(receiver->artemis, receiver->from, out, err);
}

void amq_receiver_close(Receiver *base)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    if (receiver->link && receiver->link->is_sound && receiver->busy_us > 0)
        command_unsubscribe(&receiver->link->outbox, CONSUMER);
    amq_link_close(receiver->link);
    artemis_free(receiver->artemis);
    presence_cache_free(receiver->presences);
    arena_free(receiver->arena);
}

static bool inspect_classic(AmqReceiver *receiver, Arena *arena, QueueFacts *out, Error *err)
{
    QueueFacts topic = {0};
    if (!advisories_inspect(receiver->link, receiver->from, out, err) ||
        !advisories_inspect(receiver->link, (Destination){WIRE_TOPIC, receiver->from.name}, &topic,
                            err))
        return false;
    if (topic.exists == FACT_YES)
        ARENA_APPEND(
            arena, out->warnings, out->warning_count,
            arena_printf(arena,
                         "%s is also a topic, and dlo drains only the queue: if the broker "
                         "dead-letters to the topic, make its deadLetterStrategy use a queue",
                         receiver->from_name));
    return true;
}

bool amq_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                       const DrainMemory *memory G_GNUC_UNUSED, Arena *arena, QueueFacts *out,
                       Error *err)
{
    AmqReceiver *receiver = receiver_new(broker, drain);
    g_autoptr(Receiver) owned = &receiver->base;
    *out = (QueueFacts){.depth = -1, .consumers = -1};
    if (!open_link(receiver, err) ||
        !(receiver->artemis ? artemis_inspect(receiver->artemis, receiver->from, out, err)
                            : inspect_classic(receiver, arena, out, err)))
        return false;
    /* The broker makes a dead-letter queue when it first needs it. */
    out->exists = FACT_UNKNOWN;
    return true;
}
