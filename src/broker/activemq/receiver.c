/* broker/activemq/receiver.c: one session with a consumer for each drain, which acknowledges each
 * message by itself and gives messages back only by going away. What dlo is not ready for waits in
 * the socket. */
#include "broker/activemq/receiver.h"

#include "base/clock.h"
#include "broker/activemq/activemq.h"
#include "broker/activemq/advisories.h"
#include "broker/activemq/artemis.h"
#include "broker/activemq/dialects.h"
#include "broker/activemq/publisher.h"
#include "broker/dialects/names.h"

/* A broker that had room to send and sent nothing for this long has nothing left. */
#define DRY_US (500 * MILLISECOND_US)

typedef struct {
    Subscription *subscription;
    uint64_t number;
    uint32_t command; /* That which subscribed. */
    bool was_refused; /* Or never sent, so the broker does not know it. */
    Destination from; /* It points into the drain's `from`. */
    char *from_name;
    bool is_parking_queue;
    ArtemisListing listing;
    size_t unacknowledged;
    int64_t busy_us; /* When it subscribed, or a message last came or was acknowledged. */
    QueueFacts told; /* By Artemis. */
    int64_t next_ask_us;
} AmqConsumer;

typedef struct {
    Receiver base;
    Arena *arena;
    PresenceCache *presences;
    AmqSettings settings;
    AmqLink *link;
    Artemis *artemis; /* NULL for Classic. */
    GPtrArray *consumers;
    uint64_t last_number;
} AmqReceiver;

static void consumer_free(void *argument)
{
    AmqConsumer *consumer = argument;
    artemis_listing_clear(&consumer->listing);
    g_free(consumer->from_name);
    g_free(consumer);
}

/* NULL for one that has gone. */
static AmqConsumer *consumer_numbered(const AmqReceiver *receiver, uint64_t number)
{
    for (guint i = 0; i < receiver->consumers->len; i++)
        if (((AmqConsumer *)receiver->consumers->pdata[i])->number == number)
            return receiver->consumers->pdata[i];
    return NULL;
}

static void note_acceptance(AmqConsumer *consumer)
{
    if (consumer->subscription->state == SUBSCRIPTION_STARTING)
        consumer->subscription->state = SUBSCRIPTION_LIVE;
}

/* A refusal of anything but a subscription cannot be put down to one drain. */
static bool take_answer(AmqReceiver *receiver, const Answer *answer, Error *err)
{
    for (guint i = 0; i < receiver->consumers->len; i++) {
        AmqConsumer *consumer = receiver->consumers->pdata[i];
        if (answer->command == 0 || consumer->command != answer->command)
            continue;
        if (*answer->refusal)
            subscription_fail_with(consumer->subscription, "ActiveMQ refused the drain of %s: %s",
                                   consumer->from_name, answer->refusal);
        consumer->was_refused |= *answer->refusal != '\0';
        note_acceptance(consumer);
        return true;
    }
    return !*answer->refusal ||
           error_set(err, ERROR_UNAVAILABLE, "ActiveMQ refused the drains: %s", answer->refusal);
}

/* For all but messages. */
static bool take_frame(AmqReceiver *receiver, Arena *arena, AmqFrame frame, Error *err)
{
    Answer answer;
    if (frame_read_answer(frame, &answer))
        return take_answer(receiver, &answer, err);
    AmqConsumer *closed = frame.type == WIRE_CONSUMER_CONTROL
                              ? consumer_numbered(receiver, frame_closed_consumer(arena, frame))
                              : NULL;
    if (closed)
        subscription_fail_with(closed->subscription, "ActiveMQ closed the drain of %s",
                               closed->from_name);
    return true;
}

/* On a connection of its own, where the answer need not wait behind deliveries. */
static Presence find_other_queue(void *context, const char *queue)
{
    const AmqReceiver *receiver = context;
    return amq_ask_presence(receiver->base.broker, queue);
}

bool amq_receiver_open(const BrokerConfig *broker, G_GNUC_UNUSED const DrainMemory *memory,
                       Receiver **out, Error *err)
{
    Arena *arena = arena_new();
    AmqReceiver *receiver = ARENA_NEW(arena, AmqReceiver, 1);
    *receiver = (AmqReceiver){
        .base = {.driver = &activemq_driver, .broker = broker, .capacity = AMQ_DRAINS_PER_RECEIVER},
        .arena = arena,
        .presences = presence_cache_new((QueueLookup){find_other_queue, receiver}),
        .consumers = g_ptr_array_new_with_free_func(consumer_free)};
    g_autoptr(Receiver) owned = &receiver->base;
    owned->interpreter.lookup = presence_cache_lookup(receiver->presences);
    if (!amq_settings_read(arena, broker, &receiver->settings, err) ||
        !amq_link_open(&receiver->settings, &receiver->link, err))
        return false;
    if (receiver->link->is_artemis)
        receiver->artemis = artemis_new(&receiver->settings);
    *out = g_steal_pointer(&owned);
    return true;
}

