/* broker/rabbitmq/amqp/link.c: frames and calls. The library's own calls are not used, because they
 * keep every delivery in memory while they wait, and overlook a blocked connection. */
#include "broker/rabbitmq/amqp/link.h"

#include "base/clock.h"
#include "broker/rabbitmq/amqp/dial.h"
#include "broker/rabbitmq/amqp/table.h"

#include <string.h>

#define GOODBYE_TIMEOUT_US (3 * SECOND_US)
/* A write gets this much longer for each byte, so a large message survives a slow network. */
#define WRITE_US_PER_BYTE 2

bool link_open(const RabbitSettings *settings, const char *name, int heartbeat_s, Link **out,
               Error *err)
{
    amqp_connection_state_t state = NULL;
    if (!rabbit_dial(settings, name, heartbeat_s, &state, err))
        return false;
    Link *link = g_new0(Link, 1);
    link->state = state;
    link->watchdog = watchdog_start(amqp_get_sockfd(state));
    link->timeout_us = settings->timeout_us;
    link->channel_is_open[0] = true;
    *out = link;
    return true;
}

/* Once the channel's closing is answered, the broker has seen every acknowledgement. */
static bool say_goodbye(Link *link, Error *err)
{
    link->timeout_us = MIN(link->timeout_us, GOODBYE_TIMEOUT_US);
    return (!link->channel_is_open[CHANNEL_MAIN] || link_close_channel(link, CHANNEL_MAIN, err)) &&
           link_demand(link, 0, AMQP_CONNECTION_CLOSE_METHOD,
                       &(amqp_connection_close_t){.reply_code = AMQP_REPLY_SUCCESS}, err);
}

void link_close(Link *link)
{
    if (!link)
        return;
    Error ignored;
    if (!link->broken && !*link->blocked_by)
        say_goodbye(link, &ignored);
    watchdog_stop(link->watchdog);
    amqp_destroy_connection(link->state);
    g_free(link);
}

bool link_give_up(Link *link, Error *err)
{
    link->broken = true;
    if (*link->blocked_by)
        return error_set(err, ERROR_UNAVAILABLE, "RabbitMQ blocks publishers: it is %s",
                         link->blocked_by);
    return error_set(err, ERROR_UNAVAILABLE, "RabbitMQ has not answered for %.0fs",
                     (double)link->timeout_us / SECOND_US);
}

static bool check_status(Link *link, int status, Error *err)
{
    if (status == AMQP_STATUS_OK)
        return true;
    link->broken = true;
    return error_set(err, ERROR_UNAVAILABLE, "lost the connection to RabbitMQ: %s",
                     amqp_error_string2(status));
}

static bool finish_write(Link *link, int status, Error *err)
{
    return watchdog_disarm(link->watchdog) ? link_give_up(link, err)
                                           : check_status(link, status, err);
}

bool link_send(Link *link, amqp_channel_t channel, amqp_method_number_t method, void *arguments,
               Error *err)
{
    watchdog_arm(link->watchdog, link->timeout_us);
    return finish_write(link, amqp_send_method(link->state, channel, method, arguments), err);
}

bool link_send_heartbeat(Link *link, Error *err)
{
    amqp_frame_t heartbeat = {.frame_type = AMQP_FRAME_HEARTBEAT};
    watchdog_arm(link->watchdog, link->timeout_us);
    return finish_write(link, amqp_send_frame(link->state, &heartbeat), err);
}

bool link_publish(Link *link, amqp_channel_t channel, Bytes exchange, Bytes routing_key,
                  const amqp_basic_properties_t *properties, Bytes body, Error *err)
{
    watchdog_arm(link->watchdog, link->timeout_us + (int64_t)body.len * WRITE_US_PER_BYTE);
    int status = amqp_basic_publish(link->state, channel, to_amqp(exchange), to_amqp(routing_key),
                                    true, false, properties, to_amqp(body));
    return finish_write(link, status, err);
}

