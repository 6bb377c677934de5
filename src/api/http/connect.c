/* api/http/connect.c: one unary call, from its headers to its answer. */
#include "api/http/connect.h"

#include "access/slowdown.h"
#include "api/http/slow_clients.h"
#include "api/payload.h"
#include "base/thread.h"
#include "protobuf/json.h"

#include <microhttpd.h>
#include <poll.h>
#include <string.h>

#define JSON "application/json"
#define BINARY "application/proto"
#define LOOK_FOR_CLIENT_US (100 * MILLISECOND_US)
#define TIMEOUT_MS_MAX 9999999999

enum {
    /* Of reports, and as many of the others. Together they leave connections for the probes. */
    RUNNING_MAX = HTTP_CONNECTIONS_MAX * 3 / 8,
    /* Calls that make an answer, which may be a whole page, or wait for a large one to be read. */
    PLACES = 8,
    /* The number of connections bounds what such requests and answers take. */
    SMALL_BYTES = 64 << 10,
};

struct ConnectService {
    Dispatcher *dispatcher;
    size_t request_limit;
    size_t budget_bytes;
    atomic_size_t bytes;
    atomic_int running_reports;
    atomic_int running_others;
    sem_t places;
    /* Only one request at a time grows before it is counted. */
    pthread_mutex_t inflating;
};

struct ConnectCall {
    Exchange exchange;
    ConnectService *service;
    bool is_json;
    bool is_compressed;
    GByteArray *body;
    size_t bytes; /* Counted in the service's. */
    bool has_place;
    Signal answered;
    Error err; /* Its code is 0 while all is well. */
};

ConnectService *connect_service_new(const PortContext *context)
{
    const Config *config = context->services->started;
    ConnectService *service = g_new0(ConnectService, 1);
    service->dispatcher = context->dispatcher;
    service->request_limit = (size_t)config->limits.request_bytes;
    service->budget_bytes = (size_t)config->limits.admission_bytes;
    sem_init(&service->places, 0, PLACES);
    pthread_mutex_init(&service->inflating, NULL);
    return service;
}

