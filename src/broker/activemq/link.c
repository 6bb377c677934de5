/* broker/activemq/link.c: the handshake, the login, framing and keep-alives. */
#include "broker/activemq/link.h"

#include "base/clock.h"
#include "base/id.h"

#include <string.h>

enum {
    VERSION = 12,
    GREETING_BYTES_MAX = 64 << 10,
};

#define CONNECT_TIMEOUT_US (10 * SECOND_US)
#define GOODBYE_TIMEOUT_US (5 * SECOND_US)

static Bytes unread(const AmqLink *link)
{
    return bytes_of(link->inbox->str + link->inbox_taken, link->inbox->len - link->inbox_taken);
}

static bool read_more(AmqLink *link, int64_t deadline_us, bool *has_more, Error *err)
{
    socket_trim_buffer(&link->inbox, link->inbox_taken);
    link->inbox_taken = 0;
    size_t before = link->inbox->len;
    if (!socket_read(link->socket, deadline_us, link->inbox, err))
        return false;
    *has_more = link->inbox->len > before;
    if (*has_more)
        link->heard_us = clock_steady_us();
    /* The broker checks whether to write once in every half of the agreed time. */
    else if (link->inactivity_us > 0 &&
             clock_steady_us() - link->heard_us > 2 * link->inactivity_us)
        return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ has gone silent");
    return true;
}

static bool next_frame(AmqLink *link, int64_t deadline_us, AmqFrame *out, Error *err)
{
    for (bool has_more = true; has_more;) {
        size_t size = frame_split(unread(link), out);
        link->inbox_taken += size;
        if (out->type == WIRE_SHUTDOWN)
            return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ is shutting down");
        if (out->type != WIRE_NULL && out->type != WIRE_KEEP_ALIVE)
            return true;
        if (size == 0 && !read_more(link, deadline_us, &has_more, err))
            return false;
    }
    return true;
}

bool amq_link_next(AmqLink *link, int64_t deadline_us, AmqFrame *out, Error *err)
{
    bool ok = next_frame(link, deadline_us, out, err);
    link->is_sound &= ok;
    return ok;
}

bool amq_link_is_stale(const AmqLink *link)
{
    int64_t limit_us = link->inactivity_us > 0 ? link->inactivity_us : link->settings->timeout_us;
    return clock_steady_us() - link->wrote_us > limit_us / 2;
}

bool amq_link_flush(AmqLink *link, Error *err)
{
    Outbox *outbox = &link->outbox;
    if (outbox->bytes->len == 0 && link->inactivity_us > 0 &&
        clock_steady_us() - link->wrote_us > link->inactivity_us / 4)
        command_keep_alive(outbox);
    if (outbox->bytes->len == 0)
        return true;
    bool ok = socket_write(link->socket, bytes_of(outbox->bytes->str, outbox->bytes->len),
                           link->settings->timeout_us, err);
    socket_trim_buffer(&outbox->bytes, outbox->bytes->len);
    link->wrote_us = clock_steady_us();
    link->is_sound &= ok;
    return ok;
}

bool amq_link_next_answer(AmqLink *link, int64_t since_us, FrameVisit *visit, void *context,
                          Answer *out, Error *err)
{
    for (AmqFrame frame; amq_link_next(link, since_us + link->patience_us, &frame, err);) {
        if (frame.type == WIRE_NULL) {
            link->is_sound = false;
            return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ gave no answer in %s",
                             duration_format(link->arena, link->patience_us));
        }
        if (frame_read_answer(frame, out))
            return true;
        if (visit)
            visit(frame, context);
    }
    return false;
}

bool amq_link_call(AmqLink *link, FrameVisit *visit, void *context, Answer *out, Error *err)
{
    outbox_want_answer(&link->outbox);
    if (!amq_link_flush(link, err))
        return false;
    int64_t since_us = clock_steady_us();
    Answer other = {0};
    while (amq_link_next_answer(link, since_us, visit, context, out, err)) {
        if (out->command == link->outbox.last_command)
            return true;
        if (*out->refusal)
            other = *out;
    }
    /* It is no answer, but may be why none came. */
    return *other.refusal && error_wrap(err, "after %s", other.refusal);
}

