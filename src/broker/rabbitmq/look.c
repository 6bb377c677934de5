/* broker/rabbitmq/look.c: AMQP cannot browse. A queue's messages are fetched and never
 * acknowledged, so the broker takes them back however dlo ends. It is no subscription, whose end
 * would delete an auto-delete queue. A stream is simply read. */
#include "broker/rabbitmq/look.h"

#include "base/clock.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "broker/rabbitmq/stream/peek.h"

#include <string.h>

enum {
    STREAM_PREFETCH = 100
};

/* A stream that has begun its last chunk and is silent for this long has no more. */
#define STREAM_DRY_US (500 * MILLISECOND_US)
#define EMPTY_STREAM_US (2 * SECOND_US)

static const LookPrice classic_price = {
    "RabbitMQ hides these messages from consumers while dlo reads them. They keep their order, and "
    "come back marked as redelivered. A later drain then cannot tell messages with the same bytes "
    "apart: it marks the later ones doubtful, or keeps only one if they also have the same id",
    .may_lose = false};
static const LookPrice quorum_price = {
    "in a quorum queue, a look counts as a delivery of each message, and RabbitMQ drops a message "
    "that passes the queue's delivery limit (20 by default since 4.0; AMQP does not show it). The "
    "messages also come back marked as redelivered, and may be in another order",
    .may_lose = true};

typedef struct {
    Look *look;
    RabbitSettings settings;
    Link *link;
    Link *asking_link; /* On `link`, an answer would come behind a stream's deliveries. */
    PresenceCache *presences;
    Interpreter interpreter;
} RabbitLook;

static void rabbit_look_clear(RabbitLook *self)
{
    link_close(self->link);
    link_close(self->asking_link);
    presence_cache_free(self->presences);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RabbitLook, rabbit_look_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_free)

static Presence find_other_queue(void *context, const char *queue)
{
    RabbitLook *self = context;
    return link_ask_presence(&self->settings, self->look->broker->name, &self->asking_link, queue);
}

/* The next frame of the main channel; its type is 0 when none came within `wait_us`. */
static bool read_frame(Link *link, int64_t wait_us, amqp_frame_t *frame, Error *err)
{
    do {
        if (!link_read(link, wait_us, frame, err))
            return false;
    } while (frame->frame_type != 0 && frame->channel != CHANNEL_MAIN);
    return link->channel_is_open[CHANNEL_MAIN] ||
           error_set(err, ERROR_UNAVAILABLE, "RabbitMQ refused: %s", link->refusal.text);
}

static Delivery *begin_delivery(const Look *look, const amqp_basic_deliver_t *method)
{
    return delivery_begin(look->broker->name, look->drain.from, method);
}

static bool read_content(Link *link, Delivery *delivery, Error *err)
{
    while (!delivery_is_whole(delivery)) {
        amqp_frame_t frame;
        if (!read_frame(link, link->timeout_us, &frame, err) ||
            !(frame.frame_type != 0 ? delivery_add(delivery, &frame, err)
                                    : link_give_up(link, err)))
            return false;
    }
    return true;
}

static bool show(RabbitLook *self, Delivery *delivery, Error *err)
{
    return look_show(self->look, delivery_to_arrival(delivery, &self->interpreter).letter, err);
}

static bool fetch_one(RabbitLook *self, Error *err)
{
    Link *link = self->link;
    amqp_basic_get_t get = {.queue = amqp_cstring_bytes(self->look->drain.from)};
    amqp_frame_t frame;
    if (!link_send(link, CHANNEL_MAIN, AMQP_BASIC_GET_METHOD, &get, err) ||
        !read_frame(link, link->timeout_us, &frame, err))
        return false;
    self->look->has_more = false;
    if (frame_method(&frame) != AMQP_BASIC_GET_OK_METHOD)
        return frame_method(&frame) == AMQP_BASIC_GET_EMPTY_METHOD || link_give_up(link, err);
    const amqp_basic_get_ok_t *got = frame.payload.method.decoded;
    self->look->has_more = got->message_count > 0;
    g_autoptr(Delivery) delivery =
        begin_delivery(self->look, &(amqp_basic_deliver_t){.exchange = got->exchange,
                                                           .routing_key = got->routing_key});
    return read_content(link, delivery, err) && show(self, delivery, err);
}

/* A quorum queue shuffles the messages of a channel that closes, and this keeps nearly all in their
 * order. Before 4.0 it is no better, since it may move them to the back. */
static bool give_back_in_order(RabbitLook *self, Error *err)
{
    for (uint64_t tag = 1; tag <= self->look->seen; tag++)
        if (!link_send(self->link, CHANNEL_MAIN, AMQP_BASIC_NACK_METHOD,
                       &(amqp_basic_nack_t){.delivery_tag = tag, .requeue = true}, err))
            return false;
    return true;
}

