/* telemetry/span.c: the few fields of opentelemetry/proto/trace/v1 that dlo writes, by their
 * numbers. */
#include "telemetry/span.h"

#include <string.h>

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    STATUS_CODE_ERROR = 2,
};

static void put_varint(GByteArray *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_byte_array_append(out, &(uint8_t){(uint8_t)(number | 0x80)}, 1);
    g_byte_array_append(out, &(uint8_t){(uint8_t)number}, 1);
}

static void put_number(GByteArray *out, unsigned field, uint64_t number)
{
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, number);
}

static void put_time(GByteArray *out, unsigned field, int64_t time_us)
{
    uint64_t nanoseconds = GUINT64_TO_LE((uint64_t)MAX(time_us, 0) * 1000);
    put_varint(out, field << 3 | WIRE_FIXED64);
    g_byte_array_append(out, (const uint8_t *)&nanoseconds, sizeof nanoseconds);
}

static void put_bytes(GByteArray *out, unsigned field, const void *data, size_t size)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, size);
    g_byte_array_append(out, data, (guint)size);
}

static void put_text(GByteArray *out, unsigned field, const char *text)
{
    put_bytes(out, field, text, strlen(text));
}

static void put_message(GByteArray *out, unsigned field, const GByteArray *message)
{
    put_bytes(out, field, message->data, message->len);
}

static void put_attribute(GByteArray *out, unsigned field, const char *key, const char *text)
{
    g_autoptr(GByteArray) any_value = g_byte_array_new();
    g_autoptr(GByteArray) key_value = g_byte_array_new();
    put_text(any_value, 1, text);
    put_text(key_value, 1, key);
    put_message(key_value, 2, any_value);
    put_message(out, field, key_value);
}

void span_encode(GByteArray *spans, const Span *span)
{
    static const uint8_t no_parent[sizeof span->parent_id] = {0};
    g_autoptr(GByteArray) out = g_byte_array_new();
    put_bytes(out, 1, span->trace_id, sizeof span->trace_id);
    put_bytes(out, 2, span->id, sizeof span->id);
    if (memcmp(span->parent_id, no_parent, sizeof no_parent) != 0)
        put_bytes(out, 4, span->parent_id, sizeof span->parent_id);
    put_text(out, 5, span->name);
    put_number(out, 6, span->kind);
    put_time(out, 7, span->start_us);
    put_time(out, 8, span->end_us);
    for (size_t i = 0; i < SPAN_ATTRIBUTES_MAX && span->attributes[i].key; i++)
        if (*span->attributes[i].value != '\0')
            put_attribute(out, 9, span->attributes[i].key, span->attributes[i].value);
    if (span->failed) {
        g_autoptr(GByteArray) status = g_byte_array_new();
        put_number(status, 3, STATUS_CODE_ERROR);
        put_message(out, 15, status);
    }
    put_message(spans, 2, out);
}

GByteArray *span_request_new(const char *service, const GByteArray *spans)
{
    g_autoptr(GByteArray) resource = g_byte_array_new();
    put_attribute(resource, 1, "service.name", service);
    put_attribute(resource, 1, "service.version", DLO_VERSION);

    g_autoptr(GByteArray) scope = g_byte_array_new();
    g_autoptr(GByteArray) scope_spans = g_byte_array_new();
    put_text(scope, 1, "dlo");
    put_message(scope_spans, 1, scope);
    g_byte_array_append(scope_spans, spans->data, spans->len);

    g_autoptr(GByteArray) resource_spans = g_byte_array_new();
    put_message(resource_spans, 1, resource);
    put_message(resource_spans, 2, scope_spans);
    GByteArray *request = g_byte_array_new();
    put_message(request, 1, resource_spans);
    return request;
}
