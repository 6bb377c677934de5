/* broker/rabbitmq/receiver.c: one connection with many consumers, which take turns.
 * What the broker has sent ahead waits in the socket until it is wanted, which bounds memory. */
#include "broker/rabbitmq/receiver.h"

#include "base/clock.h"
#include "broker/rabbitmq/drain/consumer.h"
#include "broker/rabbitmq/rabbitmq.h"

enum {
    ERRANDS_MAX = 2,
    /* A slow broker that is asked for all subscriptions at once answers none of them in time. */
    STARTING_MAX = 8,
    /* For drains that start while the channels of others are still closing. */
    EXTRA_CHANNEL_PAIRS = 8,
    /* How much to read for each consumer while holding. The broker hangs up on a connection that
     * leaves its socket full. */
    HOLD_BYTES_MAX = 16 << 20,
};

#define TEND_INTERVAL_US (20 * MILLISECOND_US)

typedef struct {
    Errand *errand;     /* Or NULL. */
    Consumer *consumer; /* NULL once it has gone. */
} ErrandPlace;

typedef struct {
    Receiver base;
    Arena *arena;
    const char *name;
    RabbitSettings settings;
    Link *link;
    Channels channels;
    /* For questions about other queues, while a batch is read. On `link` their answers would come
     * behind the deliveries. */
    Link *asking_link;
    PresenceCache *presences;
    GPtrArray *consumers;
    GQueue turns; /* The consumers that have whole messages. */
    size_t whole_count;
    bool is_caught_up; /* The last read found nothing. */
    int64_t tend_us;
    ErrandPlace errands[ERRANDS_MAX];
    guint errand_turn;
} RabbitReceiver;

static Presence find_other_queue(void *context, const char *queue)
{
    RabbitReceiver *self = context;
    return link_ask_presence(&self->settings, self->name, &self->asking_link, queue);
}

bool rabbit_receiver_open(const BrokerConfig *broker, G_GNUC_UNUSED const DrainMemory *memory,
                          Receiver **out, Error *err)
{
    RabbitReceiver *self = g_new(RabbitReceiver, 1);
    *self = (RabbitReceiver){.base = {.driver = &rabbitmq_driver},
                             .arena = arena_new(),
                             .name = broker->name,
                             .presences = presence_cache_new((QueueLookup){find_other_queue, self}),
                             .consumers = g_ptr_array_new()};
    g_autoptr(Receiver) receiver = &self->base;
    receiver->interpreter.lookup = presence_cache_lookup(self->presences);
    if (!rabbit_settings_read(self->arena, broker, &self->settings, err) ||
        !link_open(&self->settings, "dlo drains", self->settings.heartbeat_s, &self->link, err))
        return false;
    self->channels =
        channels_prepare(self->arena, self->link, RABBIT_DRAINS_PER_RECEIVER + EXTRA_CHANNEL_PAIRS);
    receiver->capacity = MIN(self->channels.count, RABBIT_DRAINS_PER_RECEIVER);
    *out = g_steal_pointer(&receiver);
    return true;
}

void rabbit_receiver_close(Receiver *receiver)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    channels_close_all(self->channels, self->link);
    link_close(self->link);
    link_close(self->asking_link);
    for (size_t i = 0; i < ERRANDS_MAX; i++)
        if (self->errands[i].errand)
            stream_close(errand_finish(self->errands[i].errand).stream);
    for (guint i = 0; i < self->consumers->len; i++)
        consumer_free(self->consumers->pdata[i]);
    g_ptr_array_unref(self->consumers);
    g_queue_clear(&self->turns);
    presence_cache_free(self->presences);
    arena_free(self->arena);
    g_free(self);
}

static bool start_waiting(RabbitReceiver *self, Error *err)
{
    size_t starting = 0;
    for (guint i = 0; i < self->consumers->len; i++)
        starting += consumer_is_starting(self->consumers->pdata[i]);
    for (guint i = 0; i < self->consumers->len && starting < STARTING_MAX; i++) {
        Consumer *consumer = self->consumers->pdata[i];
        if (consumer->phase != CONSUMER_WAITING || !consumer->channels)
            continue;
        if (!consumer_start(consumer, self->consumers->len, err))
            return false;
        starting++;
    }
    return true;
}

