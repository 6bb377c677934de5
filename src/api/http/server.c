/* api/http/server.c: libmicrohttpd, with a thread for each connection so that none waits for
 * another. It calls `on_request` after the headers, for each part of the body, and at the end. */
#include "api/http/server.h"

#include "api/http/certificate.h"
#include "api/http/connect.h"
#include "api/http/routes.h"
#include "api/http/site.h"
#include "api/http/slow_clients.h"
#include "base/thread.h"

#include <microhttpd.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define LINGER_US (2 * SECOND_US)
#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

enum {
    LINGER_QUIET_MS = 250
};

struct HttpServer {
    const PortContext *context;
    bool is_loopback;
    struct MHD_Daemon *daemon;
    ClientTimeouts *timeouts;
    ConnectService *connect;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    size_t requests;
};

/* Has a route or a call, unless it was refused for its headers. */
typedef struct {
    Arena *arena;
    const HttpRoute *route;
    ConnectCall *call;
} Request;

static int socket_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static TimedClient *timed_client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, HttpReply reply)
{
    timed_client_expect(timed_client_of(connection), reply.body.len);
    return http_reply_send(connection, &reply) ? MHD_YES : MHD_NO;
}

static bool check_site(const HttpServer *server, struct MHD_Connection *connection, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(server->context->services->live);
    const Config *config = held->config;
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    return site_check_host(config, server->is_loopback, host, err) &&
           site_check_origin(config, host, origin, err);
}

static HttpReply refuse_method(const char *allowed)
{
    HttpReply reply = http_reply_text(MHD_HTTP_METHOD_NOT_ALLOWED, "method not allowed\n");
    reply.header.name = "Allow";
    reply.header.value = allowed;
    return reply;
}

/* Gives the request a route or a call, or fills in `refusal`. */
static void place_request(HttpServer *server, struct MHD_Connection *connection, const char *method,
                          const char *path, Request *request, HttpReply *refusal)
{
    bool is_call = g_str_has_prefix(path, "/dlo.");
    const HttpRoute *route = is_call ? NULL : http_route_find(path);
    Error err;
    if (!(route && route->is_probe) && !check_site(server, connection, &err))
        *refusal = http_reply_error(request->arena, 0, &err);
    else if (is_call && strcmp(method, "POST") == 0)
        request->call = connect_begin(server->connect, connection, request->arena, path, refusal);
    else if (is_call)
        *refusal = refuse_method("POST");
    else if (!route)
        *refusal = http_reply_text(MHD_HTTP_NOT_FOUND, "not found\n");
    else if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)
        request->route = route;
    else
        *refusal = refuse_method("GET, HEAD");
}

static Request *open_request(HttpServer *server)
{
    Arena *arena = arena_new();
    Request *request = ARENA_NEW(arena, Request, 1);
    request->arena = arena;
    LOCK(&server->mutex);
    server->requests++;
    return request;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *part,
                                  size_t *part_size, void **state)
{
    HttpServer *server = context;
    Request *request = *state;
    if (!request) {
        HttpReply refusal = {0};
        request = *state = open_request(server);
        place_request(server, connection, method, path, request, &refusal);
        return refusal.status != 0 ? send_reply(connection, refusal) : MHD_YES;
    }
    if (*part_size > 0) {
        /* No answer can be sent in the middle of a body: an unwanted one just runs out of time. */
        if (request->call && connect_receive(request->call, bytes_of(part, *part_size)))
            timed_client_credit(timed_client_of(connection), *part_size);
        *part_size = 0;
        return MHD_YES;
    }
    timed_client_serve(timed_client_of(connection));
    return send_reply(connection, request->call
                                      ? connect_run(request->call, socket_of(connection))
                                      : request->route->get(server->context, request->arena, path));
}

/* Closing a socket with unread bytes resets it, and the client would not see why it failed. */
static void linger(int socket)
{
    char unread[16 << 10];
    int64_t deadline_us = clock_steady_us() + LINGER_US;
    while (clock_steady_us() < deadline_us &&
           poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, LINGER_QUIET_MS) > 0 &&
           recv(socket, unread, sizeof unread, MSG_DONTWAIT) > 0)
        ;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode outcome)
{
    HttpServer *server = context;
    Request *request = g_steal_pointer(state);
    if (!request)
        return;
    if (!request->route && !request->call && outcome == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        linger(socket_of(connection));
    timed_client_idle(timed_client_of(connection));
    connect_end(request->call);
    arena_free(request->arena);
    LOCK(&server->mutex);
    server->requests--;
    pthread_cond_signal(&server->changed);
}

static void *on_request_line(void *context G_GNUC_UNUSED, const char *target G_GNUC_UNUSED,
                             struct MHD_Connection *connection)
{
    timed_client_expect(timed_client_of(connection), 0);
    return NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode change)
{
    HttpServer *server = context;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        timed_client_remove(*client);
        return;
    }
    *client = timed_client_add(server->timeouts, socket_of(connection));
    if (server->context->tls)
        certificate_attach(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
            server->context->tls);
}

static struct MHD_Daemon *start_daemon(HttpServer *server, int listener)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, (void *)certificate_retrieve},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    bool has_tls = server->context->tls != NULL;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (has_tls ? MHD_USE_TLS : 0);
    /* The limit leaves room for connections that were cut off and have not ended yet. */
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server,                      //
                            MHD_OPTION_LISTEN_SOCKET, listener,                            //
                            MHD_OPTION_CONNECTION_LIMIT, 2U * HTTP_CONNECTIONS_MAX,        //
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,           //
                            MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,          //
                            MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,           //
                            MHD_OPTION_ARRAY, has_tls ? tls : &tls[G_N_ELEMENTS(tls) - 1], //
                            MHD_OPTION_END);
}

static void free_server(HttpServer *server)
{
    connect_service_free(server->connect);
    client_timeouts_stop(server->timeouts);
    g_free(server);
}

bool http_server_start(const PortContext *context, Address *address, HttpServer **out, Error *err)
{
    int listener = -1;
    if (!address_listen(address, &listener, err))
        return false;
    HttpServer *server = g_new(HttpServer, 1);
    *server = (HttpServer){
        .context = context,
        .is_loopback = address_is_loopback(address),
        .timeouts = client_timeouts_start(),
        .connect = connect_service_new(context),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    server->daemon = start_daemon(server, listener);
    if (!server->daemon) {
        free_server(server);
        return error_set(err, ERROR_INTERNAL, "libmicrohttpd did not start on %s", address->text);
    }
    *out = server;
    return true;
}

static void wait_for_requests(HttpServer *server)
{
    int64_t deadline_us = clock_steady_us() + PORT_GRACE_US;
    LOCK(&server->mutex);
    while (server->requests > 0 &&
           condition_wait_until(&server->changed, &server->mutex, deadline_us))
        ;
}

void http_server_stop(HttpServer *server)
{
    if (!server)
        return;
    int listener = MHD_quiesce_daemon(server->daemon);
    shutdown(listener, SHUT_RDWR);
    wait_for_requests(server);
    /* This shuts the sockets down, which cancels their calls, and waits for their threads. */
    MHD_stop_daemon(server->daemon);
    close(listener);
    free_server(server);
}
