/* broker/pulsar/receiver.c: messages come on one connection to each broker. Questions that it waits
 * for go on another, where the answer need not wait behind messages.
 *
 * An entry is acknowledged with the last of its letters. So after a crash a batch comes again as a
 * whole, and the store recognises those of its messages that it has. */
#include "broker/pulsar/receiver.h"

#include "base/clock.h"
#include "broker/pulsar/drain/choice.h"
#include "broker/pulsar/drain/drain.h"
#include "broker/pulsar/pulsar.h"

enum {
    READ_AHEAD_BYTES_MAX = 16 << 20
};

#define READING_MAX_US (100 * MILLISECOND_US)
#define GOODBYE_TIMEOUT_US (5 * SECOND_US)

typedef struct {
    Receiver base;
    PulsarConsumers consumers;
    PulsarCluster *questions;
    PulsarSchemas *schemas;
    PresenceCache *presences;
    GPtrArray *drains;
    PulsarContents open; /* The parcel whose letters are being handed on. */
} PulsarReceiver;

/* In the ticket of a parcel's last letter. The others have none. */
typedef struct {
    uint64_t consumer_id;
    size_t count;
    PulsarPlace places[];
} PulsarReceipt;

static bool is_wanted(const Subscription *subscription)
{
    return subscription->state == SUBSCRIPTION_STARTING || subscription->state == SUBSCRIPTION_LIVE;
}

static PulsarConsumer *find_asker(const PulsarReceiver *self, const PulsarLink *link,
                                  uint64_t request_id)
{
    for (guint d = 0; request_id != 0 && d < self->drains->len; d++) {
        const GPtrArray *consumers = ((PulsarDrain *)self->drains->pdata[d])->consumers;
        for (guint i = 0; i < consumers->len; i++) {
            PulsarConsumer *consumer = consumers->pdata[i];
            if (consumer->search.link == link && consumer->search.request_id == request_id)
                return consumer;
        }
    }
    return NULL;
}

static void take_frame(PulsarLink *link, PulsarFrame frame, void *context)
{
    PulsarReceiver *self = context;
    const PulsarCommand *command = frame.command;
    PulsarConsumer *consumer = NULL;
    switch (command->type) {
    case PULSAR_COMMAND__TYPE__MESSAGE:
        consumer = pulsar_consumer_of(&self->consumers, command->message->consumer_id);
        if (consumer && is_wanted(consumer->subscription))
            pulsar_consumer_take_message(consumer, frame);
        break;
    case PULSAR_COMMAND__TYPE__CLOSE_CONSUMER:
        consumer = pulsar_consumer_of(&self->consumers, command->close_consumer->id);
        if (consumer)
            pulsar_consumer_take_closing(consumer);
        break;
    case PULSAR_COMMAND__TYPE__ACTIVE_CONSUMER_CHANGE:
        consumer =
            pulsar_consumer_of(&self->consumers, command->active_consumer_change->consumer_id);
        if (consumer)
            consumer->is_standby = !command->active_consumer_change->is_active;
        break;
    default:
        consumer = find_asker(self, link, pulsar_answered_request(command));
        if (consumer)
            pulsar_consumer_take_answer(consumer, command);
    }
}

static Presence find_topic(void *context, const char *topic)
{
    const PulsarReceiver *self = context;
    return pulsar_topic_presence(self->questions, self->base.broker->name, topic);
}

static void free_drain(void *drain)
{
    pulsar_drain_free(drain);
}

bool pulsar_receiver_open(const BrokerConfig *broker, const DrainMemory *memory, Receiver **out,
                          Error *err)
{
    PulsarReceiver *self = g_new(PulsarReceiver, 1);
    *self = (PulsarReceiver){
        .base = {.driver = &pulsar_driver,
                 .broker = broker,
                 .capacity = PULSAR_DRAINS_PER_RECEIVER},
        .consumers.by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
        .presences = presence_cache_new((QueueLookup){find_topic, self}),
        .drains = g_ptr_array_new_with_free_func(free_drain),
    };
    g_autoptr(Receiver) owned = &self->base;
    owned->interpreter.lookup = presence_cache_lookup(self->presences);
    if (!pulsar_cluster_open(broker, (PulsarListener){0}, &self->questions, err) ||
        !pulsar_cluster_open(broker, (PulsarListener){take_frame, self}, &self->consumers.cluster,
                             err))
        return false;
    Arena *arena = self->questions->arena;
    /* The broker spreads partitions over the replicas by their names. */
    self->consumers.name = arena_printf(arena, "dlo-%s", id_format(arena, id_new(clock_now_us())));
    self->consumers.store = id_format(arena, memory->store);
    self->schemas = pulsar_schemas_new(self->questions);
    *out = g_steal_pointer(&owned);
    return true;
}

bool pulsar_subscribe(Receiver *receiver, Subscription *subscription, G_GNUC_UNUSED Error *err)
{
    PulsarReceiver *self = (PulsarReceiver *)receiver;
    subscription->own = pulsar_drain_new(&self->consumers, subscription);
    g_ptr_array_add(self->drains, subscription->own);
    return true;
}