bool amq_subscribe(Receiver *base, Subscription *subscription, Error *err)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    Outbox *outbox = &receiver->link->outbox;
    Destination from = destination_parse(bytes_of_string(subscription->drain.from), WIRE_QUEUE);
    AmqConsumer *consumer = subscription->own = g_new(AmqConsumer, 1);
    *consumer =
        (AmqConsumer){.subscription = subscription,
                      .number = ++receiver->last_number,
                      .from = from,
                      .from_name = g_strdup_printf("%.*s", BYTES_FORMAT(from.name)),
                      .is_parking_queue = name_says(from.name, name_stem(from.name)) & SAYS_PARKED,
                      .busy_us = clock_steady_us()};
    g_ptr_array_add(receiver->consumers, consumer);
    if (receiver->artemis && destination_is_pattern(from.name)) {
        consumer->was_refused = true;
        subscription_fail_with(subscription,
                               "on Artemis a wildcard would copy new messages and drain none; name "
                               "each queue in place of %s",
                               consumer->from_name);
        return true;
    }
    command_subscribe(outbox, consumer->number, from, receiver->settings.prefetch, true);
    outbox_want_answer(outbox);
    consumer->command = outbox->last_command;
    return amq_link_flush(receiver->link, err);
}

/* What was sent ahead goes back without counting as a delivery, and has an id to be known by. */
bool amq_finish(G_GNUC_UNUSED Receiver *base, Subscription *subscription, G_GNUC_UNUSED Error *err)
{
    subscription->state = SUBSCRIPTION_FINISHED;
    return true;
}

static void remove_consumer(AmqReceiver *receiver, AmqConsumer *consumer)
{
    if (receiver->link->is_sound && !consumer->was_refused)
        command_unsubscribe(&receiver->link->outbox, consumer->number);
    g_ptr_array_remove(receiver->consumers, consumer);
}

bool amq_unsubscribe(Receiver *base, Subscription *subscription, Error *err)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    remove_consumer(receiver, subscription->own);
    return amq_link_flush(receiver->link, err);
}

static Arrival read_arrival(AmqReceiver *receiver, const AmqConsumer *consumer, Arena *arena,
                            Dispatch *dispatch)
{
    Interpreter interpreter = subscription_interpreter(consumer->subscription, &receiver->base);
    /* Asking is slow, and the queues that the broker itself fills seldom need it. */
    if (receiver->base.broker->dialects.count == 0 && !consumer->is_parking_queue)
        interpreter.lookup = (QueueLookup){0};
    return amq_read_dispatch(arena, &interpreter, dispatch,
                             arena_strdup(arena, consumer->from_name));
}

static bool add_to_batch(AmqReceiver *receiver, Arena *arena, AmqFrame frame, Batch *batch,
                         Error *err)
{
    Dispatch dispatch;
    if (!dispatch_read(arena, frame.fields, &dispatch))
        return true;
    AmqConsumer *consumer = consumer_numbered(receiver, dispatch.consumer);
    if (consumer)
        note_acceptance(consumer);
    if (!consumer || consumer->subscription->state != SUBSCRIPTION_LIVE)
        return true;
    if (receiver->artemis &&
        !artemis_recover_origin(receiver->artemis, &consumer->listing, receiver->link,
                                consumer->from_name, arena, &dispatch, err))
        return false;
    /* Artemis names the queue's address. */
    if (receiver->artemis)
        dispatch.from = consumer->from;
    Ticket ticket = {.subscription = consumer->subscription,
                     .receipt = arena_copy(arena, &dispatch, sizeof dispatch)};
    batch_add(arena, batch, read_arrival(receiver, consumer, arena, &dispatch), ticket);
    consumer->unacknowledged++;
    consumer->busy_us = clock_steady_us();
    return true;
}

