/* broker/rabbitmq/stream/peek.c: a subscription for one message. */
#include "broker/rabbitmq/stream/peek.h"

#include "base/clock.h"
#include "base/digest.h"
#include "broker/rabbitmq/amqp/table.h"
#include "broker/rabbitmq/deaths.h"

#include <inttypes.h>
#include <string.h>

amqp_table_entry_t stream_start_argument(int64_t start)
{
    amqp_table_entry_t entry = {amqp_cstring_bytes(STREAM_OFFSET),
                                {.kind = AMQP_FIELD_KIND_I64, .value.i64 = start}};
    if (start < 0)
        entry.value = (amqp_field_value_t){
            .kind = AMQP_FIELD_KIND_UTF8,
            .value.bytes = amqp_cstring_bytes(start == STREAM_FIRST ? "first" : "last")};
    return entry;
}

static Bytes server_property(const Link *link, const char *name)
{
    const amqp_table_t *all = amqp_get_server_properties(link->state);
    for (const amqp_table_entry_t *each = all->entries; each < all->entries + all->num_entries;
         each++)
        if (bytes_is(from_amqp(each->key), name) && each->value.kind == AMQP_FIELD_KIND_UTF8)
            return from_amqp(each->value.value.bytes);
    return BYTES("");
}

bool rabbit_is_at_least(const Link *link, int major, int minor)
{
    g_autofree char *version =
        g_strdup_printf("%.*s", BYTES_FORMAT(server_property(link, "version")));
    char *rest = NULL;
    int64_t its_major = g_ascii_strtoll(version, &rest, 10);
    int64_t its_minor = *rest == '.' ? g_ascii_strtoll(rest + 1, NULL, 10) : 0;
    return bytes_contain(server_property(link, "product"), BYTES("RabbitMQ")) &&
           (its_major > major || (its_major == major && its_minor >= minor));
}

static bool subscribe(Link *link, const char *queue, int64_t start, bool *accepted, Error *err)
{
    amqp_table_entry_t argument = stream_start_argument(start);
    amqp_basic_consume_t consume = {.queue = amqp_cstring_bytes(queue),
                                    .arguments = {1, &argument}};
    const void *answer = NULL;
    if (!link_demand(link, CHANNEL_SPARE, AMQP_BASIC_QOS_METHOD,
                     &(amqp_basic_qos_t){.prefetch_count = 1}, err) ||
        !link_call(link, CHANNEL_SPARE, AMQP_BASIC_CONSUME_METHOD, &consume, &answer, err))
        return false;
    *accepted = answer != NULL;
    return true;
}

static bool refused(const Link *link, Error *err)
{
    return error_set(err, ERROR_CONFLICT, "RabbitMQ refused: %s", link->refusal.text);
}

bool rabbit_has_streams(const Link *link)
{
    return rabbit_is_at_least(link, 3, 9);
}

bool stream_was_denied(const Link *link)
{
    return strstr(link->refusal.text, "invalid arg '" STREAM_OFFSET "'");
}

bool stream_detect(Link *link, const char *queue, bool *is_stream, Error *err)
{
    *is_stream = false;
    if (!rabbit_has_streams(link))
        return true;
    if (!subscribe(link, queue, INT64_MAX, is_stream, err))
        return false;
    if (*is_stream)
        return link_close_channel(link, CHANNEL_SPARE, err);
    return stream_was_denied(link) || refused(link, err);
}

/* A broker converts a stream's messages as it delivers them, and its versions differ in that. So
 * this leaves out the order and the types of headers, and all that the broker may have added. */
static Id digest_of_message(const Message *message)
{
    g_autoptr(Arena) arena = arena_new();
    uint64_t headers = 0;
    for (size_t i = 0; i < message->n_headers; i = header_skip(message, i)) {
        const Header *header = message->headers[i];
        if (!bytes_has_prefix(header->name, "x-"))
            headers +=
                (uint64_t)digest_int64(DIGEST_OF(header->name, header_to_text(arena, header)));
    }
    Letter *dead = letter_new(arena);
    dead->message = (Message *)message;
    dead->source = PROTO_NEW(arena, source);
    deaths_read(arena, dead);
    const char *numbers = arena_printf(
        arena, "%" PRIu64 " %" PRId64 " %" PRId64, headers,
        message->time ? message->time->seconds : 0,
        dead->n_deaths > 0 && dead->deaths[0]->time ? dead->deaths[0]->time->seconds : 0);
    return digest_id(
        DIGEST_OF(message->id, message->correlation_id, bytes_of_string(numbers), message->body));
}

bool stream_read_position(const Delivery *delivery, StreamPosition *out, Error *err)
{
    const Message *message = delivery->letter->message;
    const Header *header = header_last(message, STREAM_OFFSET);
    const char *digits =
        header ? bytes_to_text(delivery->arena, header_to_text(delivery->arena, header)) : "";
    gint64 offset = 0;
    if (!g_ascii_string_to_signed(digits, 10, 0, INT64_MAX / 2, &offset, NULL))
        return error_set(err, ERROR_CORRUPT, "RabbitMQ sent a stream's message without its offset");
    out->offset = offset;
    out->digest = digest_of_message(message);
    return true;
}

/* `*delivery` stays NULL when none begins in time. The caller frees it, whole or not. */
static bool await_delivery(Link *link, int64_t wait_us, Delivery **delivery, Error *err)
{
    int64_t deadline_us = clock_steady_us() + wait_us;
    while (!*delivery || !delivery_is_whole(*delivery)) {
        amqp_frame_t frame;
        if (!link_read(link, *delivery ? link->timeout_us : deadline_us - clock_steady_us(), &frame,
                       err))
            return false;
        if (frame.frame_type == 0)
            return !*delivery || link_give_up(link, err);
        if (!link->channel_is_open[CHANNEL_SPARE])
            return refused(link, err);
        if (frame_method(&frame) == AMQP_BASIC_CANCEL_METHOD)
            return error_set(err, ERROR_CONFLICT, "the stream was deleted, or its node has failed");
        if (frame_method(&frame) == AMQP_BASIC_DELIVER_METHOD && !*delivery)
            *delivery = delivery_begin("", "", frame.payload.method.decoded);
        else if (*delivery && frame.channel == CHANNEL_SPARE &&
                 !delivery_add(*delivery, &frame, err))
            return false;
    }
    return true;
}

bool stream_peek(Link *link, const char *queue, int64_t start, int64_t wait_us, StreamPosition *out,
                 Error *err)
{
    bool accepted = false;
    if (!subscribe(link, queue, start, &accepted, err))
        return false;
    if (!accepted)
        return refused(link, err);
    Delivery *delivery = NULL;
    *out = STREAM_BEGINNING;
    bool peeked = await_delivery(link, wait_us, &delivery, err) &&
                  (!delivery || stream_read_position(delivery, out, err));
    delivery_free(delivery);
    return peeked && link_close_channel(link, CHANNEL_SPARE, err);
}