bool pulsar_finish(G_GNUC_UNUSED Receiver *receiver, Subscription *subscription,
                   G_GNUC_UNUSED Error *err)
{
    subscription->state = SUBSCRIPTION_FINISHED;
    return true;
}

bool pulsar_unsubscribe(Receiver *receiver, Subscription *subscription, Error *err)
{
    PulsarReceiver *self = (PulsarReceiver *)receiver;
    g_ptr_array_remove(self->drains, subscription->own);
    return pulsar_cluster_flush(self->consumers.cluster, err);
}

static void count_waiting(PulsarReceiver *self)
{
    self->base.waiting_bytes = self->consumers.ready_bytes + self->consumers.chunk_bytes +
                               (self->open.parcel ? pulsar_parcel_size(self->open.parcel) : 0) +
                               (self->open.inflated ? g_bytes_get_size(self->open.inflated) : 0);
}

static bool tend(PulsarReceiver *self, Error *err)
{
    for (guint i = 0; i < self->drains->len; i++) {
        PulsarDrain *drain = self->drains->pdata[i];
        if (!is_wanted(drain->subscription))
            continue;
        pulsar_drain_check_owners(drain, self->base.broker->management);
        pulsar_drain_tend(drain);
    }
    count_waiting(self);
    return pulsar_cluster_flush(self->consumers.cluster, err);
}

static bool review(PulsarReceiver *self, Error *err)
{
    bool has_read = false;
    /* It answers the broker's pings. */
    if (!pulsar_cluster_read(self->questions, 0, &has_read, err))
        return false;
    for (guint i = 0; i < self->drains->len; i++) {
        PulsarDrain *drain = self->drains->pdata[i];
        if (is_wanted(drain->subscription) &&
            !pulsar_drain_review(drain, self->questions, self->base.broker, self->drains->len, err))
            return false;
    }
    return true;
}

/* NULL when the parcel is to be delivered again, or to nobody. */
static PulsarConsumer *consumer_of_parcel(const PulsarReceiver *self, const PulsarParcel *parcel)
{
    PulsarConsumer *consumer = pulsar_consumer_of(&self->consumers, parcel->consumer_id);
    return consumer && is_wanted(consumer->subscription) ? consumer : NULL;
}

/* Of the open parcel, after opening the next if need be; NULL when none is ready. */
static PulsarConsumer *next_consumer(PulsarReceiver *self)
{
    PulsarConsumer *consumer =
        self->open.parcel ? consumer_of_parcel(self, self->open.parcel) : NULL;
    if (!consumer)
        pulsar_contents_close(&self->open);
    while (!consumer && self->consumers.ready.length > 0) {
        g_autoptr(PulsarParcel) parcel = g_queue_pop_head(&self->consumers.ready);
        self->consumers.ready_bytes -= pulsar_parcel_size(parcel);
        consumer = consumer_of_parcel(self, parcel);
        if (consumer)
            self->open = pulsar_contents_open(g_steal_pointer(&parcel));
    }
    return consumer;
}

static PulsarReceipt *receipt_of(Arena *arena, const PulsarParcel *parcel)
{
    size_t count = parcel->chunk_place_count + 1;
    PulsarReceipt *receipt = arena_alloc(arena, 1, sizeof *receipt + count * sizeof(PulsarPlace));
    receipt->consumer_id = parcel->consumer_id;
    receipt->count = count;
    for (size_t i = 0; i < count; i++)
        receipt->places[i] = i + 1 < count ? parcel->chunk_places[i] : parcel->place;
    return receipt;
}

static bool add_letter(PulsarReceiver *self, PulsarConsumer *consumer, Arena *arena, Batch *batch,
                       Error *err)
{
    Subscription *subscription = consumer->subscription;
    Interpreter interpreter = subscription_interpreter(subscription, &self->base);
    Arrival arrival;
    if (!pulsar_read_arrival(&self->open, consumer->partition, self->schemas, &interpreter, arena,
                             &arrival, err)) {
        if (!pulsar_cluster_is_sound(self->questions))
            return false;
        pulsar_consumer_fail(consumer, err);
        return true;
    }
    if (!pulsar_cluster_is_sound(self->questions))
        return error_set(err, ERROR_UNAVAILABLE, "the connection to Pulsar was lost");
    Ticket ticket = {.subscription = subscription};
    if (self->open.taken == self->open.count) {
        PulsarReceipt *receipt = ticket.receipt = receipt_of(arena, self->open.parcel);
        consumer->handed += (int64_t)receipt->count;
        pulsar_contents_close(&self->open);
    }
    subscription->state = SUBSCRIPTION_LIVE;
    batch_add(arena, batch, arrival, ticket);
    return true;
}

