/* api/api.c: starting and stopping the ports and what they share. */
#include "api/api.h"

#include "api/grpc/server.h"
#include "api/http/server.h"
#include "base/log.h"

struct Api {
    PortContext context;
    RpcServer *grpc;
    HttpServer *http;
};

static bool choose_address(const Config *config, const char *port, const char *text, Address *out,
                           Error *err)
{
    if (!address_resolve(text, out, err))
        return error_wrap(err, "%s", port);
    if (address_is_loopback(out))
        return true;
    if (config_is_anonymous(config) && !config->allow_anonymous)
        return error_set(err, ERROR_INVALID,
                         "%s: %s is not a loopback address and there are no tokens, so anyone who "
                         "reaches it could read and replay letters. Make a token with `dlo token`, "
                         "set up `oidc`, or pass --allow-anonymous",
                         port, out->text);
    if (config_is_anonymous(config))
        log_warn("anyone who reaches this address is an admin", LOG_TEXT(port, out->text));
    else if (!config->tls.cert_file)
        log_warn("tokens reach this address without TLS", LOG_TEXT(port, out->text));
    return true;
}

bool api_start(const Services *services, Api **out, Error *err)
{
    const Config *config = services->started;
    Address grpc;
    Address http;
    Tls *tls = NULL;
    if (!choose_address(config, "grpc", config->grpc, &grpc, err) ||
        !choose_address(config, "http", config->http, &http, err) ||
        !tls_open(&config->tls, &tls, err))
        return false;

    g_autoptr(Api) api = g_new0(Api, 1);
    api->context = (PortContext){services, dispatcher_new(services), tls};
    /* gRPC comes last, so that once its health check answers, both ports do. */
    if (!http_server_start(&api->context, &http, &api->http, err))
        return error_wrap(err, "http");
    if (!rpc_server_start(&api->context, &grpc, &api->grpc, err))
        return error_wrap(err, "grpc");
    log_info("listening", LOG_TEXT("grpc", grpc.text), LOG_TEXT("http", http.text),
             LOG_TEXT("tls", tls ? "on" : "off"), LOG_NUMBER("tokens", config->tokens.count));
    *out = g_steal_pointer(&api);
    return true;
}

void api_stop(Api *api)
{
    if (!api)
        return;
    readiness_end(api->context.services->readiness);
    rpc_server_drain(api->grpc);
    http_server_stop(api->http);
    rpc_server_stop(api->grpc);
    dispatcher_free(api->context.dispatcher);
    tls_close(api->context.tls);
    g_free(api);
}
