/* broker/pulsar/link.c: the login, reading frames, and keep-alives. */
#include "broker/pulsar/link.h"

#include "base/clock.h"

enum {
    PROTOCOL_VERSION = 19,
    /* That of Pulsar 2.8, the first to tell where a subscription stands. */
    PROTOCOL_VERSION_MIN = 17,
    GREETING_BYTES_MAX = 64 << 10,
};

#define CLIENT_VERSION "dlo-" DLO_VERSION
#define CONNECT_TIMEOUT_US (10 * SECOND_US)

static const PulsarEmpty empty = PULSAR_EMPTY__INIT;

uint64_t pulsar_link_new_id(PulsarLink *link)
{
    return ++link->last_id;
}

bool pulsar_link_flush(PulsarLink *link, Error *err)
{
    bool ok = socket_write(link->socket, bytes_of(link->outbox->str, link->outbox->len),
                           link->settings->timeout_us, err);
    socket_trim_buffer(&link->outbox, link->outbox->len);
    link->is_sound &= ok;
    return ok;
}

static bool read_login(Arena *arena, const PulsarSettings *settings, PulsarAuthData *out,
                       Error *err)
{
    const char *token = NULL;
    if (!pulsar_settings_token(arena, settings, &token, err))
        return false;
    *out = (PulsarAuthData)PULSAR_AUTH_DATA__INIT;
    out->auth_method = token ? "token" : settings->tls_files.certificate_file ? "tls" : "none";
    out->auth_data = bytes_of_string(token ? token : "");
    return true;
}

/* The broker asks when the token that it was shown has expired. */
static bool renew_login(PulsarLink *link, Error *err)
{
    PulsarAuthData login;
    if (!read_login(link->frame_arena, link->settings, &login, err))
        return false;
    PulsarAuthResponse response = PULSAR_AUTH_RESPONSE__INIT;
    response.client_version = CLIENT_VERSION;
    response.protocol_version = PROTOCOL_VERSION;
    response.response = &login;
    pulsar_frame_put(link->outbox, PULSAR_COMMAND__TYPE__AUTH_RESPONSE, &response);
    return pulsar_link_flush(link, err);
}

static bool send_empty(PulsarLink *link, PulsarCommand__Type type, Error *err)
{
    pulsar_frame_put(link->outbox, type, &empty);
    return pulsar_link_flush(link, err);
}

static bool mind_silence(PulsarLink *link, Error *err)
{
    int64_t now_us = clock_steady_us();
    if (link->pinged_us > 0)
        return now_us - link->pinged_us <= link->settings->timeout_us ||
               error_set(err, ERROR_UNAVAILABLE, "Pulsar has gone silent");
    if (!link->is_sound || now_us - link->heard_us < link->settings->timeout_us / 3)
        return true;
    link->pinged_us = now_us;
    return send_empty(link, PULSAR_COMMAND__TYPE__PING, err);
}

static bool read_more(PulsarLink *link, int64_t deadline_us, bool *has_more, Error *err)
{
    size_t taken = MIN(link->inbox_taken, link->inbox->len);
    socket_trim_buffer(&link->inbox, taken);
    link->inbox_taken -= taken;
    size_t before = link->inbox->len;
    if (!socket_read(link->socket, deadline_us, link->inbox, err))
        return false;
    *has_more = link->inbox->len > before;
    if (!*has_more)
        return mind_silence(link, err);
    link->heard_us = clock_steady_us();
    link->pinged_us = 0;
    return true;
}

static bool read_frame(PulsarLink *link, int64_t deadline_us, PulsarFrame *out, Error *err)
{
    if (arena_size(link->frame_arena) > 0) {
        arena_free(link->frame_arena);
        link->frame_arena = arena_new();
    }
    size_t bytes_max = link->is_sound ? PULSAR_FRAME_BYTES_MAX : GREETING_BYTES_MAX;
    for (bool has_more = true; has_more;) {
        Bytes inbox = bytes_of(link->inbox->str, link->inbox->len);
        Bytes unread = bytes_slice(inbox, link->inbox_taken, inbox.len);
        size_t size = 0;
        if (!pulsar_frame_read(link->frame_arena, unread, bytes_max, out, &size, err))
            return false;
        link->inbox_taken += size;
        if (out->command)
            return true;
        if (!read_more(link, deadline_us, &has_more, err))
            return false;
    }
    return true;
}

/* As pulsar_link_next, but a pong is shown too. */
static bool next_frame(PulsarLink *link, int64_t deadline_us, PulsarFrame *out, Error *err)
{
    for (bool ok = true; ok && read_frame(link, deadline_us, out, err);) {
        if (out->command && out->command->type == PULSAR_COMMAND__TYPE__PING)
            ok = send_empty(link, PULSAR_COMMAND__TYPE__PONG, err);
        else if (out->command && out->command->type == PULSAR_COMMAND__TYPE__AUTH_CHALLENGE)
            ok = renew_login(link, err);
        else
            return true;
    }
    link->is_sound = false;
    return false;
}

bool pulsar_link_next(PulsarLink *link, int64_t deadline_us, PulsarFrame *out, Error *err)
{
    while (next_frame(link, deadline_us, out, err))
        if (!out->command || out->command->type != PULSAR_COMMAND__TYPE__PONG)
            return true;
    /* Whatever the link's own trouble is called, to a caller it is the broker's absence. */
    err->code = ERROR_UNAVAILABLE;
    return false;
}