/* Until a parcel is ready or nothing more comes, but not for long past the deadline. */
static bool read_frames(PulsarReceiver *self, int64_t deadline_us, Error *err)
{
    PulsarCluster *cluster = self->consumers.cluster;
    int64_t end_us = MAX(deadline_us, clock_steady_us()) + READING_MAX_US;
    while (self->consumers.ready.length == 0 && clock_steady_us() < end_us) {
        bool has_read = false;
        if (!pulsar_cluster_read(cluster, 0, &has_read, err))
            return false;
        if (has_read)
            continue;
        /* Before it waits, it sends what the frames so far have called for. */
        if (!tend(self, err))
            return false;
        int64_t since_us = clock_steady_us();
        if (self->consumers.ready.length > 0 || since_us >= deadline_us)
            break;
        if (!pulsar_cluster_read(cluster, deadline_us, &has_read, err))
            return false;
        self->consumers.waited_us += MIN(clock_steady_us(), deadline_us) - since_us;
    }
    return true;
}

bool pulsar_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err)
{
    PulsarReceiver *self = (PulsarReceiver *)receiver;
    int64_t deadline_us = clock_steady_us() + limits.wait_us;
    size_t size_before = arena_size(arena);
    Batch batch = {0};
    pulsar_schemas_end_sharing(self->schemas);
    if (!review(self, err))
        return false;
    while (batch.count < limits.letters && arena_size(arena) - size_before < limits.bytes) {
        PulsarConsumer *consumer = next_consumer(self);
        if (!consumer && !read_frames(self, batch.count > 0 ? 0 : deadline_us, err))
            return false;
        consumer = consumer ? consumer : next_consumer(self);
        if (!consumer)
            break;
        if (!add_letter(self, consumer, arena, &batch, err))
            return false;
    }
    *out = batch;
    return tend(self, err);
}

bool pulsar_ack(Receiver *receiver, const Ticket *tickets, size_t count, Error *err)
{
    PulsarReceiver *self = (PulsarReceiver *)receiver;
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(PulsarPlace));
    PulsarConsumer *owner = NULL; /* Of those places. */
    for (size_t i = 0; i < count; i++) {
        const PulsarReceipt *receipt = tickets[i].receipt;
        PulsarConsumer *consumer =
            receipt ? pulsar_consumer_of(&self->consumers, receipt->consumer_id) : NULL;
        if (!consumer)
            continue;
        if (owner && owner != consumer)
            pulsar_consumer_ack(owner, places);
        owner = consumer;
        owner->unsettled--;
        g_array_append_vals(places, receipt->places, (guint)receipt->count);
    }
    if (owner)
        pulsar_consumer_ack(owner, places);
    return pulsar_cluster_flush(self->consumers.cluster, err);
}

/* It reads ahead so that it goes on hearing of the backlog, and of a topic that moves. */
bool pulsar_hold(Receiver *receiver, size_t room_bytes, Error *err)
{
    PulsarReceiver *self = (PulsarReceiver *)receiver;
    PulsarCluster *cluster = self->consumers.cluster;
    size_t bytes_max = MIN(receiver->waiting_bytes + room_bytes, READ_AHEAD_BYTES_MAX);
    bool has_read = true;
    for (; has_read && receiver->waiting_bytes < bytes_max; count_waiting(self))
        if (!pulsar_cluster_read(cluster, 0, &has_read, err))
            return false;
    for (size_t i = 0; has_read && i < cluster->link_count; i++)
        if (!pulsar_link_keep_alive(cluster->links[i], err))
            return false;
    /* A topic that is new needs its subscription now, or Pulsar may delete its messages. */
    return review(self, err) && tend(self, err);
}

bool pulsar_receiver_inspect(Receiver *receiver, Subscription *subscription, Arena *arena,
                             QueueFacts *out, G_GNUC_UNUSED Error *err)
{
    *out = pulsar_drain_facts(subscription->own, receiver->broker->name, arena);
    return true;
}

static void free_parcel(void *parcel)
{
    pulsar_parcel_free(parcel);
}

void pulsar_receiver_close(Receiver *receiver)
{
    PulsarReceiver *self = (PulsarReceiver *)receiver;
    PulsarCluster *cluster = self->consumers.cluster;
    g_ptr_array_set_size(self->drains, 0);
    /* A socket that is closed with messages unread is reset, which could lose the last
     * acknowledgements. */
    if (cluster && pulsar_cluster_is_sound(cluster)) {
        cluster->settings.timeout_us = MIN(cluster->settings.timeout_us, GOODBYE_TIMEOUT_US);
        pulsar_cluster_is_alive(cluster);
    }
    pulsar_cluster_close(cluster);
    pulsar_contents_close(&self->open);
    g_queue_clear_full(&self->consumers.ready, free_parcel);
    g_hash_table_unref(self->consumers.by_id);
    g_ptr_array_unref(self->drains);
    pulsar_schemas_free(self->schemas);
    presence_cache_free(self->presences);
    pulsar_cluster_close(self->questions);
    g_free(self);
}
