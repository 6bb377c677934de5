/* broker/rabbitmq/receiver.c: one consumer of one queue.
 * What the broker has sent ahead waits in the socket until it is wanted, which bounds memory. */
#include "broker/rabbitmq/receiver.h"

#include "base/clock.h"
#include "broker/rabbitmq/delivery.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "broker/rabbitmq/stream/peek.h"
#include "broker/rabbitmq/stream/stream.h"

/* How much to read while holding. The broker hangs up on a consumer that leaves its socket full. */
#define HOLD_BYTES_MAX (16 << 20)
#define ASK_INTERVAL_US SECOND_US
/* A stream that had room to send and sent nothing for this long has nothing left. */
#define DRY_US (500 * MILLISECOND_US)
/* RabbitMQ 4 cancels the consumers of a quorum queue some time before it forgets the queue. */
#define DELETION_US (3 * SECOND_US)
#define DELETION_POLL_US (100 * MILLISECOND_US)

typedef struct {
    Receiver base;
    Arena *arena;
    const BrokerConfig *broker;
    const DrainConfig *drain;
    RabbitSettings settings;
    Link *link;
    /* For questions about other queues, while a batch is read. On `link` their answers would come
     * behind the deliveries. */
    Link *asking_link;
    PresenceCache *presences;
    Interpreter interpreter;
    Stream *stream; /* NULL for any other kind of queue. */
    size_t unacknowledged;
    int64_t busy_us; /* When a message last came or was acknowledged. */
    Delivery *partial;
    GQueue whole; /* Of Delivery. */
    size_t whole_bytes;
    QueueFacts facts;
    bool counts_deliveries; /* The queue has shown that it is a quorum queue. */
    int64_t next_ask_us;    /* Never, while an answer is due. */
} RabbitReceiver;

static Presence find_other_queue(void *context, const char *queue)
{
    RabbitReceiver *self = context;
    QueueFacts facts;
    Error err;
    if ((!self->asking_link &&
         !link_open(&self->settings, "dlo drain check", 0, &self->asking_link, &err)) ||
        !link_find_queue(self->asking_link, bytes_of_string(queue), &facts, &err)) {
        g_clear_pointer(&self->asking_link, link_close);
        return presence_unanswered(self->broker->name, queue, &err);
    }
    return link_found_queue_down(self->asking_link) ? PRESENCE_EXISTS : presence_in(&facts);
}

static RabbitReceiver *receiver_new(const BrokerConfig *broker, const DrainConfig *drain)
{
    RabbitReceiver *self = g_new0(RabbitReceiver, 1);
    self->base.driver = &rabbitmq_driver;
    self->arena = arena_new();
    self->broker = broker;
    self->drain = drain;
    self->presences = presence_cache_new((QueueLookup){find_other_queue, self});
    self->interpreter = broker_interpreter(self->arena, &rabbitmq_driver, broker, drain,
                                           presence_cache_lookup(self->presences));
    return self;
}

/* Connects, and finds out whether the queue exists and whether it is a stream. */
static bool find_queue(RabbitReceiver *self, bool *is_stream, Error *err)
{
    const char *queue = self->drain->from;
    const char *name = arena_printf(self->arena, "dlo drain %s", queue);
    return rabbit_settings_read(self->arena, self->broker, &self->settings, err) &&
           link_open(&self->settings, name, self->settings.heartbeat_s, &self->link, err) &&
           link_find_queue(self->link, bytes_of_string(queue), &self->facts, err) &&
           (self->facts.exists == FACT_NO || stream_detect(self->link, queue, is_stream, err));
}

static bool subscribe(RabbitReceiver *self, Error *err)
{
    Link *link = self->link;
    const char *queue = self->drain->from;
    amqp_basic_qos_t qos = {.prefetch_count = (uint16_t)self->settings.prefetch};
    amqp_basic_consume_t consume = {.queue = amqp_cstring_bytes(queue),
                                    .consumer_tag = amqp_cstring_bytes(DRAIN_CONSUMER_TAG)};
    amqp_table_entry_t start;
    if (self->stream) {
        start = stream_next_argument(self->stream);
        consume.arguments = (amqp_table_t){1, &start};
    }
    /* Asking again opens the spare channel, which `stream_detect` has left closed. */
    if (!link_find_queue(link, bytes_of_string(queue), &self->facts, err) ||
        !link_demand(link, CHANNEL_MAIN, AMQP_BASIC_QOS_METHOD, &qos, err))
        return false;
    delivery_allow_large_frames(link);
    self->facts.consumers += self->facts.consumers >= 0;
    bool subscribed = link_demand(link, CHANNEL_MAIN, AMQP_BASIC_CONSUME_METHOD, &consume, err);
    self->busy_us = clock_steady_us();
    return subscribed;
}

