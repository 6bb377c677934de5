/* telemetry/tracer.c: a bounded buffer of encoded spans, and the thread that posts it. */
#include "telemetry/tracer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "net/http_client.h"

#include <string.h>

enum {
    QUEUED_BYTES_MAX = 2 << 20,
    ANSWER_BYTES_MAX = 64 << 10,
    ATTEMPTS = 3,
};
#define EXPORT_EVERY_US (250 * MILLISECOND_US)
#define EXPORT_TIMEOUT_US (3 * SECOND_US)

static const Metric spans_total = {"dlo_spans_total", METRIC_COUNTER,
                                   "Spans that the collector took, and those that were dropped.",
                                   .labels = {"outcome"}};

struct Tracer {
    Arena *arena;
    const char *url;
    const char *service;
    const char **headers;
    size_t header_count;
    Metrics *metrics;
    Signal stop;
    pthread_t thread;

    pthread_mutex_t mutex;
    GByteArray *queued;
    size_t queued_count;
    size_t dropped_count;
};

void tracer_add(Tracer *tracer, const Span *span)
{
    LOCK(&tracer->mutex);
    if (tracer->queued->len >= QUEUED_BYTES_MAX) {
        tracer->dropped_count++;
        return;
    }
    span_encode(tracer->queued, span);
    tracer->queued_count++;
}

static GByteArray *take_queued(Tracer *tracer, size_t *count, size_t *dropped)
{
    LOCK(&tracer->mutex);
    GByteArray *spans = tracer->queued;
    *count = tracer->queued_count;
    *dropped = tracer->dropped_count;
    tracer->queued = g_byte_array_new();
    tracer->queued_count = tracer->dropped_count = 0;
    return spans;
}

static bool post_once(Tracer *tracer, HttpClient *http, Bytes body, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    HttpRequest request = {.method = "POST",
                           .url = tracer->url,
                           .headers = tracer->headers,
                           .body = body,
                           .timeout_us = EXPORT_TIMEOUT_US,
                           .answer_bytes_max = ANSWER_BYTES_MAX};
    HttpAnswer answer;
    if (!http_client_send(http, &request, arena, &answer, err))
        return false;
    bool passes = answer.status == 429 || (answer.status >= 502 && answer.status <= 504);
    return answer.status / 100 == 2 || error_set(err, passes ? ERROR_UNAVAILABLE : ERROR_INVALID,
                                                 "it answered HTTP %ld", answer.status);
}

static bool post(Tracer *tracer, HttpClient *http, const GByteArray *spans, Error *err)
{
    g_autoptr(GByteArray) body = span_request_new(tracer->service, spans);
    for (unsigned attempt = 1; !post_once(tracer, http, bytes_of(body->data, body->len), err);
         attempt++)
        if (err->code != ERROR_UNAVAILABLE || attempt == ATTEMPTS ||
            signal_wait(&tracer->stop, backoff_us(attempt, SECOND_US / 2, SECOND_US)))
            return false;
    return true;
}

static void *export_spans(void *argument)
{
    Tracer *tracer = argument;
    g_autoptr(HttpClient) http = http_client_new();
    bool was_sent = true;
    for (bool stopping = false; !stopping;) {
        stopping = signal_wait(&tracer->stop, EXPORT_EVERY_US);
        size_t count = 0;
        size_t dropped = 0;
        g_autoptr(GByteArray) spans = take_queued(tracer, &count, &dropped);
        if (count == 0)
            continue;
        Error err;
        bool sent = post(tracer, http, spans, &err);
        if (!sent && was_sent)
            log_warn("the collector takes no spans", LOG_TEXT("error", err.message));
        was_sent = sent;
        metrics_add(tracer->metrics, &spans_total, LABELS("exported"), sent ? (double)count : 0);
        metrics_add(tracer->metrics, &spans_total, LABELS("dropped"),
                    (double)(sent ? dropped : dropped + count));
    }
    return NULL;
}

static const char *variable(char **environment, const char *name, const char *fallback)
{
    const char *value = g_environ_getenv(environment, name);
    return value && *value ? value : fallback;
}

/* From "name=value,name=value", where each value is percent-encoded. */
static void read_headers(Tracer *tracer, const char *list)
{
    Arena *arena = tracer->arena;
    ARENA_APPEND(arena, tracer->headers, tracer->header_count,
                 "Content-Type: application/x-protobuf");
    g_auto(GStrv) pairs = g_strsplit(list, ",", -1);
    for (size_t i = 0; pairs[i]; i++) {
        g_auto(GStrv) pair = g_strsplit(pairs[i], "=", 2);
        g_autofree char *value =
            g_strv_length(pair) == 2 ? g_uri_unescape_string(g_strstrip(pair[1]), "\r\n") : NULL;
        if (value)
            ARENA_APPEND(arena, tracer->headers, tracer->header_count,
                         arena_printf(arena, "%s: %s", g_strstrip(pair[0]), value));
        else
            log_warn("an item of OTEL_EXPORTER_OTLP_HEADERS is not name=value, and is ignored");
    }
    ARENA_APPEND(arena, tracer->headers, tracer->header_count, NULL);
}

Tracer *tracer_start(char **environment, Metrics *metrics)
{
    const char *base = variable(environment, "OTEL_EXPORTER_OTLP_ENDPOINT", NULL);
    const char *url = variable(environment, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", NULL);
    if (!base && !url)
        return NULL;
    Arena *arena = arena_new();
    Tracer *tracer = ARENA_NEW(arena, Tracer, 1);
    *tracer = (Tracer){
        .arena = arena,
        .url = url ? arena_strdup(arena, url)
                   : arena_printf(arena, "%s%sv1/traces", base,
                                  g_str_has_suffix(base, "/") ? "" : "/"),
        .service = bytes_to_text(
            arena, bytes_of_string(variable(environment, "OTEL_SERVICE_NAME", "dlo"))),
        .metrics = metrics,
        .stop = SIGNAL_INIT,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .queued = g_byte_array_new(),
    };
    read_headers(tracer, variable(environment, "OTEL_EXPORTER_OTLP_HEADERS", ""));
    tracer->thread = thread_start("tracer", export_spans, tracer);
    return tracer;
}

void tracer_stop(Tracer *tracer)
{
    if (!tracer)
        return;
    signal_raise(&tracer->stop);
    pthread_join(tracer->thread, NULL);
    g_byte_array_unref(tracer->queued);
    arena_free(tracer->arena);
}