static bool read_queue(RabbitLook *self, bool is_classic, Error *err)
{
    Look *look = self->look;
    if (look->waiting == 0)
        return true;
    if (!look->agree(look, is_classic ? classic_price : quorum_price, err))
        return false;
    bool is_well = true;
    for (look->has_more = true; is_well && look->has_more && !look_is_full(look);)
        is_well = fetch_one(self, err);
    Error ignored;
    if (is_classic || !rabbit_is_at_least(self->link, 4, 0) || self->link->broken ||
        !self->link->channel_is_open[CHANNEL_MAIN])
        return is_well;
    return give_back_in_order(self, is_well ? err : &ignored) && is_well;
}

/* Acknowledging only asks a stream for more. */
static bool take_from_stream(RabbitLook *self, const amqp_frame_t *frame, StreamPosition *position,
                             Error *err)
{
    if (frame_method(frame) != AMQP_BASIC_DELIVER_METHOD)
        return error_set(err, ERROR_UNAVAILABLE, "the stream was deleted, or its node has failed");
    g_autoptr(Delivery) delivery = begin_delivery(self->look, frame->payload.method.decoded);
    return read_content(self->link, delivery, err) &&
           stream_read_position(delivery, position, err) && show(self, delivery, err) &&
           link_send(self->link, CHANNEL_MAIN, AMQP_BASIC_ACK_METHOD,
                     &(amqp_basic_ack_t){.delivery_tag = delivery->tag}, err);
}

static bool read_stream(RabbitLook *self, Error *err)
{
    Look *look = self->look;
    Link *link = self->link;
    StreamPosition last;
    if (!stream_peek(link, look->drain.from, STREAM_LAST,
                     look->waiting > 0 ? link->timeout_us : EMPTY_STREAM_US, &last, err))
        return false;
    look->waiting = -1; /* The count is some seconds old. */
    if (last.offset < 0)
        return true;
    amqp_table_entry_t start = stream_start_argument(STREAM_FIRST);
    amqp_basic_consume_t consume = {.queue = amqp_cstring_bytes(look->drain.from),
                                    .arguments = {1, &start}};
    if (!link_demand(link, CHANNEL_MAIN, AMQP_BASIC_CONSUME_METHOD, &consume, err))
        return false;
    for (StreamPosition position = STREAM_BEGINNING;;) {
        bool may_be_dry = position.offset >= last.offset;
        amqp_frame_t frame;
        if (!read_frame(link, may_be_dry ? STREAM_DRY_US : link->timeout_us, &frame, err))
            return false;
        if (frame.frame_type == 0)
            return may_be_dry || link_give_up(link, err);
        look->has_more = look_is_full(look);
        if (look->has_more)
            return true;
        if (!take_from_stream(self, &frame, &position, err))
            return false;
    }
}

/* RabbitMQ names the type as it refuses a stream's argument. Before 3.8 all queues are classic. */
static bool proved_classic(const Link *link)
{
    return g_str_has_suffix(link->refusal.text, "of queue type rabbit_classic_queue") ||
           !rabbit_is_at_least(link, 3, 8);
}

bool rabbit_look(Look *look, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_auto(RabbitLook) self = {.look = look};
    const char *queue = look->drain.from;
    QueueFacts facts;
    self.presences = presence_cache_new((QueueLookup){find_other_queue, &self});
    self.interpreter = broker_interpreter(arena, &rabbitmq_driver, look->broker, &look->drain,
                                          presence_cache_lookup(self.presences));
    if (!rabbit_settings_read(arena, look->broker, &self.settings, err) ||
        !link_open(&self.settings, "dlo peek", 0, &self.link, err) ||
        !link_find_queue(self.link, bytes_of_string(queue), &facts, err))
        return false;
    if (facts.exists == FACT_NO && link_found_queue_down(self.link))
        return error_set(err, ERROR_UNAVAILABLE, "the queue or its node has failed");
    if (facts.exists == FACT_NO)
        return error_set(err, ERROR_NOT_FOUND, "vhost %s has no queue %s", self.settings.vhost,
                         queue);
    look->waiting = facts.depth;
    if (facts.consumers > 0)
        look->blind_spot =
            "the queue has a consumer, and dlo does not see the messages that it holds";

    bool is_stream = false;
    if (!stream_detect(self.link, queue, &is_stream, err))
        return false;
    bool is_classic = proved_classic(self.link);
    /* Both channels are used before the link takes large frames. */
    if (!link_find_queue(self.link, bytes_of_string(queue), &facts, err) ||
        !link_demand(self.link, CHANNEL_MAIN, AMQP_BASIC_QOS_METHOD,
                     &(amqp_basic_qos_t){.prefetch_count = STREAM_PREFETCH}, err))
        return false;
    delivery_allow_large_frames(self.link);
    if (is_stream)
        look->blind_spot = NULL;
    return is_stream ? read_stream(&self, err) : read_queue(&self, is_classic, err);
}
