/* telemetry/otel_settings.c: the variables of OpenTelemetry's SDK and of its OTLP exporter. */
#include "telemetry/otel_settings.h"

#include "base/clock.h"

#include <string.h>

#define DEFAULT_ENDPOINT "http://localhost:4318"
#define DEFAULT_TIMEOUT_US (3 * SECOND_US)

typedef struct {
    Arena *arena;
    char **environment;
    OtelSettings *settings;
} Reader;

typedef struct {
    const char *name;
    const char *value; /* NULL when it is not set. */
} Variable;

static Variable variable(const Reader *reader, const char *name)
{
    const char *raw = g_environ_getenv(reader->environment, name);
    char *value = raw ? g_strstrip(arena_strdup(reader->arena, raw)) : NULL;
    return (Variable){name, value && *value ? value : NULL};
}

/* The one for traces wins over the one for all signals. */
static Variable exporter_variable(const Reader *reader, const char *ending)
{
    Variable own =
        variable(reader, arena_printf(reader->arena, "OTEL_EXPORTER_OTLP_TRACES_%s", ending));
    return own.value
               ? own
               : variable(reader, arena_printf(reader->arena, "OTEL_EXPORTER_OTLP_%s", ending));
}

static bool is(const char *value, const char *word)
{
    return value && g_ascii_strcasecmp(value, word) == 0;
}

static void warn(const Reader *reader, const char *name, const char *problem)
{
    ARENA_APPEND(reader->arena, reader->settings->warnings, reader->settings->warning_count,
                 arena_printf(reader->arena, "%s %s", name, problem));
}

static void warn_of_value(const Reader *reader, Variable given, const char *problem)
{
    const char *value = bytes_to_text(reader->arena, bytes_of_string(given.value));
    warn(reader, given.name, arena_printf(reader->arena, "is %s, %s", value, problem));
}

static bool is_sdk_disabled(const Reader *reader)
{
    Variable disabled = variable(reader, "OTEL_SDK_DISABLED");
    if (disabled.value && !is(disabled.value, "true") && !is(disabled.value, "false"))
        warn_of_value(reader, disabled, "which counts as false: only true switches spans off");
    return is(disabled.value, "true");
}

typedef enum {
    EXPORTER_UNSET,
    EXPORTER_OTLP,
    EXPORTER_OFF,
} Exporter;

static Exporter read_exporter(const Reader *reader)
{
    static const char *const others[] = {"zipkin",  "jaeger",      "console",
                                         "logging", "otlp/stdout", NULL};
    Variable list = variable(reader, "OTEL_TRACES_EXPORTER");
    g_autofree char *lowered = g_ascii_strdown(list.value ? list.value : "", -1);
    g_auto(GStrv) names = g_strsplit(lowered, ",", -1);
    bool has_otlp = false;
    bool has_other = false;
    bool has_unknown = false;
    for (size_t i = 0; names[i]; i++) {
        const char *name = g_strstrip(names[i]);
        if (is(name, "none"))
            return EXPORTER_OFF;
        if (is(name, "otlp"))
            has_otlp = true;
        else if (g_strv_contains(others, name))
            has_other = true;
        else
            has_unknown = true;
    }
    if (has_other && !has_otlp) {
        warn_of_value(reader, list, "but dlo exports only otlp, so it sends no spans");
        return EXPORTER_OFF;
    }
    if (has_other || has_unknown)
        warn_of_value(reader, list, "but dlo knows only otlp and none, and ignores the rest");
    return has_otlp ? EXPORTER_OTLP : EXPORTER_UNSET;
}