amqp_method_number_t frame_method(const amqp_frame_t *frame)
{
    return frame->frame_type == AMQP_FRAME_METHOD ? frame->payload.method.id : 0;
}

static void copy_short_string(char out[SHORT_STRING_MAX + 1], amqp_bytes_t text)
{
    g_autoptr(Arena) arena = arena_new();
    const char *valid = bytes_to_text(arena, from_amqp(text));
    g_strlcpy(out, valid, SHORT_STRING_MAX + 1);
    /* The cut may have split a character. */
    const char *end = NULL;
    g_utf8_validate(out, -1, &end);
    out[end - out] = '\0';
}

static bool note_channel_close(Link *link, const amqp_frame_t *frame, Error *err)
{
    const amqp_channel_close_t *close = frame->payload.method.decoded;
    link->refusal.code = close->reply_code;
    copy_short_string(link->refusal.text, close->reply_text);
    if (frame->channel < CHANNEL_COUNT)
        link->channel_is_open[frame->channel] = false;
    return link_send(link, frame->channel, AMQP_CHANNEL_CLOSE_OK_METHOD,
                     &(amqp_channel_close_ok_t){0}, err);
}

static bool note_connection_close(Link *link, const amqp_connection_close_t *close, Error *err)
{
    Error ignored;
    link->broken = true;
    error_set(err, ERROR_UNAVAILABLE, "RabbitMQ closed the connection: %.*s",
              BYTES_FORMAT(from_amqp(close->reply_text)));
    bool answered G_GNUC_UNUSED = link_send(link, 0, AMQP_CONNECTION_CLOSE_OK_METHOD,
                                            &(amqp_connection_close_ok_t){0}, &ignored);
    return false;
}

bool link_read(Link *link, int64_t wait_us, amqp_frame_t *frame, Error *err)
{
    struct timeval wait = timeval_of(MAX(wait_us, 0));
    /* Not of all channels, which may be hundreds. Heartbeats come on channel 0. */
    amqp_maybe_release_buffers_on_channel(link->state, link->last_channel);
    amqp_maybe_release_buffers_on_channel(link->state, 0);
    /* A read may write a heartbeat. */
    watchdog_arm(link->watchdog, wait_us + link->timeout_us);
    int status = amqp_simple_wait_frame_noblock(link->state, frame, &wait);
    if (status == AMQP_STATUS_TIMEOUT) {
        frame->frame_type = 0;
        status = AMQP_STATUS_OK;
    }
    if (!finish_write(link, status, err))
        return false;
    if (frame->frame_type != 0)
        link->last_channel = frame->channel;

    switch (frame_method(frame)) {
    case AMQP_CONNECTION_CLOSE_METHOD:
        return note_connection_close(link, frame->payload.method.decoded, err);
    case AMQP_CHANNEL_CLOSE_METHOD:
        return note_channel_close(link, frame, err);
    case AMQP_CONNECTION_BLOCKED_METHOD:
        copy_short_string(link->blocked_by,
                          ((amqp_connection_blocked_t *)frame->payload.method.decoded)->reason);
        return true;
    case AMQP_CONNECTION_UNBLOCKED_METHOD:
        link->blocked_by[0] = '\0';
        return true;
    default:
        return true;
    }
}

/* The next number, with one exception among the methods that are called here. */
static amqp_method_number_t answer_to(amqp_method_number_t method)
{
    return method == AMQP_EXCHANGE_UNBIND_METHOD ? AMQP_EXCHANGE_UNBIND_OK_METHOD : method + 1;
}

static bool call(Link *link, amqp_channel_t channel, amqp_method_number_t method, void *arguments,
                 const void **answer, Error *err)
{
    if (!link_send(link, channel, method, arguments, err))
        return false;
    int64_t deadline_us = clock_steady_us() + link->timeout_us;
    *answer = NULL;
    while (clock_steady_us() < deadline_us) {
        amqp_frame_t frame;
        if (!link_read(link, deadline_us - clock_steady_us(), &frame, err))
            return false;
        if (frame_method(&frame) == answer_to(method) && frame.channel == channel)
            *answer = frame.payload.method.decoded;
        if (*answer || !link->channel_is_open[channel])
            return true;
    }
    return link_give_up(link, err);
}

