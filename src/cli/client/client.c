/* cli/client/client.c: one call at a time on gRPC's C core, and its failures in plain words. */
#include "cli/client/client.h"

#include "cli/client/channel.h"
#include "cli/login/session.h"
#include "cli/terminal/progress.h"

#include <grpc/byte_buffer_reader.h>
#include <grpc/support/log.h>
#include <string.h>

#define DEFAULT_TIMEOUT_US (2 * MINUTE_US)
#define PROGRESS_TICK_MS 50

struct Client {
    const char *address;
    int64_t timeout_us;
    const char *actor;
    const char *token; /* From --token; or NULL. */
    Session session;
    grpc_channel *channel;
    grpc_completion_queue *queue;
};

/* How a call ended. */
typedef struct {
    grpc_status_code status;
    const char *details;
    Bytes message;
    Bytes offer;       /* Empty unless the server says where to sign on. */
    bool is_abandoned; /* After Ctrl-C. */
} Answer;

/* Each failure is told once, by the command. */
static void drop_log(gpr_log_func_args *entry)
{
    (void)entry;
}

static bool check_token(const char *token, Error *err)
{
    return grpc_header_nonbin_value_is_legal(grpc_slice_from_static_string(token)) ||
           error_set(err, ERROR_INVALID, "the token holds a character that is not printable ASCII");
}

static bool add_identity(const Cli *cli, Client *client, Error *err)
{
    g_autofree char *login = g_uri_escape_string(g_get_user_name(), "@$\\ ", false);
    client->actor = arena_strdup(cli->arena, login);
    /* A token that was read from a file often ends in a line break. */
    const char *token = g_strstrip(arena_strdup(cli->arena, flag_text_or(cli, "token", "")));
    client->token = *token != '\0' ? token : NULL;
    return check_token(token, err);
}

static bool client_open(Cli *cli, Error *err)
{
    Client *client = ARENA_NEW(cli->arena, Client, 1);
    client->timeout_us = DEFAULT_TIMEOUT_US;
    if (!channel_address(cli, &client->address, err) || !add_identity(cli, client, err) ||
        !flag_duration(cli, "timeout", &client->timeout_us, err))
        return false;
    if (!g_getenv("GRPC_VERBOSITY"))
        gpr_set_log_function(drop_log);
    grpc_init();
    if (!channel_open(cli, client->address, &client->channel, err)) {
        grpc_shutdown();
        return false;
    }
    client->queue = grpc_completion_queue_create_for_pluck(NULL);
    cli->client = client;
    return true;
}

void client_close(Client *client)
{
    if (!client)
        return;
    grpc_channel_destroy(client->channel);
    grpc_completion_queue_shutdown(client->queue);
    grpc_completion_queue_destroy(client->queue);
    grpc_shutdown();
}

/* Both release what they are given. */
static Bytes take_slice(Arena *arena, grpc_slice slice)
{
    size_t size = GRPC_SLICE_LENGTH(slice);
    Bytes bytes = bytes_of(arena_copy(arena, GRPC_SLICE_START_PTR(slice), size), size);
    grpc_slice_unref(slice);
    return bytes;
}

static Bytes take_buffer(Arena *arena, grpc_byte_buffer *buffer)
{
    grpc_byte_buffer_reader reader;
    Bytes bytes = {0};
    if (buffer && grpc_byte_buffer_reader_init(&reader, buffer)) {
        bytes = take_slice(arena, grpc_byte_buffer_reader_readall(&reader));
        grpc_byte_buffer_reader_destroy(&reader);
    }
    grpc_byte_buffer_destroy(buffer);
    return bytes;
}

static Bytes find_trailer(Arena *arena, const grpc_metadata_array *trailers, const char *name)
{
    for (size_t i = 0; i < trailers->count; i++)
        if (grpc_slice_str_cmp(trailers->metadata[i].key, name) == 0)
            return take_slice(arena, grpc_slice_ref(trailers->metadata[i].value));
    return BYTES("");
}

static grpc_metadata header_of(const char *name, const char *value)
{
    return (grpc_metadata){.key = grpc_slice_from_static_string(name),
                           .value = grpc_slice_from_copied_string(value)};
}

