/* telemetry/span.c: spans as the messages of otlp.proto. */
#include "telemetry/span.h"

#include "protobuf/proto.h"
#include "telemetry/otlp.pb-c.h"

#include <string.h>

static void append_packed(GByteArray *out, const ProtobufCMessage *message)
{
    guint start = out->len;
    g_byte_array_set_size(out, start + (guint)protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, out->data + start);
}

static Otlp__KeyValue *attribute_new(Arena *arena, const char *key, const char *text)
{
    Otlp__KeyValue *attribute = PROTO_NEW(arena, otlp__key_value);
    attribute->key = key;
    attribute->value = PROTO_NEW(arena, otlp__any_value);
    attribute->value->string_value = text;
    return attribute;
}

void span_encode(GByteArray *spans, const Span *span)
{
    static const uint8_t no_parent[sizeof span->parent_id] = {0};
    g_autoptr(Arena) arena = arena_new();
    Otlp__Span *out = PROTO_NEW(arena, otlp__span);
    out->trace_id = bytes_of(span->trace_id, sizeof span->trace_id);
    out->span_id = bytes_of(span->id, sizeof span->id);
    if (memcmp(span->parent_id, no_parent, sizeof no_parent) != 0)
        out->parent_span_id = bytes_of(span->parent_id, sizeof span->parent_id);
    out->name = span->name;
    out->kind = span->kind;
    out->start_time_unix_nano = (uint64_t)MAX(span->start_us, 0) * 1000;
    out->end_time_unix_nano = (uint64_t)MAX(span->end_us, 0) * 1000;
    for (size_t i = 0; i < SPAN_ATTRIBUTES_MAX && span->attributes[i].key; i++)
        if (*span->attributes[i].value != '\0')
            ARENA_APPEND(arena, out->attributes, out->n_attributes,
                         attribute_new(arena, span->attributes[i].key, span->attributes[i].value));
    if (span->failed) {
        out->status = PROTO_NEW(arena, otlp__status);
        out->status->code = OTLP__STATUS__CODE__ERROR;
    }
    Otlp__ScopeSpans one = OTLP__SCOPE_SPANS__INIT;
    one.spans = &out;
    one.n_spans = 1;
    append_packed(spans, &one.base);
}

GByteArray *span_request_new(SpanResource source, const GByteArray *spans)
{
    g_autoptr(Arena) arena = arena_new();
    Otlp__ScopeSpans *head = PROTO_NEW(arena, otlp__scope_spans);
    head->scope = PROTO_NEW(arena, otlp__instrumentation_scope);
    head->scope->name = "dlo";
    g_autoptr(GByteArray) scope_spans = g_byte_array_new();
    append_packed(scope_spans, &head->base);
    g_byte_array_append(scope_spans, spans->data, spans->len);

    Otlp__Resource *resource = PROTO_NEW(arena, otlp__resource);
    for (size_t i = 0; i < source.count; i++)
        ARENA_APPEND(arena, resource->attributes, resource->n_attributes,
                     attribute_new(arena, source.attributes[i].key, source.attributes[i].value));

    Otlp__ExportTraceServiceRequest *request = PROTO_NEW(arena, otlp__export_trace_service_request);
    request->resource_spans = PROTO_NEW(arena, otlp__resource_spans);
    request->resource_spans->resource = resource;
    request->resource_spans->scope_spans = bytes_of(scope_spans->data, scope_spans->len);
    GByteArray *packed = g_byte_array_new();
    append_packed(packed, &request->base);
    return packed;
}
