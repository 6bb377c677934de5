/* api/grpc/server.c: gRPC's settings, and the one thread that runs its completion queue. */
#include "api/grpc/server.h"

#include "access/oidc/jwt.h"
#include "api/grpc/admission.h"
#include "api/grpc/health.h"
#include "api/grpc/oversize.h"
#include "api/grpc/reflection.h"
#include "api/grpc/unary.h"
#include "api/tls.h"
#include "base/log.h"
#include "base/thread.h"

#include <grpc/grpc_security.h>
#include <grpc/support/log.h>
#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct {
    Tls *tls;            /* NULL for plain text. */
    atomic_uint version; /* Of the files that gRPC has. */
} CertificateSource;

/* gRPC asks before each handshake whether the certificate has changed. */
static grpc_ssl_certificate_config_reload_status
fetch_certificate(void *context, grpc_ssl_server_certificate_config **config)
{
    CertificateSource *source = context;
    g_autoptr(Arena) arena = arena_new();
    TlsFiles files = tls_current(source->tls, arena);
    if (atomic_exchange(&source->version, files.version) == files.version)
        return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    /* gRPC aborts without roots, even when it checks no client against them. */
    const char *roots = files.client_ca ? files.client_ca : files.chain;
    grpc_ssl_pem_key_cert_pair pair = {files.key, files.chain};
    *config = grpc_ssl_server_certificate_config_create(roots, &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

/* `source` must outlive the server. */
static grpc_server_credentials *credentials_for_server(CertificateSource *source)
{
    if (!source->tls)
        return grpc_insecure_server_credentials_create();
    g_autoptr(Arena) arena = arena_new();
    grpc_ssl_client_certificate_request_type clients =
        tls_current(source->tls, arena).client_ca
            ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
            : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE;
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(clients, fetch_certificate,
                                                                        source));
}

#define TICK_US (100 * MILLISECOND_US)

enum {
    STREAMS_PER_CONNECTION = 1024,
    /* Health and reflection included, which admission does not count. */
    CALLS_MAX = 8192,
    QUOTA_BASE_BYTES = 192 << 20,
};

struct RpcServer {
    const PortContext *context;
    grpc_server *core;
    grpc_completion_queue *queue;
    CertificateSource certificates;
    pthread_t thread;
    atomic_bool should_stop;

    /* The thread's own. */
    Arena *arena;
    Reflection *reflection;
    UnaryService *unary;
    Rpc *next; /* Where gRPC puts the next call; its address is that event's tag. */
    GQueue calls;
    int64_t cancel_us; /* 0 until the stop begins. */
    bool was_idle;
    bool is_shut_down; /* Its address is that event's tag. */
};

static void forward_log(gpr_log_func_args *entry)
{
    log_write(entry->severity == GPR_LOG_SEVERITY_ERROR ? "warn" : "info", "gRPC says",
              (const LogField[]){LOG_TEXT("text", entry->message), {0}});
}

static grpc_server *create_core(const LimitsConfig *limits)
{
    size_t request_limit = (size_t)limits->request_bytes;
    int age_ms = (int)((limits->connection_age_us + MILLISECOND_US - 1) / MILLISECOND_US);
    const struct {
        const char *key;
        int value;
    } settings[] = {
        /* Or a second server would share the port in silence. */
        {GRPC_ARG_ALLOW_REUSEPORT, 0},
        /* Probing widens the window, and with it what each unread request may hold. */
        {GRPC_ARG_HTTP2_BDP_PROBE, 0},
        {GRPC_ARG_MAX_CONCURRENT_STREAMS, STREAMS_PER_CONNECTION},
        /* gRPC would inflate without a bound, and checks sizes no sooner than rpc_take does. */
        {GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0},
        {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1},
        /* gRPC's own limit is too low for the token of a person in many groups. */
        {GRPC_ARG_MAX_METADATA_SIZE, JWT_BYTES_MAX + (4 << 10)},
        {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, RPC_PATIENCE_US / MILLISECOND_US},
        /* Find dead clients, and let live ones ping as often as their libraries allow. */
        {GRPC_ARG_KEEPALIVE_TIME_MS, 120000},
        {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60000},
        {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
        {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000},
        /* An old connection is told to start no more calls, so that its client connects again and
         * may reach a new replica. Its calls go on for as long as they take: INT_MAX is never. */
        {GRPC_ARG_MAX_CONNECTION_AGE_MS, age_ms > 0 ? age_ms : INT_MAX},
        {GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, INT_MAX},
        {GRPC_ARG_ENABLE_CHANNELZ, 0},
    };
    oversize_set_limit(request_limit);
    /* The last resort: past this quota gRPC resets calls. Admission keeps far below it. */
    grpc_resource_quota *quota = grpc_resource_quota_create("dlo");
    grpc_resource_quota_resize(quota, QUOTA_BASE_BYTES + ADMISSION_READS_MAX * request_limit);
    grpc_arg arguments[1 + G_N_ELEMENTS(settings)] = {
        {GRPC_ARG_POINTER, GRPC_ARG_RESOURCE_QUOTA,
         .value.pointer = {quota, grpc_resource_quota_arg_vtable()}}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        arguments[1 + i] = (grpc_arg){GRPC_ARG_INTEGER, (char *)settings[i].key,
                                      .value.integer = settings[i].value};
    grpc_server *core =
        grpc_server_create(&(grpc_channel_args){G_N_ELEMENTS(arguments), arguments}, NULL);
    grpc_resource_quota_unref(quota);
    return core;
}

/* No method is registered with gRPC, so every call comes this way, unread, known or not. */
static void request_call(RpcServer *server)
{
    Rpc *rpc = server->next = rpc_new();
    grpc_call_error failure =
        grpc_server_request_call(server->core, &rpc->call, &rpc->details, &rpc->metadata,
                                 server->queue, server->queue, &server->next);
    g_assert(failure == GRPC_CALL_OK);
}

static void accept_call(RpcServer *server, bool succeeded)
{
    Rpc *rpc = g_steal_pointer(&server->next);
    if (server->cancel_us == 0)
        request_call(server);
    if (!succeeded) {
        rpc_free(rpc);
        return;
    }
    g_queue_push_tail_link(&server->calls, &rpc->link);
    rpc_begin(rpc);
    if (server->calls.length > CALLS_MAX)
        rpc_finish(rpc, NULL,
                   &(Error){ERROR_UNAVAILABLE, "dlo is overloaded: too many open calls"});
    else if (!health_serve(server->context->services->readiness, rpc) &&
             !reflection_serve(server->reflection, rpc))
        unary_serve(server->unary, rpc);
}

static void handle_event(RpcServer *server, grpc_event event)
{
    if (event.tag == &server->next) {
        accept_call(server, event.success);
    } else if (event.tag == &server->is_shut_down) {
        server->is_shut_down = true;
    } else if (rpc_complete(event.tag, event.success)) {
        Rpc *rpc = ((RpcTag *)event.tag)->rpc;
        g_queue_unlink(&server->calls, &rpc->link);
        rpc_free(rpc);
    }
}

static void advance_stop(RpcServer *server, int64_t now_us)
{
    if (server->cancel_us == 0) {
        server->cancel_us = now_us + PORT_GRACE_US;
        grpc_server_shutdown_and_notify(server->core, server->queue, &server->is_shut_down);
    }
    /* This also closes idle connections, whose clients may never answer a goodbye. */
    if (server->was_idle || now_us >= server->cancel_us)
        grpc_server_cancel_all_calls(server->core);
    server->was_idle = server->calls.length == 0;
}

static void tick(RpcServer *server, int64_t now_us)
{
    bool stopping = server->should_stop;
    if (stopping)
        advance_stop(server, now_us);
    for (GList *link = server->calls.head; link; link = link->next)
        rpc_tick(link->data, now_us, stopping);
}

static grpc_event next_event(RpcServer *server, int64_t timeout_us)
{
    gpr_timespec deadline =
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_micros(timeout_us, GPR_TIMESPAN));
    return grpc_completion_queue_next(server->queue, deadline, NULL);
}

static void *run(void *argument)
{
    RpcServer *server = argument;
    request_call(server);
    int64_t tick_us = 0;
    while (!server->is_shut_down || server->next || server->calls.length > 0) {
        int64_t now_us = clock_steady_us();
        if (now_us >= tick_us) {
            tick(server, now_us);
            tick_us = now_us + TICK_US;
        }
        unary_admit(server->unary, now_us);
        grpc_event event = next_event(server, tick_us - now_us);
        if (event.type == GRPC_OP_COMPLETE)
            handle_event(server, event);
    }
    return NULL;
}

static void free_server(RpcServer *server)
{
    grpc_server_destroy(server->core);
    grpc_completion_queue_shutdown(server->queue);
    while (next_event(server, TICK_US).type != GRPC_QUEUE_SHUTDOWN)
        ;
    grpc_completion_queue_destroy(server->queue);
    /* No grpc_shutdown: the thread that answered last may not have left the library yet. */
    unary_service_free(server->unary);
    arena_free(server->arena);
    g_free(server);
}

static bool add_port(RpcServer *server, const Address *address)
{
    grpc_server_credentials *credentials = credentials_for_server(&server->certificates);
    int port = grpc_server_add_http2_port(server->core, address->text, credentials);
    grpc_server_credentials_release(credentials);
    return port != 0;
}

bool rpc_server_start(const PortContext *context, Address *address, RpcServer **out, Error *err)
{
    /* gRPC does not say why it cannot listen, so try first. */
    int trial = -1;
    if (!address_listen(address, &trial, err))
        return false;
    close(trial);

    gpr_set_log_function(forward_log);
    grpc_init();
    RpcServer *server = g_new0(RpcServer, 1);
    server->context = context;
    server->core = create_core(&context->services->started->limits);
    server->certificates.tls = context->tls;
    server->queue = grpc_completion_queue_create_for_next(NULL);
    grpc_server_register_completion_queue(server->core, server->queue, NULL);
    if (!add_port(server, address)) {
        free_server(server);
        return error_set(err, ERROR_UNAVAILABLE, "cannot listen on %s", address->text);
    }
    server->arena = arena_new();
    server->reflection = reflection_new(server->arena);
    server->unary = unary_service_new(context);
    grpc_server_start(server->core);
    server->thread = thread_start("grpc", run, server);
    *out = server;
    return true;
}

void rpc_server_drain(RpcServer *server)
{
    if (server)
        server->should_stop = true;
}

void rpc_server_stop(RpcServer *server)
{
    if (!server)
        return;
    rpc_server_drain(server);
    pthread_join(server->thread, NULL);
    free_server(server);
}