/* Only once all that has come was read. */
static void fail_unanswered(const AmqReceiver *receiver)
{
    for (guint i = 0; i < receiver->consumers->len; i++) {
        const AmqConsumer *consumer = receiver->consumers->pdata[i];
        if (consumer->subscription->state == SUBSCRIPTION_STARTING &&
            clock_steady_us() > consumer->busy_us + receiver->settings.timeout_us)
            subscription_fail_with(consumer->subscription,
                                   "ActiveMQ did not answer the subscription");
    }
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
        AmqFrame frame;
        if (!amq_link_next(receiver->link, batch.count > 0 ? 0 : deadline_us, &frame, err))
            return false;
        if (frame.type == WIRE_NULL) {
            fail_unanswered(receiver);
            break;
        }
        if (!(frame.type == WIRE_DISPATCH ? add_to_batch(receiver, arena, frame, &batch, err)
                                          : take_frame(receiver, arena, frame, err)))
            return false;
    }
    *out = batch;
    return true;
}

bool amq_ack(Receiver *base, const Ticket *tickets, size_t count, Error *err)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    int64_t now_us = clock_steady_us();
    for (size_t i = 0; i < count; i++) {
        AmqConsumer *consumer = tickets[i].subscription->own;
        const Dispatch *dispatch = tickets[i].receipt;
        if (dispatch->encoded_id.len > 0 && !destination_fault(dispatch->from))
            command_ack(&receiver->link->outbox, consumer->number, dispatch->from,
                        dispatch->encoded_id);
        consumer->unacknowledged--;
        consumer->busy_us = now_us;
    }
    return amq_link_flush(receiver->link, err);
}

bool amq_hold(Receiver *base, G_GNUC_UNUSED size_t room_bytes, Error *err)
{
    return amq_link_flush(((AmqReceiver *)base)->link, err);
}

bool amq_receiver_inspect(Receiver *base, Subscription *subscription, G_GNUC_UNUSED Arena *arena,
                          QueueFacts *out, Error *err)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    AmqConsumer *consumer = subscription->own;
    if (receiver->artemis && clock_steady_us() >= consumer->next_ask_us) {
        consumer->next_ask_us = receiver_next_question_us(receiver->consumers->len);
        consumer->told = (QueueFacts){.depth = -1, .consumers = -1};
        /* The flush keeps the connection alive while many drains ask in a row. */
        if (!artemis_inspect(receiver->artemis, consumer->from, &consumer->told, err) ||
            !amq_link_flush(receiver->link, err))
            return false;
    }
    *out = receiver->artemis ? consumer->told : (QueueFacts){.depth = -1, .consumers = -1};
    if (out->depth < 0 && consumer->unacknowledged == 0 &&
        clock_steady_us() - consumer->busy_us > DRY_US)
        out->depth = 0;
    return true;
}

void amq_receiver_close(Receiver *base)
{
    AmqReceiver *receiver = (AmqReceiver *)base;
    while (receiver->consumers->len > 0)
        remove_consumer(receiver, receiver->consumers->pdata[0]);
    g_ptr_array_unref(receiver->consumers);
    amq_link_close(receiver->link);
    artemis_free(receiver->artemis);
    presence_cache_free(receiver->presences);
    arena_free(receiver->arena);
}

static bool inspect_classic(AmqReceiver *receiver, Destination from, Arena *arena, QueueFacts *out,
                            Error *err)
{
    QueueFacts topic = {0};
    if (!advisories_inspect(receiver->link, from, out, err) ||
        !advisories_inspect(receiver->link, (Destination){WIRE_TOPIC, from.name}, &topic, err))
        return false;
    if (topic.exists == FACT_YES)
        ARENA_APPEND(
            arena, out->warnings, out->warning_count,
            arena_printf(arena,
                         "%s is also a topic, and dlo drains only the queue: if the broker "
                         "dead-letters to the topic, make its deadLetterStrategy use a queue",
                         bytes_to_text(arena, from.name)));
    return true;
}

bool amq_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                       const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err)
{
    g_autoptr(Receiver) owned = NULL;
    Destination from = destination_parse(bytes_of_string(drain->from), WIRE_QUEUE);
    *out = (QueueFacts){.depth = -1, .consumers = -1};
    if (!amq_receiver_open(broker, memory, &owned, err))
        return false;
    AmqReceiver *receiver = (AmqReceiver *)owned;
    if (!(receiver->artemis ? artemis_inspect(receiver->artemis, from, out, err)
                            : inspect_classic(receiver, from, arena, out, err)))
        return false;
    /* The broker makes a dead-letter queue when it first needs it. */
    out->exists = FACT_UNKNOWN;
    return true;
}
