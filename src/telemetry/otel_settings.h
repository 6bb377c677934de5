/* telemetry/otel_settings.h: what OpenTelemetry's OTEL_* variables ask of the tracer. */
#pragma once
#include "base/arena.h"
#include "telemetry/span.h"

typedef struct {
    const char *url;      /* NULL when no span is to leave. Only `warnings` is set then. */
    const char **headers; /* Each "Name: value"; ends with NULL. */
    bool gzip;
    int64_t timeout_us;
    const char *ca_file; /* These three are NULL when not set. */
    const char *certificate_file;
    const char *key_file;
    SpanResource resource;
    bool follows_sender; /* The message's own sampling flag decides, and not `share`. */
    double share;        /* Of traces to send, from 0 to 1. */
    /* What was asked for and is not done. None quotes a header or a URL. */
    const char **warnings;
    size_t warning_count;
} OtelSettings;

/* As the specification says, an empty variable is not set, and a bad one is ignored. */
OtelSettings otel_settings_read(Arena *arena, char **environment);
/* The same answer for every span of a trace, on every replica. */
bool otel_settings_sample(const OtelSettings *settings, const Span *span);
