/* letter/body/avro/scalar.c: each value is checked against its type, and then appended. */
#include "letter/body/avro/scalar.h"

#include "letter/body/avro/binary.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const AvroType *type;
    JsonValue json;
    bool is_default;
    GString *out;
    Error *err;
} Scalar;

static bool write_null(const Scalar *scalar)
{
    return bytes_is(scalar->json, "null") || error_set(scalar->err, ERROR_INVALID, "must be null");
}

static bool write_boolean(const Scalar *scalar)
{
    bool value = bytes_is(scalar->json, "true");
    if (!value && !bytes_is(scalar->json, "false"))
        return error_set(scalar->err, ERROR_INVALID, "must be true or false");
    g_string_append_c(scalar->out, (char)value);
    return true;
}

static bool write_integer(const Scalar *scalar)
{
    int64_t max = scalar->type->stored_as == AVRO_INT ? INT32_MAX : INT64_MAX;
    int64_t value = 0;
    if (!scalar_to_int(scalar->json, -max - 1, max, &value, scalar->err))
        return false;
    avro_append_long(scalar->out, value);
    return true;
}

/* A default is rounded, as every reader of the schema rounds it. */
static bool is_rounded(const Scalar *scalar)
{
    return scalar->is_default &&
           (scalar->json.data[0] == '-' || g_ascii_isdigit(*scalar->json.data));
}

static bool write_float(const Scalar *scalar)
{
    AvroFloat real = {0};
    if (is_rounded(scalar))
        real.value = strtof(bytes_to_text(scalar->arena, scalar->json), NULL);
    else if (!scalar_to_float(scalar->json, &real.value, scalar->err))
        return false;
    avro_append_little_endian(scalar->out, real.bits, sizeof real);
    return true;
}

static bool write_double(const Scalar *scalar)
{
    AvroDouble real = {0};
    if (is_rounded(scalar))
        real.value = strtod(bytes_to_text(scalar->arena, scalar->json), NULL);
    else if (!scalar_to_double(scalar->json, &real.value, scalar->err))
        return false;
    avro_append_little_endian(scalar->out, real.bits, sizeof real);
    return true;
}

static bool take_latin1(const Scalar *scalar, Bytes *bytes)
{
    Bytes text = {0};
    if (!scalar_to_text(scalar->arena, scalar->json, &text, scalar->err))
        return false;
    uint8_t *data = arena_alloc(scalar->arena, text.len + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < text.len; i += text.data[i] < 0x80 ? 1 : 2) {
        gunichar character = g_utf8_get_char((const char *)text.data + i);
        if (character > 0xff)
            return error_set(scalar->err, ERROR_INVALID, "must have no character above U+00FF");
        data[size++] = (uint8_t)character;
    }
    *bytes = bytes_of(data, size);
    return true;
}

static bool write_binary(const Scalar *scalar)
{
    Bytes bytes = {0};
    if (scalar->is_default ? !take_latin1(scalar, &bytes)
                           : !scalar_to_binary(scalar->arena, scalar->json, &bytes, scalar->err))
        return false;
    if (scalar->type->stored_as == AVRO_BYTES)
        avro_append_long(scalar->out, (int64_t)bytes.len);
    else if (bytes.len != scalar->type->size)
        return error_set(scalar->err, ERROR_INVALID, "must be exactly %zu bytes",
                         scalar->type->size);
    avro_append_fixed(scalar->out, bytes);
    return true;
}

static bool write_string(const Scalar *scalar)
{
    Bytes text = {0};
    if (!scalar_to_text(scalar->arena, scalar->json, &text, scalar->err))
        return false;
    avro_append_bytes(scalar->out, text);
    return true;
}

static bool write_enum(const Scalar *scalar)
{
    const AvroType *type = scalar->type;
    for (size_t i = 0; scalar->json.data[0] == '"' && i < type->count; i++) {
        if (json_string_is(scalar->json, type->members[i].name)) {
            avro_append_long(scalar->out, (int64_t)i);
            return true;
        }
    }
    g_autoptr(GString) symbols = g_string_new("");
    for (size_t i = 0; i < type->count && !g_str_has_suffix(symbols->str, "..."); i++)
        g_string_append_printf(symbols, "%s%.100s", i > 0 ? ", " : "",
                               symbols->len < 100 ? (char *)type->members[i].name.data : "...");
    return error_set(scalar->err, ERROR_INVALID, "must be one of %s", symbols->str);
}

