/* protobuf/scalar.c: numbers, enums, times and bytes, read exactly or not at all. */
#include "protobuf/scalar.h"

#include "base/clock.h"
#include "google/protobuf/duration.pb-c.h"
#include "protobuf/field.h"
#include "json/encode.h"
#include "json/scan.h"

#include <math.h>
#include <string.h>

enum {
    WORD_BYTES_MAX = 128,
    NANOS_DIGITS = 9
};
#define DURATION_SECONDS_MAX INT64_C(315576000000)

static bool parse_real(const char *text, double *number)
{
    JsonScanner scanner = json_scanner_of(bytes_of_string(text));
    Bytes digits;
    if (!json_take_number(&scanner, &digits) || digits.len != strlen(text))
        return false;
    *number = g_ascii_strtod(text, NULL);
    return isfinite(*number);
}

/* Such as 1e3 and 7.0, as far as a double holds every integer. */
static bool parse_whole_real(const char *text, int64_t least, int64_t most, int64_t *number)
{
    double real = 0;
    if (!parse_real(text, &real) || real != trunc(real) || fabs(real) >= 0x1p53)
        return false;
    *number = (int64_t)real;
    return *number >= least && *number <= most;
}

static bool parse_signed(const char *text, int64_t most, int64_t *number)
{
    return g_ascii_string_to_signed(text, 10, -most - 1, most, number, NULL) ||
           parse_whole_real(text, -most - 1, most, number);
}

static bool parse_unsigned(const char *text, uint64_t most, uint64_t *number)
{
    return g_ascii_string_to_unsigned(text, 10, 0, most, number, NULL) ||
           parse_whole_real(text, 0, (int64_t)MIN(most, INT64_MAX), (int64_t *)number);
}

static bool parse_floating(const char *text, bool is_float, void *value)
{
    double number = 0;
    if (strcmp(text, "NaN") == 0)
        number = NAN;
    else if (strcmp(text + (text[0] == '-'), "Infinity") == 0)
        number = text[0] == '-' ? -INFINITY : INFINITY;
    else if (!parse_real(text, &number) || (is_float && isinf((float)number)))
        return false;
    if (is_float)
        *(float *)value = (float)number;
    else
        *(double *)value = number;
    return true;
}

static const char *parse_enum(Arena *arena, const ProtobufCEnumDescriptor *type, const char *text,
                              int *value)
{
    const ProtobufCEnumValue *named = protobuf_c_enum_descriptor_get_value_by_name(type, text);
    int64_t number = 0;
    if (!named && parse_signed(text, INT32_MAX, &number))
        named = protobuf_c_enum_descriptor_get_value(type, (int)number);
    if (named) {
        *value = named->value;
        return NULL;
    }
    const char *names = "one of";
    for (unsigned i = 0; i < type->n_values; i++)
        names = arena_printf(arena, "%s%s %s", names, i > 0 ? "," : "", type->values[i].name);
    return names;
}

/* Cuts the fraction of a second out of `text`. Digits past the ninth are dropped. */
static int32_t cut_nanos(char *text)
{
    char *point = strchr(text, '.');
    size_t digits = point ? strspn(point + 1, "0123456789") : 0;
    if (digits == 0)
        return 0;
    int32_t nanos = 0;
    for (size_t i = 0; i < NANOS_DIGITS; i++)
        nanos = nanos * 10 + (i < digits ? point[1 + i] - '0' : 0);
    memmove(point, point + 1 + digits, strlen(point + digits));
    return nanos;
}

static bool parse_timestamp(Arena *arena, char *text, Timestamp **timestamp)
{
    int32_t nanos = cut_nanos(text);
    int64_t time_us = 0;
    Error ignored;
    if (!time_parse(text, &time_us, &ignored) || !(*timestamp = timestamp_new(arena, time_us)))
        return false;
    (*timestamp)->nanos += nanos;
    return timestamp_is_valid(*timestamp);
}

static bool parse_duration(Arena *arena, char *text, Duration **duration)
{
    if (!g_str_has_suffix(text, "s"))
        return false;
    text[strlen(text) - 1] = '\0';
    *duration = PROTO_NEW(arena, duration);
    (*duration)->nanos = cut_nanos(text) * (text[0] == '-' ? -1 : 1);
    return g_ascii_string_to_signed(text, 10, -DURATION_SECONDS_MAX, DURATION_SECONDS_MAX,
                                    &(*duration)->seconds, NULL);
}

static const char *parse_word(Arena *arena, const ProtobufCFieldDescriptor *field, char *text,
                              void *value)
{
    int64_t number = 0;
    bool valid = false;
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SFIXED32:
        valid = parse_signed(text, INT32_MAX, &number);
        *(int32_t *)value = (int32_t)number;
        return valid ? NULL : "a 32-bit integer";
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        valid = parse_unsigned(text, UINT32_MAX, (uint64_t *)&number);
        *(uint32_t *)value = (uint32_t)number;
        return valid ? NULL : "an unsigned 32-bit integer";
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return parse_unsigned(text, UINT64_MAX, value) ? NULL : "an unsigned 64-bit integer";
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_DOUBLE:
        return parse_floating(text, proto_field_size(field) == 4, value) ? NULL : "a number";
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = strcmp(text, "true") == 0;
        return *(protobuf_c_boolean *)value || strcmp(text, "false") == 0 ? NULL : "true or false";
    case PROTOBUF_C_TYPE_ENUM:
        return parse_enum(arena, field->descriptor, text, value);
    case PROTOBUF_C_TYPE_MESSAGE:
        if (field->descriptor == &duration__descriptor)
            return parse_duration(arena, text, value) ? NULL : "seconds, such as \"1.5s\"";
        return parse_timestamp(arena, text, value) ? NULL
                                                   : "a time, such as \"2026-11-01T10:00:00Z\"";
    default:
        return parse_signed(text, INT64_MAX, value) ? NULL : "a 64-bit integer";
    }
}

const char *proto_scalar_parse(Arena *arena, const ProtobufCFieldDescriptor *field, Bytes text,
                               void *value)
{
    if (proto_field_is_binary(field))
        return base64_decode(arena, text, value) ? NULL : "base64";
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        *(Bytes *)value = bytes_copy(arena, text);
        return NULL;
    }
    bool has_nul = bytes_contain(text, BYTES("\0"));
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(char **)value = arena_copy(arena, text.data, text.len);
        return has_nul ? "text without NUL" : NULL;
    }
    /* What cannot be a word stays empty, which no type takes. */
    char word[WORD_BYTES_MAX] = "";
    if (text.len > 0 && text.len < sizeof word && !has_nul)
        memcpy(word, text.data, text.len);
    return parse_word(arena, field, word, value);
}
