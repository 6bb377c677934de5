/* telemetry/tracer.c: a bounded buffer of encoded spans, and the thread that posts it. */
#include "telemetry/tracer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "net/http_client.h"
#include "telemetry/otel_settings.h"

#include <zlib.h>

enum {
    QUEUED_BYTES_MAX = 2 << 20,
    ANSWER_BYTES_MAX = 64 << 10,
    ATTEMPTS = 3,
    GZIP_WRAPPER = 16, /* Added to zlib's window bits. */
};
#define EXPORT_EVERY_US (250 * MILLISECOND_US)
/* A longer timeout of exports does not hold up a stop. */
#define STOP_PATIENCE_US (3 * SECOND_US)

static const Metric spans_total = {"dlo_spans_total", METRIC_COUNTER,
                                   "Spans that the collector took, and those that were dropped.",
                                   .labels = {"outcome"}};

struct Tracer {
    Arena *arena;
    OtelSettings settings;
    Metrics *metrics;
    Signal stop;
    Signal stopped;
    atomic_bool gives_up;
    pthread_t thread;

    pthread_mutex_t mutex;
    GByteArray *queued;
    size_t queued_count;
    size_t dropped_count;
};

void tracer_add(Tracer *tracer, const Span *span)
{
    if (!otel_settings_sample(&tracer->settings, span))
        return;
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
    const OtelSettings *settings = &tracer->settings;
    HttpRequest request = {.method = "POST",
                           .url = settings->url,
                           .headers = settings->headers,
                           .body = body,
                           .timeout_us = settings->timeout_us,
                           .answer_bytes_max = ANSWER_BYTES_MAX,
                           .authorities = settings->ca_file,
                           .certificate_file = settings->certificate_file,
                           .key_file = settings->key_file,
                           .stopping = &tracer->gives_up};
    HttpAnswer answer;
    if (!http_client_send(http, &request, arena, &answer, err))
        return false;
    bool passes = answer.status == 429 || (answer.status >= 502 && answer.status <= 504);
    return answer.status / 100 == 2 || error_set(err, passes ? ERROR_UNAVAILABLE : ERROR_INVALID,
                                                 "it answered HTTP %ld", answer.status);
}

static GByteArray *gzip_and_free(GByteArray *plain)
{
    z_stream stream = {.next_in = plain->data, .avail_in = plain->len};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("no memory for zlib");
    stream.avail_out = (uInt)deflateBound(&stream, plain->len);
    uint8_t *packed = stream.next_out = g_malloc(stream.avail_out);
    int status = deflate(&stream, Z_FINISH);
    g_assert(status == Z_STREAM_END);
    deflateEnd(&stream);
    g_byte_array_unref(plain);
    return g_byte_array_new_take(packed, stream.total_out);
}

static bool post(Tracer *tracer, HttpClient *http, const GByteArray *spans, Error *err)
{
    g_autoptr(GByteArray) body = span_request_new(tracer->settings.resource, spans);
    if (tracer->settings.gzip)
        body = gzip_and_free(body);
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
    signal_raise(&tracer->stopped);
    return NULL;
}

Tracer *tracer_start(char **environment, Metrics *metrics)
{
    g_autoptr(Arena) arena = arena_new();
    OtelSettings settings = otel_settings_read(arena, environment);
    for (size_t i = 0; i < settings.warning_count; i++)
        log_warn("an OpenTelemetry setting is not followed", LOG_TEXT("why", settings.warnings[i]));
    if (!settings.url)
        return NULL;
    Tracer *tracer = ARENA_NEW(arena, Tracer, 1);
    *tracer = (Tracer){
        .arena = g_steal_pointer(&arena),
        .settings = settings,
        .metrics = metrics,
        .stop = SIGNAL_INIT,
        .stopped = SIGNAL_INIT,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .queued = g_byte_array_new(),
    };
    tracer->thread = thread_start("tracer", export_spans, tracer);
    return tracer;
}

void tracer_stop(Tracer *tracer)
{
    if (!tracer)
        return;
    signal_raise(&tracer->stop);
    if (!signal_wait(&tracer->stopped, STOP_PATIENCE_US))
        atomic_store(&tracer->gives_up, true);
    pthread_join(tracer->thread, NULL);
    g_byte_array_unref(tracer->queued);
    arena_free(tracer->arena);
}
