/* broker/rabbitmq/delivery.c: assembling a message, and knowing it again when it is redelivered. */
#include "broker/rabbitmq/delivery.h"

#include "base/digest.h"
#include "broker/rabbitmq/amqp/properties.h"
#include "broker/rabbitmq/dialects.h"

#include <string.h>

/* RabbitMQ's max_message_size cannot be set higher. */
#define BODY_BYTES_MAX (UINT64_C(512) << 20)
/* The broker delivers a header frame that dead-lettering has pushed past frame_max, and the library
 * would refuse it for ever. Memory is used only for the frames that do come. */
#define FRAME_BYTES_MAX (128 << 20)

void delivery_allow_large_frames(Link *link)
{
    if (amqp_tune_connection(link->state, amqp_get_channel_max(link->state), FRAME_BYTES_MAX,
                             amqp_get_heartbeat(link->state)) != AMQP_STATUS_OK)
        g_error("no memory for a connection to RabbitMQ");
}

Delivery *delivery_begin(const char *broker, const char *queue, const amqp_basic_deliver_t *method)
{
    Arena *arena = arena_new();
    Delivery *delivery = ARENA_NEW(arena, Delivery, 1);
    *delivery = (Delivery){
        .arena = arena,
        .tag = method->delivery_tag,
        .redelivered = method->redelivered,
        .letter = letter_new(arena),
    };
    Source *source = delivery->letter->source = PROTO_NEW(arena, source);
    source->broker = delivery->letter->origin->broker = broker;
    source->queue = queue;
    source->exchange = dialect_name(arena, from_amqp(method->exchange));
    source->routing_key = bytes_copy(arena, from_amqp(method->routing_key));
    return delivery;
}

void delivery_free(Delivery *delivery)
{
    if (delivery)
        arena_free(delivery->arena);
}

bool delivery_add(Delivery *delivery, const amqp_frame_t *frame, Error *err)
{
    Letter *letter = delivery->letter;
    if (frame->frame_type == AMQP_FRAME_HEADER && !letter->message &&
        frame->payload.properties.class_id == AMQP_BASIC_CLASS &&
        frame->payload.properties.body_size <= BODY_BYTES_MAX) {
        size_t size = frame->payload.properties.body_size;
        properties_decode(delivery->arena, frame->payload.properties.decoded,
                          frame->payload.properties.raw.len, letter);
        message_set_body(letter->message, bytes_of(arena_alloc(delivery->arena, size, 1), size));
        return true;
    }
    if (frame->frame_type == AMQP_FRAME_BODY && letter->message &&
        frame->payload.body_fragment.len <= letter->message->body.len - delivery->body_filled) {
        amqp_bytes_t fragment = frame->payload.body_fragment;
        memcpy(letter->message->body.data + delivery->body_filled, fragment.bytes, fragment.len);
        delivery->body_filled += fragment.len;
        return true;
    }
    return error_set(err, ERROR_CORRUPT, "RabbitMQ sent a frame that does not fit its message");
}

bool delivery_is_whole(const Delivery *delivery)
{
    const Message *message = delivery->letter->message;
    return message && delivery->body_filled == message->body.len;
}

/* A header of the message itself, with its members. */
typedef struct {
    Header **first;
    size_t count;
} HeaderSpan;

static int compare_spans(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return bytes_compare((*((const HeaderSpan *)a)->first)->name,
                         (*((const HeaderSpan *)b)->first)->name);
}

/* A quorum queue writes its counters into a redelivery, and sorts the headers as it does so. */
static void undo_redelivery(Arena *arena, Message *message)
{
    static const char *const counters[] = {"x-delivery-count", "x-acquired-count"};
    header_remove(arena, message, counters, G_N_ELEMENTS(counters));

    HeaderSpan *spans = ARENA_NEW(arena, HeaderSpan, message->n_headers);
    int span_count = 0;
    for (size_t i = 0; i < message->n_headers; i += spans[span_count++].count)
        spans[span_count] = (HeaderSpan){&message->headers[i], header_skip(message, i) - i};
    g_qsort_with_data(spans, span_count, sizeof *spans, compare_spans, NULL);

    Header **sorted = ARENA_NEW(arena, Header *, message->n_headers);
    message->headers = sorted;
    for (int s = 0; s < span_count; s++)
        for (size_t i = 0; i < spans[s].count; i++)
            *sorted++ = spans[s].first[i];
}

Id delivery_key(const Letter *letter, const char *ignored_header)
{
    g_autoptr(Arena) arena = arena_new();
    Message rest = *letter->message;
    message_set_body(&rest, BYTES(""));
    header_remove(arena, &rest, &ignored_header, ignored_header ? 1 : 0);
    undo_redelivery(arena, &rest);
    return digest_id(DIGEST_OF(BYTES("rabbitmq"), bytes_of_string(letter->source->broker),
                               bytes_of_string(letter->source->queue), proto_pack(arena, &rest),
                               letter->message->body));
}

Arrival delivery_to_arrival(Delivery *delivery, const Interpreter *interpreter)
{
    Letter *letter = delivery->letter;
    rabbit_interpret(delivery->arena, interpreter, letter);
    /* Without an id, equal bytes may be two payments. */
    Identity if_known = letter->message->id.len > 0 ? IDENTITY_CERTAIN : IDENTITY_POSSIBLE;
    return (Arrival){
        .letter = letter,
        .identity = delivery->redelivered ? if_known : IDENTITY_FIRST,
        .key = delivery_key(letter, NULL),
    };
}