/* Returns once the call has ended: false if Ctrl-C cut it short. `progress` may be NULL. */
static bool await_call(Client *client, grpc_call *call, Progress *progress)
{
    while (progress) {
        gpr_timespec tick = gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                         gpr_time_from_millis(PROGRESS_TICK_MS, GPR_TIMESPAN));
        if (grpc_completion_queue_pluck(client->queue, call, tick, NULL).type != GRPC_QUEUE_TIMEOUT)
            return true;
        if (!progress_keeps_waiting(progress)) {
            grpc_call_cancel(call, NULL);
            break;
        }
    }
    grpc_completion_queue_pluck(client->queue, call, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    return !progress;
}

static Answer exchange(Client *client, Progress *progress, const char *path, Bytes request,
                       Arena *arena)
{
    gpr_timespec deadline = gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                         gpr_time_from_micros(client->timeout_us, GPR_TIMESPAN));
    grpc_slice method = grpc_slice_from_copied_string(path);
    grpc_call *call = grpc_channel_create_call(client->channel, NULL, GRPC_PROPAGATE_DEFAULTS,
                                               client->queue, method, NULL, deadline, NULL);
    grpc_slice payload = grpc_slice_from_copied_buffer((const char *)request.data, request.len);
    grpc_byte_buffer *sent = grpc_raw_byte_buffer_create(&payload, 1);
    grpc_byte_buffer *received = NULL;
    grpc_metadata_array headers = {0};
    grpc_metadata_array trailers = {0};
    grpc_slice details = grpc_empty_slice();
    Answer answer = {.status = GRPC_STATUS_UNKNOWN};
    const char *token = client->token ? client->token : client->session.login.token;
    grpc_metadata identity[] = {
        header_of("dlo-actor", client->actor),
        header_of("authorization", token ? arena_printf(arena, "Bearer %s", token) : "")};
    const grpc_op steps[] = {
        {.op = GRPC_OP_SEND_INITIAL_METADATA,
         .data.send_initial_metadata = {.count = token ? 2 : 1, .metadata = identity}},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {sent}},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {.op = GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata = {&headers}},
        {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&received}},
        {.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
         .data.recv_status_on_client = {&trailers, &answer.status, &details, NULL}},
    };
    grpc_call_error refusal = grpc_call_start_batch(call, steps, G_N_ELEMENTS(steps), call, NULL);
    g_assert(refusal == GRPC_CALL_OK);
    answer.is_abandoned = !await_call(client, call, progress);

    answer.details = bytes_to_text(arena, take_slice(arena, details));
    answer.message = take_buffer(arena, received);
    answer.offer = find_trailer(arena, &trailers, OFFER_TRAILER);
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        grpc_slice_unref(identity[i].value);
    grpc_metadata_array_destroy(&headers);
    grpc_metadata_array_destroy(&trailers);
    grpc_byte_buffer_destroy(sent);
    grpc_slice_unref(payload);
    grpc_call_unref(call);
    grpc_slice_unref(method);
    return answer;
}

static bool explain_unreachable(const Cli *cli, const char *details, Error *err)
{
    const char *separator = g_strrstr(details, ": ");
    const char *reason = separator ? separator + 2 : details;
    const char *advice =
        channel_uses_tls(cli)
            ? "Is that its gRPC port, with TLS, and are the certificates trusted and not expired?"
            : "Is that its gRPC port? If it has TLS, pass --tls or --ca-file.";
    if (strstr(details, "Connection refused") || g_str_has_prefix(details, "DNS"))
        advice = "Start it with `dlo serve`, or name another with --server or DLO_SERVER.";
    return error_set(err, ERROR_UNAVAILABLE, "cannot reach the server at %s: %s\n%s",
                     cli->client->address, reason, advice);
}

static bool never_connected(const Answer *answer)
{
    return answer->status == GRPC_STATUS_UNAVAILABLE &&
           (g_str_has_prefix(answer->details, "failed to connect") ||
            g_str_has_prefix(answer->details, "DNS"));
}

/* A call can commit several times, so any other failure may have come after some of its work. */
static bool was_refused_whole(const Answer *answer)
{
    ErrorCode code = error_code_of_grpc_status((int)answer->status);
    return code == ERROR_INVALID || code == ERROR_TOO_LARGE || code == ERROR_UNAUTHENTICATED ||
           code == ERROR_FORBIDDEN || never_connected(answer);
}

