/* api/grpc/unary.c: a call waits its turn, is read, runs and is answered. */
#include "api/grpc/unary.h"

#include "access/oidc/offer.h"
#include "access/slowdown.h"
#include "api/grpc/admission.h"

#include <grpc/support/alloc.h>

enum {
    /* What gRPC itself keeps for a call. */
    CALL_BYTES = 16 << 10,
    /* Set aside for a worker's answer, whose size is not known until it is too late. */
    ANSWER_BYTES = 1 << 20,
    WORKERS_BUDGET_BYTES = 32 << 20,
};

struct UnaryService {
    const Services *services;
    Dispatcher *dispatcher;
    size_t request_limit;
    /* Apart, so that neither a slow store nor slow searches keep the other kind waiting. */
    Admission *reports;
    Admission *others;
};

typedef struct {
    Exchange exchange;
    Ticket ticket;
    Admission *admission;
    UnaryService *service;
    Rpc *rpc;
} Unary;

UnaryService *unary_service_new(const PortContext *context)
{
    const Config *config = context->services->started;
    UnaryService *service = g_new(UnaryService, 1);
    *service = (UnaryService){
        .services = context->services,
        .dispatcher = context->dispatcher,
        .request_limit = (size_t)config->limits.request_bytes,
        .reports = admission_new((size_t)config->limits.admission_bytes),
        .others = admission_new(WORKERS_BUDGET_BYTES),
    };
    return service;
}

void unary_service_free(UnaryService *service)
{
    if (!service)
        return;
    admission_free(service->reports);
    admission_free(service->others);
    g_free(service);
}

static void answer(Exchange *exchange, const Error *err)
{
    exchange_count(exchange, err);
    grpc_byte_buffer *response = err ? NULL : rpc_pack(exchange->call.response);
    /* A page's letters need not stay while a slow caller takes their copy. */
    if (!err && exchange->method->handle)
        g_clear_pointer(&exchange->call.arena, arena_free);
    rpc_finish(((Unary *)exchange)->rpc, response, err);
}

static bool take_request(Unary *unary, bool has_message, Error *err)
{
    Call *call = &unary->exchange.call;
    if (!has_message)
        return error_set(err, ERROR_INVALID, "the call ended without a whole request");
    return rpc_take(unary->rpc, call->arena, method_descriptor(unary->exchange.method)->input,
                    unary->service->request_limit, &call->request, &call->request_size, err);
}

static void on_received(Rpc *rpc, bool has_message)
{
    Unary *unary = rpc->state;
    Exchange *exchange = &unary->exchange;
    Error err;
    bool taken = take_request(unary, has_message, &err);
    size_t bytes = arena_size(exchange->call.arena) + CALL_BYTES;
    admission_hold(unary->admission, &unary->ticket,
                   exchange->method->handle ? bytes + ANSWER_BYTES : bytes);
    if (taken)
        dispatcher_run(unary->service->dispatcher, exchange);
    else
        call_finish(&exchange->call, &err);
}

static void on_cancelled(Rpc *rpc)
{
    Unary *unary = rpc->state;
    Error err;
    unary->exchange.cancelled = true;
    bool waits =
        unary->ticket.state == TICKET_WAITING || unary->exchange.wait.reason != AUTH_NOT_WAITING;
    if (waits && !call_is_wanted(&unary->exchange.call, &err)) {
        auth_end_wait(unary->service->services->auth, &unary->exchange.wait);
        admission_leave(unary->admission, &unary->ticket);
        call_finish(&unary->exchange.call, &err);
    }
}

static void release(Rpc *rpc)
{
    Unary *unary = rpc->state;
    admission_leave(unary->admission, &unary->ticket);
    arena_free(unary->exchange.call.arena);
    held_config_release(unary->exchange.held);
    g_free(unary);
}

static bool queue_up(Unary *unary, const char *connection, Error *err)
{
    UnaryService *service = unary->service;
    unary->admission = unary->exchange.method->start ? service->reports : service->others;
    return admission_enter(unary->admission, &unary->ticket, connection) ||
           error_set(err, ERROR_UNAVAILABLE,
                     "dlo is overloaded: the limit of %d waiting calls is reached",
                     ADMISSION_WAITING_MAX);
}

/* `dlo login` knows only this port, and learns from the refusal where to sign on. */
static void offer_sign_on(Unary *unary)
{
    g_autoptr(HeldConfig) held = live_config_hold(unary->service->services->live);
    if (held->config->oidc.issuer)
        unary->rpc->trailer =
            (Option){OFFER_TRAILER, offer_format(unary->exchange.call.arena, &held->config->oidc)};
}

static void admit(Unary *unary)
{
    Rpc *rpc = unary->rpc;
    Exchange *exchange = &unary->exchange;
    char *connection = grpc_call_get_peer(rpc->call);
    Credentials credentials = {rpc_metadata(rpc, "authorization"), rpc_metadata(rpc, "dlo-actor"),
                               slowdown_source_of_peer(exchange->call.arena, connection)};
    Error err;
    bool admitted =
        dispatcher_admit(unary->service->dispatcher, exchange, rpc_path(rpc), credentials, &err) &&
        queue_up(unary, connection, &err);
    gpr_free(connection);
    if (admitted || exchange->wait.reason != AUTH_NOT_WAITING)
        return;
    if (err.code == ERROR_UNAUTHENTICATED)
        offer_sign_on(unary);
    call_finish(&exchange->call, &err);
}

static void on_tick(Rpc *rpc, bool stopping G_GNUC_UNUSED)
{
    Unary *unary = rpc->state;
    AuthWait *wait = &unary->exchange.wait;
    if (wait->reason != AUTH_NOT_WAITING && !auth_is_waiting(unary->service->services->auth, wait))
        admit(unary);
}

void unary_serve(UnaryService *service, Rpc *rpc)
{
    static const RpcKind kind = {
        .received = on_received, .cancelled = on_cancelled, .tick = on_tick, .release = release};
    Unary *unary = g_new0(Unary, 1);
    unary->exchange.call.arena = arena_new();
    unary->exchange.deadline_us = rpc_deadline_us(rpc);
    unary->exchange.answer = answer;
    unary->service = service;
    unary->rpc = rpc;
    rpc->kind = &kind;
    rpc->state = unary;
    admit(unary);
}

static void read_admitted(Admission *admission, int64_t now_us)
{
    for (Ticket *ticket = NULL; (ticket = admission_next(admission, now_us));)
        rpc_receive(((Unary *)((char *)ticket - offsetof(Unary, ticket)))->rpc);
}

void unary_admit(UnaryService *service, int64_t now_us)
{
    read_admitted(service->reports, now_us);
    read_admitted(service->others, now_us);
}