static bool read_greeting(AmqLink *link, int64_t deadline_us, Greeting *out, Error *err)
{
    AmqFrame frame;
    bool has_more = true;
    while ((link->inbox_taken = frame_split(unread(link), &frame)) == 0) {
        WireReader length = {.rest = unread(link)};
        if (wire_read_number(&length, 4) > GREETING_BYTES_MAX)
            break;
        if (!read_more(link, deadline_us, &has_more, err) || !has_more)
            return error_set(err, ERROR_UNAVAILABLE, "no OpenWire greeting came (%s)",
                             link->settings->tls ? "does it want option certfile?"
                                                 : "a TLS port needs activemqs://");
    }
    if (!frame_read_greeting(link->arena, frame, out))
        return error_set(err, ERROR_UNAVAILABLE, "it does not speak OpenWire%s",
                         link->settings->tls ? "" : " (a TLS port needs activemqs://)");
    return out->version >= VERSION ||
           error_set(err, ERROR_UNAVAILABLE, "it speaks OpenWire %u, and dlo needs %d",
                     out->version, VERSION);
}

static bool greet(AmqLink *link, int64_t deadline_us, Error *err)
{
    /* Keep-alives are also how a broker that a full queue has stopped from reading learns that dlo
     * has gone, and frees what its transaction held. */
    int64_t wanted_ms = link->settings->timeout_us / 2 / MILLISECOND_US;
    Greeting greeting = {0};
    command_greet(&link->outbox, wanted_ms);
    if (!amq_link_flush(link, err) || !read_greeting(link, deadline_us, &greeting, err))
        return false;
    link->inactivity_us = MIN(wanted_ms, greeting.inactivity_ms) * MILLISECOND_US;
    link->frame_bytes_max =
        greeting.frame_bytes_max > 0 ? (size_t)MIN(greeting.frame_bytes_max, INT32_MAX) : INT32_MAX;
    return true;
}

static void note_broker(AmqFrame frame, void *context)
{
    AmqLink *link = context;
    if (frame.type == WIRE_BROKER_INFO)
        link->is_artemis = frame_is_from_artemis(frame);
}

static bool log_in(AmqLink *link, Error *err)
{
    Answer answer;
    command_log_in(&link->outbox, link->settings->url.user, link->settings->url.password);
    if (!amq_link_call(link, note_broker, link, &answer, err))
        return false;
    if (strstr(answer.refusal, "SecurityException"))
        return error_set(err, ERROR_UNAVAILABLE,
                         "the login was refused (check the user and password)");
    if (!*answer.refusal) {
        command_open_session(&link->outbox);
        if (!amq_link_call(link, note_broker, link, &answer, err))
            return false;
    }
    link->is_sound = !*answer.refusal;
    return link->is_sound || error_set(err, ERROR_UNAVAILABLE, "%s", answer.refusal);
}

static bool dial(const AmqSettings *settings, const Endpoint *endpoint, AmqLink **out, Error *err)
{
    Arena *arena = arena_new();
    g_autoptr(AmqLink) link = ARENA_NEW(arena, AmqLink, 1);
    *link = (AmqLink){.arena = arena, .settings = settings, .inbox = g_string_new(NULL)};
    link->patience_us = settings->timeout_us;
    link->outbox.bytes = g_string_new(NULL);
    link->outbox.connection_id =
        arena_printf(arena, "ID:dlo-%s:1", id_format(arena, id_new(clock_now_us())));

    int64_t deadline_us = clock_steady_us() + MIN(settings->timeout_us, CONNECT_TIMEOUT_US);
    if (!socket_open("ActiveMQ", endpoint, settings->tls ? &settings->tls_files : NULL, deadline_us,
                     &link->socket, err) ||
        !greet(link, deadline_us, err) || !log_in(link, err))
        return false;
    *out = g_steal_pointer(&link);
    return true;
}

bool amq_link_open(const AmqSettings *settings, AmqLink **out, Error *err)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    for (size_t i = 0; i < settings->url.endpoint_count; i++) {
        const Endpoint *endpoint = &settings->url.endpoints[i];
        if (dial(settings, endpoint, out, err))
            return true;
        g_string_append_printf(failures, "%s%s: %s", i > 0 ? "; " : "", endpoint->text,
                               err->message);
    }
    return error_set(err, ERROR_UNAVAILABLE, "cannot connect to ActiveMQ at %s", failures->str);
}

/* Waiting for the answer makes sure that the broker has read the last acknowledgements. */
static void say_goodbye(AmqLink *link)
{
    Answer answer;
    Error ignored;
    command_log_out(&link->outbox);
    link->patience_us = GOODBYE_TIMEOUT_US;
    if (!amq_link_call(link, NULL, NULL, &answer, &ignored))
        return;
    command_shut_down(&link->outbox);
    link->is_sound = amq_link_flush(link, &ignored);
}

void amq_link_close(AmqLink *link)
{
    if (!link)
        return;
    if (link->is_sound)
        say_goodbye(link);
    if (link->socket && !link->is_sound)
        socket_abandon(link->socket);
    socket_close(link->socket);
    g_string_free(link->outbox.bytes, true);
    g_string_free(link->inbox, true);
    arena_free(link->arena);
}