/* Unlike an SDK, dlo looks for a collector on its own machine only when otlp is asked for. */
static const char *read_url(const Reader *reader, Exporter exporter)
{
    const char *whole = variable(reader, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").value;
    const char *base = variable(reader, "OTEL_EXPORTER_OTLP_ENDPOINT").value;
    if (!base && exporter == EXPORTER_OTLP)
        base = DEFAULT_ENDPOINT;
    if (whole || !base)
        return whole;
    return arena_printf(reader->arena, "%s%sv1/traces", base,
                        g_str_has_suffix(base, "/") ? "" : "/");
}

/* From "name=value,name=value", where each value is percent-encoded. */
static SpanAttribute *read_pairs(const Reader *reader, Variable list, size_t *count)
{
    SpanAttribute *pairs = NULL;
    g_auto(GStrv) items = g_strsplit(list.value ? list.value : "", ",", -1);
    *count = 0;
    for (size_t i = 0; items[i]; i++) {
        g_auto(GStrv) sides = g_strsplit(g_strstrip(items[i]), "=", 2);
        bool has_name = g_strv_length(sides) == 2 && *g_strstrip(sides[0]);
        g_autofree char *value =
            has_name ? g_uri_unescape_string(g_strstrip(sides[1]), "\r\n") : NULL;
        if (value)
            ARENA_APPEND(reader->arena, pairs, *count,
                         ((SpanAttribute){arena_strdup(reader->arena, sides[0]),
                                          arena_strdup(reader->arena, value)}));
        else if (*items[i])
            warn(reader, list.name, "has an item that is not name=value, which is ignored");
    }
    return pairs;
}

static void read_headers(const Reader *reader)
{
    Arena *arena = reader->arena;
    OtelSettings *settings = reader->settings;
    size_t pair_count = 0;
    size_t count = 0;
    SpanAttribute *pairs = read_pairs(reader, exporter_variable(reader, "HEADERS"), &pair_count);
    ARENA_APPEND(arena, settings->headers, count, "Content-Type: application/x-protobuf");
    if (settings->gzip)
        ARENA_APPEND(arena, settings->headers, count, "Content-Encoding: gzip");
    for (size_t i = 0; i < pair_count; i++)
        ARENA_APPEND(arena, settings->headers, count,
                     arena_printf(arena, "%s: %s", pairs[i].key, pairs[i].value));
    ARENA_APPEND(arena, settings->headers, count, NULL);
}

static void read_transport(const Reader *reader)
{
    OtelSettings *settings = reader->settings;
    Variable protocol = exporter_variable(reader, "PROTOCOL");
    if (protocol.value && !is(protocol.value, "http/protobuf"))
        warn_of_value(reader, protocol,
                      "but dlo speaks only http/protobuf, and sends that: the endpoint must be "
                      "the collector's HTTP port, which is usually 4318");

    Variable compression = exporter_variable(reader, "COMPRESSION");
    settings->gzip = is(compression.value, "gzip");
    if (compression.value && !settings->gzip && !is(compression.value, "none"))
        warn_of_value(reader, compression, "which is ignored: write gzip or none");

    Variable timeout = exporter_variable(reader, "TIMEOUT");
    guint64 ms = 0;
    settings->timeout_us = DEFAULT_TIMEOUT_US;
    if (timeout.value && g_ascii_string_to_unsigned(timeout.value, 10, 0, INT32_MAX, &ms, NULL))
        settings->timeout_us = (ms == 0 ? INT32_MAX : (int64_t)ms) * MILLISECOND_US;
    else if (timeout.value)
        warn_of_value(reader, timeout, "which is ignored: write a number of milliseconds");

    settings->ca_file = exporter_variable(reader, "CERTIFICATE").value;
    settings->certificate_file = exporter_variable(reader, "CLIENT_CERTIFICATE").value;
    settings->key_file = exporter_variable(reader, "CLIENT_KEY").value;
    read_headers(reader);
}

static void set_attribute(Arena *arena, SpanResource *resource, const char *key, const char *value)
{
    SpanAttribute attribute = {bytes_to_text(arena, bytes_of_string(key)),
                               bytes_to_text(arena, bytes_of_string(value))};
    for (size_t i = 0; i < resource->count; i++) {
        if (g_str_equal(resource->attributes[i].key, attribute.key)) {
            resource->attributes[i] = attribute;
            return;
        }
    }
    ARENA_APPEND(arena, resource->attributes, resource->count, attribute);
}

static void read_resource(const Reader *reader)
{
    SpanResource *resource = &reader->settings->resource;
    size_t count = 0;
    SpanAttribute *pairs = read_pairs(reader, variable(reader, "OTEL_RESOURCE_ATTRIBUTES"), &count);
    const char *service = variable(reader, "OTEL_SERVICE_NAME").value;
    set_attribute(reader->arena, resource, "service.name", "dlo");
    set_attribute(reader->arena, resource, "service.version", DLO_VERSION);
    for (size_t i = 0; i < count; i++)
        set_attribute(reader->arena, resource, pairs[i].key, pairs[i].value);
    if (service)
        set_attribute(reader->arena, resource, "service.name", service);
}

static double read_share(const Reader *reader)
{
    Variable argument = variable(reader, "OTEL_TRACES_SAMPLER_ARG");
    if (!argument.value)
        return 1;
    char *end = NULL;
    double share = g_ascii_strtod(argument.value, &end);
    if (*end == '\0' && share >= 0 && share <= 1)
        return share;
    warn_of_value(reader, argument, "which is ignored: write a number from 0 to 1");
    return 1;
}

/* Every span of dlo's has a parent, so the samplers that are based on it are all alike. */
static void read_sampler(const Reader *reader)
{
    OtelSettings *settings = reader->settings;
    Variable sampler = variable(reader, "OTEL_TRACES_SAMPLER");
    settings->share = 1;
    if (is(sampler.value, "always_off"))
        settings->share = 0;
    else if (is(sampler.value, "traceidratio"))
        settings->share = read_share(reader);
    else if (sampler.value && g_ascii_strncasecmp(sampler.value, "parentbased_", 12) == 0)
        settings->follows_sender = true;
    else if (sampler.value && !is(sampler.value, "always_on"))
        warn_of_value(reader, sampler, "which dlo does not have, so it sends every span");
}

static void warn_of_unread(const Reader *reader)
{
    static const char *const names[] = {
        "OTEL_CONFIG_FILE",
        "OTEL_EXPERIMENTAL_CONFIG_FILE",
        "OTEL_BSP_SCHEDULE_DELAY",
        "OTEL_BSP_EXPORT_TIMEOUT",
        "OTEL_BSP_MAX_QUEUE_SIZE",
        "OTEL_BSP_MAX_EXPORT_BATCH_SIZE",
        "OTEL_ATTRIBUTE_COUNT_LIMIT",
        "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
        "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
        "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (variable(reader, names[i]).value)
            warn(reader, names[i], "is ignored");
}

OtelSettings otel_settings_read(Arena *arena, char **environment)
{
    OtelSettings settings = {0};
    Reader reader = {arena, environment, &settings};
    Exporter exporter = is_sdk_disabled(&reader) ? EXPORTER_OFF : read_exporter(&reader);
    if (exporter != EXPORTER_OFF)
        settings.url = read_url(&reader, exporter);
    if (settings.url) {
        read_transport(&reader);
        read_resource(&reader);
        read_sampler(&reader);
        warn_of_unread(&reader);
    }
    return settings;
}

bool otel_settings_sample(const OtelSettings *settings, const Span *span)
{
    if (settings->follows_sender)
        return span->sampled_by_sender;
    /* The last seven bytes of a trace's id are its random ones. */
    uint64_t random = 0;
    for (size_t i = sizeof span->trace_id - 7; i < sizeof span->trace_id; i++)
        random = random << 8 | span->trace_id[i];
    return random >= (uint64_t)((1 - settings->share) * 0x1p56);
}