static bool explain(const Cli *cli, const Answer *answer, Error *err)
{
    const Client *client = cli->client;
    const char *details = answer->details;
    ErrorCode code = error_code_of_grpc_status((int)answer->status);
    if (never_connected(answer))
        return explain_unreachable(cli, details, err);
    if (code == ERROR_UNAVAILABLE &&
        grpc_channel_check_connectivity_state(client->channel, false) != GRPC_CHANNEL_READY)
        return error_set(err, ERROR_IN_DOUBT,
                         "lost the connection to %s before it answered (%s); if this was a change, "
                         "it may have been made",
                         client->address, details);
    /* gRPC's own answer to a call that reaches a server which has begun to shut down. */
    if (code == ERROR_CANCELLED && g_str_equal(details, "CANCELLED"))
        return error_set(err, ERROR_UNAVAILABLE, "the server at %s is stopping; try again",
                         client->address);
    if (code == ERROR_DEADLINE)
        return error_set(err, code, "no answer from %s within %s; --timeout waits longer",
                         client->address, duration_format(cli->arena, client->timeout_us));
    if (code == ERROR_UNAUTHENTICATED && !client->token && !client->session.login.token)
        return error_set(err, code, "%s\nPass a token with --token or DLO_TOKEN.", details);
    if (strstr(details, "lame client channel") || strstr(details, "Failed to create secure"))
        return error_set(err, ERROR_INVALID, "the TLS certificate, key or CA file cannot be used");
    return error_set(err, code, "%s", *details != '\0' ? details : error_status(code).name);
}

/* The saved login is sent only once the server has asked for it and named its provider. A call that
 * was refused for its token has done nothing, so it is safe to repeat. */
static bool exchange_signed_on(Cli *cli, const char *path, Bytes request, Arena *arena, Answer *out,
                               Error *err)
{
    Client *client = cli->client;
    Session *session = &client->session;
    if (!session->login.token) {
        *out = exchange(client, cli->progress, path, request, arena);
        if (client->token || out->status != GRPC_STATUS_UNAUTHENTICATED || out->offer.len == 0)
            return true;
        if (!session_open(cli, client->address, channel_uses_tls(cli), out->offer, session, err))
            return false;
    }
    for (bool was_refused = false;; was_refused = true) {
        if (!session_renew(cli, session, was_refused, err) ||
            !check_token(session->login.token, err))
            return false;
        *out = exchange(client, cli->progress, path, request, arena);
        if (was_refused || out->status != GRPC_STATUS_UNAUTHENTICATED ||
            !session_fits(session, out->offer))
            return true;
    }
}

bool client_ask_offer(Cli *cli, Offer *out, Error *err)
{
    g_assert(!cli->client);
    if (!client_open(cli, err))
        return false;
    cli->client->token = NULL;
    Answer answer =
        exchange(cli->client, NULL, "/dlo.v1.AccessService/GetCaller", BYTES(""), cli->arena);
    if (answer.offer.len > 0)
        return offer_parse(cli->arena, answer.offer, out, err);
    if (answer.status != GRPC_STATUS_OK && answer.status != GRPC_STATUS_UNAUTHENTICATED)
        return explain(cli, &answer, err);
    return error_set(err, ERROR_CONFLICT, "the server at %s has no single sign-on; %s",
                     cli->client->address,
                     answer.status == GRPC_STATUS_OK ? "it needs no token either"
                                                     : "pass a token with --token or DLO_TOKEN");
}

bool client_call(Cli *cli, const ProtobufCServiceDescriptor *service, const char *method,
                 const void *request, Arena *arena, void *response_out, Error *err)
{
    const ProtobufCMethodDescriptor *type =
        protobuf_c_service_descriptor_get_method_by_name(service, method);
    g_assert(type && type->input == ((const ProtobufCMessage *)request)->descriptor);
    if (cli->progress && !progress_check(err))
        return false;
    if (!cli->client && !client_open(cli, err))
        return false;
    g_autoptr(Arena) scratch = arena_new();
    const char *path = arena_printf(scratch, "/%s/%s", service->name, method);
    Answer answer;
    if (!exchange_signed_on(cli, path, proto_pack(scratch, request), scratch, &answer, err))
        return false;
    if (answer.status != GRPC_STATUS_OK && cli->progress && !was_refused_whole(&answer))
        progress_note_unfinished_call(cli->progress);
    if (answer.status != GRPC_STATUS_OK)
        return answer.is_abandoned ? progress_abandoned(cli->progress, err)
                                   : explain(cli, &answer, err);
    if (proto_unpack(arena, type->output, answer.message, response_out, err))
        return true;
    err->code = ERROR_CORRUPT;
    return error_wrap(err, "cannot read the answer from %s", cli->client->address);
}
