/* protobuf/json_write.c: any message as proto3 JSON. */
#include "base/clock.h"
#include "google/protobuf/duration.pb-c.h"
#include "protobuf/field.h"
#include "protobuf/json.h"
#include "json/encode.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define EXACT_IN_DOUBLE (UINT64_C(1) << 53)

static void append_integer(GString *out, bool negative, uint64_t magnitude, bool quoted)
{
    char text[sizeof "\"-18446744073709551615\""];
    char *start = text + sizeof text;
    if (quoted)
        *--start = '"';
    do
        *--start = (char)('0' + magnitude % 10);
    while ((magnitude /= 10) > 0);
    if (negative)
        *--start = '-';
    if (quoted)
        *--start = '"';
    g_string_append_len(out, start, text + sizeof text - start);
}

static uint64_t magnitude_of(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static void append_long(GString *out, bool negative, uint64_t magnitude, ProtoJsonStyle style)
{
    append_integer(out, negative, magnitude, !style.numbers || magnitude > EXACT_IN_DOUBLE);
}

/* With the fewest digits that read back as the same number. */
static void append_real(GString *out, double number, bool is_float)
{
    if (!isfinite(number)) {
        g_string_append(out, isnan(number) ? "\"NaN\""
                             : number > 0  ? "\"Infinity\""
                                           : "\"-Infinity\"");
        return;
    }
    static const char *const formats[] = {"%.6g",  "%.7g",  "%.8g", "%.9g",
                                          "%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = is_float ? 0 : 4; i < G_N_ELEMENTS(formats); i++) {
        double read = g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], number), NULL);
        if (is_float ? (float)read == (float)number : read == number)
            break;
    }
    g_string_append(out, text);
}

/* No, three, six or nine digits. */
static void append_fraction(GString *out, uint64_t nanos)
{
    int digits = 9;
    for (; digits > 0 && nanos % 1000 == 0; digits -= 3)
        nanos /= 1000;
    if (digits > 0)
        g_string_append_printf(out, ".%0*" PRIu64, digits, nanos);
}

static void append_timestamp(GString *out, const Timestamp *timestamp)
{
    if (!timestamp_is_valid(timestamp)) {
        g_string_append(out, "null");
        return;
    }
    struct tm at;
    gmtime_r(&(time_t){timestamp->seconds}, &at);
    g_string_append_printf(out, "\"%04d-%02d-%02dT%02d:%02d:%02d", at.tm_year + 1900, at.tm_mon + 1,
                           at.tm_mday, at.tm_hour, at.tm_min, at.tm_sec);
    append_fraction(out, (uint64_t)timestamp->nanos);
    g_string_append(out, "Z\"");
}

static void append_duration(GString *out, const Duration *duration)
{
    g_string_append_c(out, '"');
    append_integer(out, duration->seconds < 0 || duration->nanos < 0,
                   magnitude_of(duration->seconds), false);
    append_fraction(out, magnitude_of(duration->nanos));
    g_string_append(out, "s\"");
}

static void append_enum(GString *out, const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *named = protobuf_c_enum_descriptor_get_value(type, value);
    if (named)
        json_append_string(out, bytes_of_string(named->name));
    else
        append_integer(out, value < 0, magnitude_of(value), false);
}

static void append_value(GString *out, const ProtobufCFieldDescriptor *field, const void *value,
                         ProtoJsonStyle style)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SFIXED32:
        append_integer(out, *(int32_t *)value < 0, magnitude_of(*(int32_t *)value), false);
        break;
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        append_integer(out, false, *(uint32_t *)value, false);
        break;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        append_long(out, *(int64_t *)value < 0, magnitude_of(*(int64_t *)value), style);
        break;
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        append_long(out, false, *(uint64_t *)value, style);
        break;
    case PROTOBUF_C_TYPE_FLOAT:
        append_real(out, *(float *)value, true);
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        append_real(out, *(double *)value, false);
        break;
    case PROTOBUF_C_TYPE_BOOL:
        g_string_append(out, *(protobuf_c_boolean *)value ? "true" : "false");
        break;
    case PROTOBUF_C_TYPE_ENUM:
        append_enum(out, field->descriptor, *(int *)value);
        break;
    case PROTOBUF_C_TYPE_STRING:
        json_append_string(out, bytes_of_string(*(char **)value ? *(char **)value : ""));
        break;
    case PROTOBUF_C_TYPE_BYTES:
        if (proto_field_is_binary(field))
            json_append_base64(out, *(Bytes *)value);
        else
            json_append_string(out, *(Bytes *)value);
        break;
    case PROTOBUF_C_TYPE_MESSAGE:
        if (*(void **)value)
            proto_json_append(out, *(void **)value, style);
        else
            g_string_append(out, "{}");
        break;
    }
}

static void append_map_entry(GString *out, const ProtobufCMessage *entry, ProtoJsonStyle style)
{
    const ProtobufCFieldDescriptor *fields = entry->descriptor->fields;
    size_t key = out->len;
    append_value(out, &fields[0], (const char *)entry + fields[0].offset, style);
    if (out->str[key] != '"')
        g_string_append_c(g_string_insert_c(out, (gssize)key, '"'), '"');
    g_string_append_c(out, ':');
    append_value(out, &fields[1], (const char *)entry + fields[1].offset, style);
}

static void append_list(GString *out, const ProtobufCFieldDescriptor *field, const char *values,
                        size_t count, ProtoJsonStyle style)
{
    bool is_map = proto_field_is_map(field);
    size_t size = proto_field_size(field);
    g_string_append_c(out, is_map ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        if (is_map)
            append_map_entry(out, *(ProtobufCMessage **)(values + i * size), style);
        else
            append_value(out, field, values + i * size, style);
    }
    g_string_append_c(out, is_map ? '}' : ']');
}

static void append_name(GString *out, const char *name)
{
    g_string_append_c(out, '"');
    for (; *name != '\0'; name++)
        g_string_append_c(out, *name == '_' && name[1] ? g_ascii_toupper(*++name) : *name);
    g_string_append_c(out, '"');
    g_string_append_c(out, ':');
}

/* Whether being unset differs from being zero. */
static bool has_presence(const ProtobufCFieldDescriptor *field)
{
    return proto_field_is_oneof(field) ||
           (field->type == PROTOBUF_C_TYPE_MESSAGE && field->label != PROTOBUF_C_LABEL_REPEATED);
}

static void append_object(GString *out, const ProtobufCMessage *message, ProtoJsonStyle style)
{
    g_string_append_c(out, '{');
    size_t start = out->len;
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        if (!proto_field_is_set(message, field) && (!style.zero_values || has_presence(field)))
            continue;
        char *values = NULL;
        size_t count = proto_field_values(message, field, &values);
        if (out->len > start)
            g_string_append_c(out, ',');
        append_name(out, field->name);
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            append_list(out, field, values, count, style);
        else
            append_value(out, field, values, style);
    }
    g_string_append_c(out, '}');
}

void proto_json_append(GString *out, const void *message, ProtoJsonStyle style)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    if (type == &timestamp__descriptor)
        append_timestamp(out, message);
    else if (type == &duration__descriptor)
        append_duration(out, message);
    else
        append_object(out, message, style);
}

Bytes proto_json_format(Arena *arena, const void *message, ProtoJsonStyle style)
{
    g_autoptr(GString) json = g_string_new(NULL);
    proto_json_append(json, message, style);
    return bytes_copy(arena, bytes_of(json->str, json->len));
}