bool rabbit_receiver_open(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Receiver **out, Error *err)
{
    RabbitReceiver *self = receiver_new(broker, drain);
    g_autoptr(Receiver) receiver = &self->base;
    bool is_stream = false;
    if (!find_queue(self, &is_stream, err))
        return false;
    if (self->facts.exists == FACT_NO)
        return error_set(err, ERROR_NOT_FOUND, "vhost %s has no queue %s", self->settings.vhost,
                         drain->from);
    if ((is_stream &&
         !stream_open(&self->settings, drain->from, memory->position, &self->stream, err)) ||
        !subscribe(self, err))
        return false;
    *out = g_steal_pointer(&receiver);
    return true;
}

void rabbit_receiver_close(Receiver *receiver)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    link_close(self->link);
    link_close(self->asking_link);
    presence_cache_free(self->presences);
    stream_close(self->stream);
    delivery_free(self->partial);
    while (self->whole.length > 0)
        delivery_free(g_queue_pop_head(&self->whole));
    arena_free(self->arena);
    g_free(self);
}

static bool take_content(RabbitReceiver *self, const amqp_frame_t *frame, Error *err)
{
    if (!self->partial)
        return error_set(err, ERROR_CORRUPT, "RabbitMQ sent content without a delivery");
    if (!delivery_add(self->partial, frame, err))
        return false;
    self->busy_us = clock_steady_us();
    if (delivery_is_whole(self->partial)) {
        self->counts_deliveries |= self->partial->redelivered &&
                                   header_first(self->partial->letter->message, "x-delivery-count");
        self->unacknowledged++;
        self->whole_bytes += arena_size(self->partial->arena);
        g_queue_push_tail(&self->whole, g_steal_pointer(&self->partial));
    }
    return true;
}

static void take_facts(RabbitReceiver *self, const amqp_queue_declare_ok_t *answer)
{
    self->facts.depth = answer ? (int64_t)answer->message_count : -1;
    self->facts.consumers = answer ? (int64_t)answer->consumer_count : -1;
    self->next_ask_us = clock_steady_us() + ASK_INTERVAL_US;
}

/* Like `link_find_queue`, but gives a deletion that is under way the time to end. */
static bool find_lasting_queue(Link *link, const char *queue, QueueFacts *out, Error *err)
{
    int64_t deadline_us = clock_steady_us() + DELETION_US;
    while (link_find_queue(link, bytes_of_string(queue), out, err)) {
        if (out->exists != FACT_YES || clock_steady_us() > deadline_us)
            return true;
        g_usleep(DELETION_POLL_US);
    }
    return false;
}

/* A cancel carries no reason, so this looks for the queue. It asks on a new connection, because on
 * the old one an answer from before the cancel may still be on its way. */
static bool explain_cancel(const RabbitReceiver *self, Error *err)
{
    Link *link = NULL;
    QueueFacts facts;
    bool asked = link_open(&self->settings, "dlo drain check", 0, &link, err) &&
                 find_lasting_queue(link, self->drain->from, &facts, err);
    bool is_down = asked && link_found_queue_down(link);
    link_close(link);
    if (!asked)
        return error_wrap(err, "RabbitMQ ended the subscription");
    if (is_down)
        return error_set(err, ERROR_UNAVAILABLE, "the queue or its node has failed");
    if (facts.exists == FACT_NO)
        return error_set(err, ERROR_UNAVAILABLE, "the queue was deleted");
    return error_set(err, ERROR_UNAVAILABLE,
                     "RabbitMQ ended the subscription%s. Since 4.3 it does that when a message "
                     "stays unacknowledged for longer than its consumer timeout, as when the store "
                     "is down; such messages are delivered again",
                     facts.exists == FACT_YES ? ", and the queue is still there" : "");
}

static bool take_frame(RabbitReceiver *self, const amqp_frame_t *frame, Error *err)
{
    if (frame->frame_type == AMQP_FRAME_HEADER || frame->frame_type == AMQP_FRAME_BODY)
        return take_content(self, frame, err);
    switch (frame_method(frame)) {
    case AMQP_BASIC_DELIVER_METHOD:
        if (self->partial)
            return error_set(err, ERROR_CORRUPT, "RabbitMQ left a message unfinished");
        self->partial =
            delivery_begin(self->broker->name, self->drain->from, frame->payload.method.decoded);
        return true;
    case AMQP_QUEUE_DECLARE_OK_METHOD:
        take_facts(self, frame->payload.method.decoded);
        return true;
    case AMQP_BASIC_CANCEL_METHOD:
        return explain_cancel(self, err);
    case AMQP_CHANNEL_CLOSE_METHOD:
        take_facts(self, NULL);
        return frame->channel != CHANNEL_MAIN ||
               error_set(err, ERROR_UNAVAILABLE, "RabbitMQ closed the channel: %s",
                         self->link->refusal.text);
    default:
        return true;
    }
}