bool link_call(Link *link, amqp_channel_t channel, amqp_method_number_t method, void *arguments,
               const void **answer, Error *err)
{
    link->refusal.code = 0;
    if (!link->channel_is_open[channel]) {
        link->channel_is_open[channel] = true;
        if (!call(link, channel, AMQP_CHANNEL_OPEN_METHOD, &(amqp_channel_open_t){0}, answer, err))
            return false;
        if (!*answer)
            return true;
    }
    return call(link, channel, method, arguments, answer, err);
}

bool link_demand(Link *link, amqp_channel_t channel, amqp_method_number_t method, void *arguments,
                 Error *err)
{
    const void *answer = NULL;
    if (!link_call(link, channel, method, arguments, &answer, err))
        return false;
    return answer || error_set(err, ERROR_UNAVAILABLE, "RabbitMQ refused: %s", link->refusal.text);
}

bool link_close_channel(Link *link, amqp_channel_t channel, Error *err)
{
    bool closed = link_demand(link, channel, AMQP_CHANNEL_CLOSE_METHOD,
                              &(amqp_channel_close_t){.reply_code = AMQP_REPLY_SUCCESS}, err);
    link->channel_is_open[channel] = false;
    return closed;
}

/* To RabbitMQ an empty name means the channel's latest queue, and it drops line breaks from one. */
bool link_is_queue_name(Bytes name)
{
    return name.len > 0 && name.len <= SHORT_STRING_MAX && !memchr(name.data, '\n', name.len) &&
           !memchr(name.data, '\r', name.len);
}

bool link_found_queue_down(const Link *link)
{
    static const char *const signs[] = {"home node", "has crashed", "is stopped by supervisor",
                                        "due to timeout"};
    const char *text = link->refusal.text;
    if (link->refusal.code != AMQP_NOT_FOUND || g_str_has_prefix(text, "NOT_FOUND - no queue"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(text, signs[i]))
            return true;
    return false;
}

QueueFacts link_queue_facts(const Link *link, const amqp_queue_declare_ok_t *found)
{
    if (found)
        return (QueueFacts){
            .exists = FACT_YES, .depth = found->message_count, .consumers = found->consumer_count};
    QueueFacts facts = {.exists = FACT_NO, .depth = -1, .consumers = -1};
    if (link->refusal.code != AMQP_NOT_FOUND)
        facts.exists = link->refusal.code == AMQP_RESOURCE_LOCKED ? FACT_YES : FACT_UNKNOWN;
    return facts;
}

bool link_find_queue(Link *link, Bytes name, QueueFacts *out, Error *err)
{
    *out = (QueueFacts){.exists = FACT_NO, .depth = -1, .consumers = -1};
    link->refusal.code = 0;
    if (!link_is_queue_name(name))
        return true;
    const void *answer = NULL;
    if (!link_call(link, CHANNEL_SPARE, AMQP_QUEUE_DECLARE_METHOD,
                   &(amqp_queue_declare_t){.queue = to_amqp(name), .passive = true}, &answer, err))
        return false;
    *out = link_queue_facts(link, answer);
    return true;
}

Presence link_ask_presence(const RabbitSettings *settings, const char *broker, Link **link,
                           const char *queue)
{
    QueueFacts facts;
    Error err;
    if ((!*link && !link_open(settings, "dlo drain check", 0, link, &err)) ||
        !link_find_queue(*link, bytes_of_string(queue), &facts, &err)) {
        g_clear_pointer(link, link_close);
        return presence_unanswered(broker, queue, &err);
    }
    return link_found_queue_down(*link) ? PRESENCE_EXISTS : presence_in(&facts);
}