void pulsar_link_pass_on(PulsarLink *link, PulsarFrame frame)
{
    if (link->listener.visit)
        link->listener.visit(link, frame, link->listener.context);
}

/* Request 0 is answered by a pong. */
bool pulsar_link_await(PulsarLink *link, uint64_t request_id, const PulsarCommand **out, Error *err)
{
    if (!pulsar_link_flush(link, err))
        return false;
    int64_t deadline_us = clock_steady_us() + link->settings->timeout_us;
    for (PulsarFrame frame; next_frame(link, deadline_us, &frame, err);) {
        if (!frame.command) {
            link->is_sound = false;
            return error_set(err, ERROR_UNAVAILABLE, "Pulsar gave no answer in %s",
                             duration_format(link->arena, link->settings->timeout_us));
        }
        bool is_pong = frame.command->type == PULSAR_COMMAND__TYPE__PONG;
        if (request_id == 0 ? is_pong : pulsar_answered_request(frame.command) == request_id) {
            *out = frame.command;
            return true;
        }
        if (!is_pong)
            pulsar_link_pass_on(link, frame);
    }
    err->code = ERROR_UNAVAILABLE;
    return false;
}

bool pulsar_link_ping(PulsarLink *link, Error *err)
{
    const PulsarCommand *pong = NULL;
    pulsar_frame_put(link->outbox, PULSAR_COMMAND__TYPE__PING, &empty);
    return pulsar_link_await(link, 0, &pong, err);
}

bool pulsar_link_keep_alive(PulsarLink *link, Error *err)
{
    return send_empty(link, PULSAR_COMMAND__TYPE__PONG, err);
}

static bool send_connect(PulsarLink *link, Error *err)
{
    PulsarAuthData login;
    if (!read_login(link->frame_arena, link->settings, &login, err))
        return false;
    PulsarFeatures features = PULSAR_FEATURES__INIT;
    features.has_refreshes_login = features.refreshes_login = true;
    PulsarConnect connect = PULSAR_CONNECT__INIT;
    connect.client_version = CLIENT_VERSION;
    connect.protocol_version = PROTOCOL_VERSION;
    connect.auth_method = login.auth_method;
    connect.has_auth_data = true;
    connect.auth_data = login.auth_data;
    connect.proxy_to_broker = link->behind_proxy;
    connect.features = &features;
    pulsar_frame_put(link->outbox, PULSAR_COMMAND__TYPE__CONNECT, &connect);
    return pulsar_link_flush(link, err);
}

static bool log_in(PulsarLink *link, int64_t deadline_us, Error *err)
{
    PulsarFrame frame;
    if (!send_connect(link, err))
        return false;
    if (!pulsar_link_next(link, deadline_us, &frame, err) || !frame.command)
        return error_set(err, ERROR_UNAVAILABLE, "it did not answer as Pulsar does (%s)",
                         link->settings->tls ? "does it want option certfile?"
                                             : "a TLS port needs pulsar+ssl://");
    if (!pulsar_answer_check(frame.command, PULSAR_COMMAND__TYPE__CONNECTED, err))
        return err->code == ERROR_FORBIDDEN &&
               error_wrap(err, "the login was refused (check option token, tokenfile or certfile)");
    const PulsarConnected *connected = frame.command->connected;
    if (connected->protocol_version < PROTOCOL_VERSION_MIN)
        return error_set(err, ERROR_UNAVAILABLE, "dlo needs Pulsar 2.8 or later");
    link->message_bytes_max = (size_t)MAX(connected->max_message_size, 0);
    link->tells_partitions_without_creating =
        connected->features && connected->features->tells_partitions_without_creating;
    link->is_sound = true;
    return true;
}

bool pulsar_link_open(const PulsarSettings *settings, const Endpoint *endpoint,
                      const char *behind_proxy, PulsarListener listener, PulsarLink **out,
                      Error *err)
{
    Arena *arena = arena_new();
    g_autoptr(PulsarLink) link = ARENA_NEW(arena, PulsarLink, 1);
    *link = (PulsarLink){
        .arena = arena,
        .settings = settings,
        .listener = listener,
        .endpoint = {arena_strdup(arena, endpoint->host), endpoint->port,
                     arena_strdup(arena, endpoint->text)},
        .behind_proxy = behind_proxy ? arena_strdup(arena, behind_proxy) : NULL,
        .outbox = g_string_new(NULL),
        .inbox = g_string_new(NULL),
        .frame_arena = arena_new(),
    };
    int64_t deadline_us = clock_steady_us() + MIN(settings->timeout_us, CONNECT_TIMEOUT_US);
    if (!socket_open("Pulsar", endpoint, settings->tls ? &settings->tls_files : NULL, deadline_us,
                     &link->socket, err) ||
        !log_in(link, deadline_us, err)) {
        err->code = ERROR_UNAVAILABLE;
        return false;
    }
    *out = g_steal_pointer(&link);
    return true;
}

void pulsar_link_close(PulsarLink *link)
{
    if (!link)
        return;
    if (link->socket && !link->is_sound)
        socket_abandon(link->socket);
    socket_close(link->socket);
    g_string_free(link->outbox, true);
    g_string_free(link->inbox, true);
    arena_free(link->frame_arena);
    arena_free(link->arena);
}
