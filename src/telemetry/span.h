/* telemetry/span.h: one span, and OTLP's protobuf encoding of it. */
#pragma once
#include "base/bytes.h"

#include <stdint.h>

enum {
    SPAN_ATTRIBUTES_MAX = 8
};

/* OpenTelemetry's own numbers. */
typedef enum {
    SPAN_PRODUCER = 4,
    SPAN_CONSUMER = 5,
} SpanKind;

/* Both are UTF-8. */
typedef struct {
    const char *key;
    const char *value;
} SpanAttribute;

/* What makes the spans: the service's name, and the like. */
typedef struct {
    SpanAttribute *attributes;
    size_t count;
} SpanResource;

typedef struct {
    uint8_t trace_id[16];
    uint8_t id[8];
    uint8_t parent_id[8]; /* All zero for none. */
    const char *name;
    SpanKind kind;
    int64_t start_us;
    int64_t end_us;
    bool failed;
    bool sampled_by_sender;
    SpanAttribute attributes[SPAN_ATTRIBUTES_MAX]; /* One with an empty value is left out. */
} Span;

/* Appends it as one of the `spans` of a ScopeSpans. */
void span_encode(GByteArray *spans, const Span *span);
/* An ExportTraceServiceRequest around such spans. */
GByteArray *span_request_new(SpanResource source, const GByteArray *spans);