/* The answer comes among the deliveries. */
static bool ask_for_facts(RabbitReceiver *self, Error *err)
{
    if (clock_steady_us() < self->next_ask_us || !self->link->channel_is_open[CHANNEL_SPARE])
        return true;
    self->next_ask_us = INT64_MAX;
    amqp_queue_declare_t declare = {.queue = amqp_cstring_bytes(self->drain->from),
                                    .passive = true};
    return link_send(self->link, CHANNEL_SPARE, AMQP_QUEUE_DECLARE_METHOD, &declare, err);
}

static bool read_ahead(RabbitReceiver *self, BatchLimits limits, Error *err)
{
    int64_t deadline_us = clock_steady_us() + limits.wait_us;
    while (self->whole.length < limits.letters && self->whole_bytes < limits.bytes) {
        amqp_frame_t frame;
        int64_t wait_us = self->whole.length == 0 ? deadline_us - clock_steady_us() : 0;
        if (!link_read(self->link, wait_us, &frame, err))
            return false;
        if (frame.frame_type == 0)
            return true;
        if (!take_frame(self, &frame, err))
            return false;
    }
    return true;
}

bool rabbit_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    if (!ask_for_facts(self, err) || !read_ahead(self, limits, err))
        return false;
    size_t room = MIN(self->whole.length, limits.letters);
    *out = (Batch){0};
    if (room == 0)
        return true;

    uint64_t *last_tag = out->receipt = ARENA_NEW(arena, uint64_t, 1);
    out->arrivals = ARENA_NEW(arena, Arrival, room);
    for (size_t bytes = 0; out->count < room && bytes < limits.bytes;) {
        Delivery *delivery = g_queue_pop_head(&self->whole);
        bytes += arena_size(delivery->arena);
        self->whole_bytes -= arena_size(delivery->arena);
        Arrival *arrival = &out->arrivals[out->count++];
        bool taken = true;
        if (self->stream)
            taken = stream_take(self->stream, delivery, &self->interpreter, arrival, err);
        else
            *arrival = delivery_to_arrival(delivery, &self->interpreter);
        *last_tag = delivery->tag;
        arena_adopt(arena, delivery->arena);
        if (!taken)
            return false;
    }
    g_clear_pointer(&self->asking_link, link_close);
    if (self->stream) {
        StreamPosition *position = ARENA_NEW(arena, StreamPosition, 1);
        *position = stream_position(self->stream);
        out->position = position;
    }
    return true;
}

bool rabbit_ack(Receiver *receiver, const Batch *batch, Error *err)
{
    if (batch->count == 0)
        return true;
    amqp_basic_ack_t ack = {.delivery_tag = *(const uint64_t *)batch->receipt, .multiple = true};
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    self->unacknowledged -= batch->count;
    self->busy_us = clock_steady_us();
    return link_send(self->link, CHANNEL_MAIN, AMQP_BASIC_ACK_METHOD, &ack, err);
}

bool rabbit_hold(Receiver *receiver, Error *err)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    return link_send_heartbeat(self->link, err) && ask_for_facts(self, err) &&
           read_ahead(self, (BatchLimits){.letters = SIZE_MAX, .bytes = HOLD_BYTES_MAX}, err);
}

bool rabbit_receiver_inspect(Receiver *receiver, Arena *arena, QueueFacts *out,
                             G_GNUC_UNUSED Error *err)
{
    RabbitReceiver *self = (RabbitReceiver *)receiver;
    *out = self->facts;
    if (self->stream) {
        bool is_dry = self->unacknowledged == 0 && clock_steady_us() - self->busy_us > DRY_US;
        stream_inspect(self->stream, is_dry, arena, out);
        return true;
    }
    if (out->depth >= 0)
        out->depth += self->whole.length;
    if (self->counts_deliveries)
        ARENA_APPEND(arena, out->warnings, out->warning_count,
                     "this quorum queue has had to redeliver, and drops a message that passes its "
                     "delivery limit (20 by default since RabbitMQ 4.0): give it a delivery-limit "
                     "of 1000000");
    return true;
}

bool rabbit_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err)
{
    RabbitReceiver *self = receiver_new(broker, drain);
    g_autoptr(Receiver) receiver = &self->base;
    bool is_stream = false;
    bool is_at_end = false;
    if (!find_queue(self, &is_stream, err))
        return false;
    *out = self->facts;
    if (!is_stream)
        return true;
    if (!stream_open(&self->settings, drain->from, memory ? memory->position : STREAM_BEGINNING,
                     &self->stream, err) ||
        !stream_is_at_end(self->stream, &is_at_end, err))
        return false;
    stream_inspect(self->stream, is_at_end, arena, out);
    if (!memory)
        out->depth = -1;
    return true;
}
