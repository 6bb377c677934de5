/* api/grpc/health.c: Check and Watch. Every service follows the store, except "liveness". */
#include "api/grpc/health.h"

#include "api/methods.h"
#include "grpc/health/v1/health.pb-c.h"

#include <string.h>

#define STATUS(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name
typedef Grpc__Health__V1__HealthCheckRequest Request;
typedef Grpc__Health__V1__HealthCheckResponse Response;
typedef Grpc__Health__V1__HealthCheckResponse__ServingStatus Status;

enum {
    REQUEST_BYTES_MAX = 1024
};

typedef struct {
    Readiness *readiness;
    bool is_watch;
    bool is_idle; /* A Watch that waits for a change. */
    bool is_liveness;
    bool is_known;
    Response response; /* The last one sent. */
} Probe;

static bool read_question(Rpc *rpc, bool has_message, Error *err)
{
    Probe *probe = rpc->state;
    g_autoptr(Arena) arena = arena_new();
    Request *request = NULL;
    if (!has_message)
        return error_set(err, ERROR_INVALID, "the call ended without a whole request");
    if (!rpc_take(rpc, arena, &grpc__health__v1__health_check_request__descriptor,
                  REQUEST_BYTES_MAX, &request, NULL, err))
        return false;
    probe->is_liveness = strcmp(request->service, "liveness") == 0;
    probe->is_known = probe->is_liveness || request->service[0] == '\0';
    for (const Method *method = api_methods; method->name; method++)
        probe->is_known |= strcmp(request->service, method->service->name) == 0;
    return probe->is_known || probe->is_watch ||
           error_set(err, ERROR_NOT_FOUND, "there is no service \"%.100s\"", request->service);
}

static Status status_of(const Probe *probe)
{
    if (!probe->is_known)
        return STATUS(SERVICE_UNKNOWN);
    return probe->is_liveness || readiness_is_ready(probe->readiness) ? STATUS(SERVING)
                                                                      : STATUS(NOT_SERVING);
}

static void on_tick(Rpc *rpc, bool stopping)
{
    Probe *probe = rpc->state;
    Status status = status_of(probe);
    if (!probe->is_idle)
        return;
    if (rpc->is_cancelled || (stopping && status == probe->response.status)) {
        rpc_finish(rpc, NULL, &(Error){ERROR_UNAVAILABLE, "dlo is stopping"});
    } else if (status != probe->response.status) {
        probe->response.status = status;
        probe->is_idle = false;
        rpc_send(rpc, &probe->response);
    }
}

static void on_sent(Rpc *rpc)
{
    ((Probe *)rpc->state)->is_idle = true;
}

static void on_received(Rpc *rpc, bool has_message)
{
    Probe *probe = rpc->state;
    Error err;
    if (!read_question(rpc, has_message, &err)) {
        rpc_finish(rpc, NULL, &err);
        return;
    }
    probe->response.status = status_of(probe);
    if (probe->is_watch)
        rpc_send(rpc, &probe->response);
    else
        rpc_finish(rpc, rpc_pack(&probe->response), NULL);
}

static void release(Rpc *rpc)
{
    g_free(rpc->state);
}

bool health_serve(Readiness *readiness, Rpc *rpc)
{
    static const RpcKind kind = {
        .received = on_received, .sent = on_sent, .tick = on_tick, .release = release};
    bool is_watch = bytes_is(rpc_path(rpc), "/grpc.health.v1.Health/Watch");
    if (!is_watch && !bytes_is(rpc_path(rpc), "/grpc.health.v1.Health/Check"))
        return false;
    Probe probe = {.readiness = readiness,
                   .is_watch = is_watch,
                   .response = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT};
    rpc->kind = &kind;
    rpc->state = g_memdup2(&probe, sizeof probe);
    rpc_receive(rpc);
    return true;
}