void connect_service_free(ConnectService *service)
{
    g_free(service);
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static bool is_media_type(const char *value, const char *type)
{
    size_t size = strcspn(value, "; \t");
    return size == strlen(type) && g_ascii_strncasecmp(value, type, size) == 0;
}

static bool read_timeout(const char *text, int64_t *deadline_us, Error *err)
{
    int64_t timeout_ms = 0;
    if (text[0] != '\0' &&
        !g_ascii_string_to_signed(text, 10, 0, TIMEOUT_MS_MAX, &timeout_ms, NULL))
        return error_set(err, ERROR_INVALID,
                         "Connect-Timeout-Ms must be a number of 1 to 10 digits");
    *deadline_us = text[0] != '\0' ? clock_steady_us() + timeout_ms * MILLISECOND_US : INT64_MAX;
    return true;
}

static bool read_headers(ConnectCall *call, struct MHD_Connection *connection, Error *err)
{
    const char *encoding = header(connection, "Content-Encoding");
    call->is_compressed = g_ascii_strcasecmp(encoding, "gzip") == 0;
    if (!call->is_compressed && encoding[0] != '\0' &&
        g_ascii_strcasecmp(encoding, "identity") != 0)
        return error_set(err, ERROR_UNIMPLEMENTED, "Content-Encoding must be gzip or identity");
    uint64_t size = g_ascii_strtoull(header(connection, "Content-Length"), NULL, 10);
    return payload_check_size(size, call->service->request_limit, err) &&
           read_timeout(header(connection, "Connect-Timeout-Ms"), &call->exchange.deadline_us, err);
}

static void answer(Exchange *exchange, const Error *err)
{
    ConnectCall *call = (ConnectCall *)exchange;
    if (err)
        call->err = *err;
    signal_raise(&call->answered);
}

static HttpReply refuse(const ConnectCall *call)
{
    exchange_count(&call->exchange, &call->err);
    unsigned status = 0;
    if (call->err.code == ERROR_UNIMPLEMENTED && !call->exchange.method)
        status = MHD_HTTP_NOT_FOUND;
    if (call->err.code == ERROR_TOO_LARGE)
        status = MHD_HTTP_CONTENT_TOO_LARGE;
    return http_reply_error(call->exchange.call.arena, status, &call->err);
}

/* A page of another site can send a form's or plain text's type without asking first. */
static HttpReply refuse_media_type(Arena *arena)
{
    Error err = {ERROR_INVALID, "Content-Type must be " JSON " or " BINARY};
    HttpReply reply = http_reply_error(arena, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, &err);
    reply.header.name = "Accept-Post";
    reply.header.value = JSON ", " BINARY;
    return reply;
}

static bool has_left(int socket, int64_t wait_us)
{
    struct pollfd client = {.fd = socket, .events = POLLRDHUP};
    return poll(&client, 1, (int)(wait_us / MILLISECOND_US)) > 0;
}

/* The thread is this connection's own. A client that waits here is cut off like any slow one when
 * its place is needed. */
static bool admit(ConnectCall *call, struct MHD_Connection *connection, const char *path)
{
    Exchange *exchange = &call->exchange;
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const struct sockaddr *address =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    Credentials credentials = {bytes_of_string(header(connection, "Authorization")),
                               bytes_of_string(header(connection, "Dlo-Actor")),
                               slowdown_source(exchange->call.arena, address)};
    while (!dispatcher_admit(call->service->dispatcher, exchange, bytes_of_string(path),
                             credentials, &call->err)) {
        if (exchange->wait.reason == AUTH_NOT_WAITING)
            return false;
        while (auth_is_waiting(exchange->call.services->auth, &exchange->wait))
            if (has_left(socket, LOOK_FOR_CLIENT_US))
                auth_end_wait(exchange->call.services->auth, &exchange->wait);
        call->err = (Error){0};
    }
    return true;
}

ConnectCall *connect_begin(ConnectService *service, struct MHD_Connection *connection, Arena *arena,
                           const char *path, HttpReply *refusal)
{
    ConnectCall *call = ARENA_NEW(arena, ConnectCall, 1);
    call->exchange.call.arena = arena;
    call->exchange.answer = answer;
    call->service = service;
    call->answered = SIGNAL_INIT;
    call->is_json = is_media_type(header(connection, "Content-Type"), JSON);
    if (!call->is_json && !is_media_type(header(connection, "Content-Type"), BINARY)) {
        *refusal = refuse_media_type(arena);
        return NULL;
    }
    if (!admit(call, connection, path) || !read_headers(call, connection, &call->err)) {
        *refusal = refuse(call);
        return NULL;
    }
    call->body = g_byte_array_new();
    return call;
}

/* Counts bytes as they come, so that announcing a large request reserves nothing. */
static bool count_bytes(ConnectCall *call, size_t bytes)
{
    size_t total = atomic_fetch_add(&call->service->bytes, bytes) + bytes;
    call->bytes += bytes;
    return call->bytes <= SMALL_BYTES || total <= MAX(call->service->budget_bytes, call->bytes) ||
           error_set(&call->err, ERROR_UNAVAILABLE,
                     "dlo is overloaded: requests in flight are at the limit of %zu bytes "
                     "(limits.admission_bytes)",
                     call->service->budget_bytes);
}

static void leave_place(ConnectCall *call)
{
    if (call->has_place)
        sem_post(&call->service->places);
    call->has_place = false;
}

void connect_end(ConnectCall *call)
{
    if (!call)
        return;
    leave_place(call);
    call->service->bytes -= call->bytes;
    call->bytes = 0;
    g_clear_pointer(&call->body, g_byte_array_unref);
}

bool connect_receive(ConnectCall *call, Bytes part)
{
    if (call->body &&
        payload_check_size(call->body->len + part.len, call->service->request_limit, &call->err) &&
        count_bytes(call, part.len))
        g_byte_array_append(call->body, part.data, (unsigned)part.len);
    else
        connect_end(call);
    return call->body != NULL;
}

static bool inflate_body(ConnectCall *call)
{
    LOCK(&call->service->inflating);
    g_autoptr(GByteArray) compressed = call->body;
    call->body = g_byte_array_new();
    return payload_inflate(bytes_of(compressed->data, compressed->len),
                           call->service->request_limit, call->body, &call->err) &&
           count_bytes(call, call->body->len);
}

static bool decode_request(ConnectCall *call)
{
    if (!call->body || (call->is_compressed && !inflate_body(call)))
        return false;
    g_autoptr(GByteArray) body = g_steal_pointer(&call->body);
    Call *shared = &call->exchange.call;
    shared->request_size = body->len;
    /* No bytes are an empty request in either form. */
    return (call->is_json && body->len > 0 ? proto_json_parse : proto_unpack)(
        shared->arena, method_descriptor(call->exchange.method)->input,
        bytes_of(body->data, body->len), &shared->request, &call->err);
}

static void look_for_client(ConnectCall *call, int socket)
{
    if (has_left(socket, 0))
        call->exchange.cancelled = true;
}

static bool take_place(ConnectCall *call, int socket)
{
    while (!semaphore_wait(&call->service->places, LOOK_FOR_CLIENT_US)) {
        look_for_client(call, socket);
        if (!call_is_wanted(&call->exchange.call, &call->err))
            return false;
    }
    call->has_place = true;
    return true;
}

static void run_handler(ConnectCall *call, int socket)
{
    dispatcher_run(call->service->dispatcher, &call->exchange);
    while (!signal_wait(&call->answered, LOOK_FOR_CLIENT_US))
        look_for_client(call, socket);
}

HttpReply connect_run(ConnectCall *call, int socket)
{
    ConnectService *service = call->service;
    bool is_report = call->exchange.method->start != NULL;
    atomic_int *running = is_report ? &service->running_reports : &service->running_others;
    if (++*running > RUNNING_MAX)
        error_set(&call->err, ERROR_UNAVAILABLE,
                  "dlo is overloaded: the limit of %d such calls over HTTP is reached",
                  RUNNING_MAX);
    else if (decode_request(call) && (is_report || take_place(call, socket)))
        run_handler(call, socket);
    --*running;
    g_autoptr(HeldConfig) held G_GNUC_UNUSED = g_steal_pointer(&call->exchange.held);
    if (call->err.code != 0)
        return refuse(call);
    exchange_count(&call->exchange, NULL);
    const Call *shared = &call->exchange.call;
    Bytes body = call->is_json
                     ? proto_json_format(shared->arena, shared->response, PROTO_JSON_CANONICAL)
                     : proto_pack(shared->arena, shared->response);
    if (body.len <= SMALL_BYTES)
        leave_place(call);
    return (HttpReply){
        .status = MHD_HTTP_OK, .content_type = call->is_json ? JSON : BINARY, .body = body};
}