bool rabbit_subscribe(Receiver *receiver, Subscription *subscription, Error *err)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    Consumer *consumer = subscription->own =
        consumer_new(subscription, self->name, &self->settings);
    g_ptr_array_add(self->consumers, consumer);
    consumer->channels = channels_take(self->channels, consumer);
    if (consumer->channels)
        return start_waiting(self, err);
    subscription_fail_with(subscription, "every channel to RabbitMQ is in use or still closing");
    return true;
}

bool rabbit_finish(G_GNUC_UNUSED Receiver *receiver, Subscription *subscription, Error *err)
{
    return consumer_cancel(subscription->own, err);
}

static Delivery *pop_whole(RabbitReceiver *self, Consumer *consumer)
{
    Delivery *delivery = g_queue_pop_head(&consumer->whole);
    self->whole_count--;
    self->base.waiting_bytes -= arena_size(delivery->arena);
    return delivery;
}

bool rabbit_unsubscribe(Receiver *receiver, Subscription *subscription, Error *err)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    Consumer *consumer = subscription->own;
    ChannelPair *channels = consumer->channels;
    while (consumer->whole.length > 0)
        delivery_free(pop_whole(self, consumer));
    for (size_t i = 0; i < ERRANDS_MAX; i++)
        if (self->errands[i].consumer == consumer)
            self->errands[i].consumer = NULL;
    g_queue_remove(&self->turns, consumer);
    g_ptr_array_remove(self->consumers, consumer);
    consumer_free(consumer);
    return !channels || channels_give_back(channels, err);
}

static bool has_errand(const RabbitReceiver *self, const Consumer *consumer)
{
    for (size_t i = 0; i < ERRANDS_MAX; i++)
        if (self->errands[i].consumer == consumer)
            return true;
    return false;
}

/* Takes the result of the errand that has ended there, and starts the next consumer's. */
static bool tend_errand(RabbitReceiver *self, ErrandPlace *place, Error *err)
{
    if (place->errand && errand_has_ended(place->errand)) {
        ErrandResult result = errand_finish(g_steal_pointer(&place->errand));
        Consumer *consumer = g_steal_pointer(&place->consumer);
        if (!consumer)
            stream_close(result.stream);
        else if (!consumer_take_errand(consumer, &result, err))
            return false;
    }
    for (guint left = self->consumers->len; !place->errand && left > 0; left--) {
        Consumer *consumer = self->consumers->pdata[self->errand_turn++ % self->consumers->len];
        place->errand = has_errand(self, consumer) ? NULL : consumer_start_errand(consumer);
        place->consumer = place->errand ? consumer : NULL;
    }
    return true;
}

static bool tend(RabbitReceiver *self, Error *err)
{
    if (clock_steady_us() < self->tend_us)
        return true;
    self->tend_us = clock_steady_us() + TEND_INTERVAL_US;
    for (guint i = 0; i < self->consumers->len; i++)
        if (!consumer_tend(self->consumers->pdata[i], self->consumers->len, self->is_caught_up,
                           err))
            return false;
    for (size_t i = 0; i < ERRANDS_MAX; i++)
        if (!tend_errand(self, &self->errands[i], err))
            return false;
    return start_waiting(self, err);
}

static bool take_frame(RabbitReceiver *self, const amqp_frame_t *frame, Error *err)
{
    Consumer *consumer = channels_route(self->channels, frame);
    if (!consumer)
        return true;
    guint before = consumer->whole.length;
    bool was_starting = consumer_is_starting(consumer);
    if (!consumer_take_frame(consumer, frame, err) || (was_starting && !start_waiting(self, err)))
        return false;
    if (consumer->whole.length == before)
        return true;
    self->whole_count++;
    self->base.waiting_bytes +=
        arena_size(((Delivery *)g_queue_peek_tail(&consumer->whole))->arena);
    if (before == 0)
        g_queue_push_tail(&self->turns, consumer);
    return true;
}