static bool write_decimal(const Scalar *scalar)
{
    const AvroType *type = scalar->type;
    Bytes unscaled = {0};
    if (!scalar_to_decimal(scalar->arena, scalar->json, type->scale, type->precision, &unscaled,
                           scalar->err))
        return false;
    if (type->stored_as == AVRO_BYTES)
        avro_append_long(scalar->out, (int64_t)unscaled.len);
    /* The schema's precision fits its size. */
    for (size_t size = unscaled.len; size < type->size; size++)
        g_string_append_c(scalar->out, unscaled.data[0] & 0x80 ? '\xff' : '\0');
    avro_append_fixed(scalar->out, unscaled);
    return true;
}

/* As Java reads it: 2 for 12.50, and -3 for 7e3. */
static int32_t scale_as_spelt(const char *number)
{
    const char *point = strchr(number, '.');
    const char *exponent = strpbrk(number, "eE");
    double scale = (point ? (double)strspn(point + 1, "0123456789") : 0) -
                   (exponent ? (double)g_ascii_strtoll(exponent + 1, NULL, 10) : 0);
    return (int32_t)CLAMP(scale, INT32_MIN, INT32_MAX);
}

static bool write_big_decimal(const Scalar *scalar)
{
    int32_t scale = scale_as_spelt(bytes_to_text(scalar->arena, scalar->json));
    Bytes unscaled = {0};
    if (!scalar_to_decimal(scalar->arena, scalar->json, scale, 0, &unscaled, scalar->err))
        return false;
    g_autoptr(GString) both = g_string_new("");
    avro_append_bytes(both, unscaled);
    avro_append_long(both, scale);
    avro_append_bytes(scalar->out, bytes_of(both->str, both->len));
    return true;
}

static bool write_uuid(const Scalar *scalar)
{
    Bytes text = {0};
    if (!scalar_to_text(scalar->arena, scalar->json, &text, scalar->err) ||
        !g_uuid_string_is_valid(bytes_to_text(scalar->arena, text)))
        return error_set(scalar->err, ERROR_INVALID, "must be a UUID");
    if (scalar->type->stored_as == AVRO_STRING)
        return write_string(scalar);
    for (const char *at = (char *)text.data, *end = at + text.len; at < end; at += 2) {
        at += *at == '-';
        g_string_append_c(scalar->out,
                          (char)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1])));
    }
    return true;
}

static bool write_time(const Scalar *scalar)
{
    if (scalar->json.data[0] != '"' && write_integer(scalar))
        return true;
    int64_t unit_ns = scalar->type->unit_ns;
    BodyTime time = {0};
    if (!scalar_to_time(scalar->json, scalar->type->time_form, &time, scalar->err))
        return false;
    __int128 nanos = (__int128)time.seconds * SECOND_NS + time.nanos;
    if (nanos % unit_ns != 0)
        return error_set(scalar->err, ERROR_INVALID, "must be in whole %s",
                         unit_ns == 1000 ? "microseconds" : "milliseconds");
    __int128 units = nanos / unit_ns;
    if (units != (int64_t)units)
        return error_set(scalar->err, ERROR_INVALID, "must be from 1677-09-22 to 2262-04-11");
    avro_append_long(scalar->out, (int64_t)units);
    return true;
}

static bool (*const writers[])(const Scalar *) = {
    [AVRO_NULL] = write_null,       [AVRO_BOOLEAN] = write_boolean,
    [AVRO_INT] = write_integer,     [AVRO_LONG] = write_integer,
    [AVRO_FLOAT] = write_float,     [AVRO_DOUBLE] = write_double,
    [AVRO_BYTES] = write_binary,    [AVRO_STRING] = write_string,
    [AVRO_ENUM] = write_enum,       [AVRO_FIXED] = write_binary,
    [AVRO_UUID] = write_uuid,       [AVRO_TIME] = write_time,
    [AVRO_DECIMAL] = write_decimal, [AVRO_BIG_DECIMAL] = write_big_decimal,
};

bool avro_write_scalar(const AvroType *type, JsonValue json, bool is_default, GString *out,
                       Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Scalar scalar = {arena, type, json, is_default, out, err};
    return writers[is_default ? type->stored_as : type->kind](&scalar);
}
