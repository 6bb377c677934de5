/* api/call.c: what a handler may ask of its call. */
#include "access/viewer.h"
#include "api/exchange.h"
#include "api/services.h"
#include "base/clock.h"
#include "base/log.h"

static const Metric calls_total = {"dlo_rpc_calls_total", METRIC_COUNTER,
                                   "Calls over gRPC and HTTP.", .labels = {"method", "code"}};
static const Metric call_seconds = {"dlo_rpc_duration_seconds", METRIC_HISTOGRAM,
                                    "How long calls took to answer.", .labels = {"method"},
                                    .buckets = metric_latency_buckets};

const ProtobufCMethodDescriptor *method_descriptor(const Method *method)
{
    const ProtobufCMethodDescriptor *descriptor =
        protobuf_c_service_descriptor_get_method_by_name(method->service, method->name);
    g_assert(descriptor);
    return descriptor;
}

bool call_is_wanted(Call *call, Error *err)
{
    Exchange *exchange = (Exchange *)call;
    if (exchange->deadline_us != INT64_MAX && clock_steady_us() >= exchange->deadline_us)
        return error_set(err, ERROR_DEADLINE, "the call's deadline has passed");
    return !exchange->cancelled || error_set(err, ERROR_CANCELLED, "the call was cancelled");
}

bool exchange_is_as_viewer(const Exchange *exchange)
{
    Role role = exchange->call.reader.caller.role;
    return role == ROLE_VIEWER ||
           (role == ROLE_SUPPORT && !(exchange->method->rules & KEEPS_MASKS));
}

void exchange_count(const Exchange *exchange, const Error *err)
{
    Metrics *metrics = exchange->call.services->telemetry.metrics;
    const char *method = exchange->method ? exchange->method->name : "unknown";
    metrics_add(metrics, &calls_total, LABELS(method, err ? error_status(err->code).name : "ok"),
                1);
    metrics_add(metrics, &call_seconds, LABELS(method),
                (double)(clock_steady_us() - exchange->began_us) / SECOND_US);
}

void call_finish(Call *call, const Error *err)
{
    Exchange *exchange = (Exchange *)call;
    if (err && (err->code == ERROR_INTERNAL || err->code == ERROR_CORRUPT))
        log_error("call failed", LOG_TEXT("method", exchange->method->name),
                  LOG_TEXT("error", err->message));
    if (!err && exchange_is_as_viewer(exchange))
        viewer_redact(call->response);
    exchange->answer(exchange, err);
}