static bool read_ahead(RabbitReceiver *self, BatchLimits limits, Error *err)
{
    bool awaits_errand = self->errands[0].errand || self->errands[1].errand;
    int64_t deadline_us = clock_steady_us() +
                          (awaits_errand ? MIN(limits.wait_us, TEND_INTERVAL_US) : limits.wait_us);
    self->is_caught_up = false;
    while (self->whole_count < limits.letters && self->base.waiting_bytes < limits.bytes) {
        amqp_frame_t frame;
        int64_t wait_us = self->whole_count == 0 ? deadline_us - clock_steady_us() : 0;
        if (!link_read(self->link, wait_us, &frame, err))
            return false;
        self->is_caught_up = frame.frame_type == 0;
        if (self->is_caught_up)
            return true;
        if (!take_frame(self, &frame, err))
            return false;
    }
    return true;
}

/* Takes over the delivery. */
static void add_delivery(RabbitReceiver *self, Consumer *consumer, Delivery *delivery, Arena *arena,
                         Batch *batch)
{
    Interpreter interpreter = subscription_interpreter(consumer->subscription, &self->base);
    Ticket ticket = {.subscription = consumer->subscription, .receipt = &delivery->tag};
    Arrival arrival;
    Error err;
    if (!consumer->stream) {
        arrival = delivery_to_arrival(delivery, &interpreter);
    } else if (stream_take(consumer->stream, delivery, &interpreter, &arrival, &err)) {
        StreamPosition position = stream_position(consumer->stream);
        ticket.position = arena_copy(delivery->arena, &position, sizeof position);
    } else {
        subscription_fail(consumer->subscription, &err);
        delivery_free(delivery);
        return;
    }
    batch_add(arena, batch, arrival, ticket);
    arena_adopt(arena, delivery->arena);
}

bool rabbit_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    if (!read_ahead(self, limits, err) || !tend(self, err))
        return false;
    *out = (Batch){0};
    for (size_t bytes = 0;
         self->turns.length > 0 && out->count < limits.letters && bytes < limits.bytes;) {
        Consumer *consumer = g_queue_pop_head(&self->turns);
        Delivery *delivery = pop_whole(self, consumer);
        if (consumer->whole.length > 0)
            g_queue_push_tail(&self->turns, consumer);
        bytes += arena_size(delivery->arena);
        if (subscription_is_lost(consumer->subscription))
            delivery_free(delivery);
        else
            add_delivery(self, consumer, delivery, arena, out);
    }
    g_clear_pointer(&self->asking_link, link_close);
    return true;
}

/* One acknowledgement covers all earlier messages of its channel. */
bool rabbit_ack(G_GNUC_UNUSED Receiver *receiver, const Ticket *tickets, size_t count, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        Consumer *consumer = tickets[i].subscription->own;
        consumer->tag_to_ack = *(const uint64_t *)tickets[i].receipt;
        consumer->unacknowledged--;
    }
    for (size_t i = 0; i < count; i++) {
        Consumer *consumer = tickets[i].subscription->own;
        amqp_basic_ack_t ack = {.delivery_tag = consumer->tag_to_ack, .multiple = true};
        if (consumer->tag_to_ack == 0)
            continue;
        g_assert(consumer->channels->main.state == CHANNEL_IS_OPEN);
        consumer->tag_to_ack = 0;
        consumer->busy_us = clock_steady_us();
        if (!channel_send(&consumer->channels->main, AMQP_BASIC_ACK_METHOD, &ack, err))
            return false;
    }
    return true;
}

bool rabbit_hold(Receiver *receiver, size_t room_bytes, Error *err)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    size_t bytes =
        MIN(receiver->waiting_bytes + room_bytes, (size_t)self->consumers->len * HOLD_BYTES_MAX);
    return link_send_heartbeat(self->link, err) &&
           read_ahead(self, (BatchLimits){.letters = SIZE_MAX, .bytes = bytes}, err) &&
           tend(self, err);
}

bool rabbit_receiver_inspect(G_GNUC_UNUSED Receiver *receiver, Subscription *subscription,
                             Arena *arena, QueueFacts *out, G_GNUC_UNUSED Error *err)
{
    consumer_inspect(subscription->own, arena, out);
    return true;
}
