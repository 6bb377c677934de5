/* api/api.c: starting and stopping the ports and what they share. */
#include "api/api.h"

#include "api/grpc/server.h"
#include "base/log.h"

struct Api {
    PortContext context;
    RpcServer *grpc;
};

bool api_start(const Services *services, Api **out, Error *err)
{
    Address grpc;
    if (!address_resolve(services->config->grpc, &grpc, err))
        return error_wrap(err, "grpc");

    g_autoptr(Api) api = g_new0(Api, 1);
    api->context.services = services;
    api->context.dispatcher = dispatcher_new(services, NULL);
    api->context.readiness = readiness_start(services->store);
    if (!rpc_server_start(&api->context, &grpc, &api->grpc, err))
        return error_wrap(err, "grpc");
    log_info("listening", LOG_TEXT("grpc", grpc.text));
    *out = g_steal_pointer(&api);
    return true;
}

void api_stop(Api *api)
{
    if (!api)
        return;
    readiness_end(api->context.readiness);
    rpc_server_stop(api->grpc);
    dispatcher_free(api->context.dispatcher);
    readiness_free(api->context.readiness);
    g_free(api);
}
