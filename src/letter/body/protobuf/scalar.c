/* letter/body/protobuf/scalar.c: each kind of scalar, read and then written. */
#include "letter/body/protobuf/scalar.h"

#include "base/number.h"
#include "letter/body/protobuf/records.h"
#include "letter/body/scalars.h"
#include "json/encode.h"

#include <inttypes.h>
#include <string.h>

enum {
    NANOS_DIGITS = 9,
    KEY_DIGITS_BYTES = sizeof "-9223372036854775808",
    ENUM_NAMES_SHOWN = 10
};

typedef union {
    uint32_t bits;
    float value;
} FloatBits;

typedef union {
    uint64_t bits;
    double value;
} DoubleBits;

static bool check_utf8(const ProtobufField *field, Bytes content, Error *err)
{
    return !field->needs_utf8 || bytes_are_utf8(content) ||
           error_set(err, ERROR_INVALID,
                     "the string %s is not UTF-8, so the body is damaged or has another schema",
                     field->name.data);
}

static bool read_enum(const ProtobufType *type, int32_t number, BodyWriter *out)
{
    const char *name = protobuf_enum_name(type, number);
    if (!name)
        return body_put_int(out, number);
    return type->shown == SHOWN_AS_NULL ? body_put_json(out, BYTES("null"))
                                        : body_put_text(out, bytes_of_string(name));
}

bool protobuf_read_scalar(const ProtobufField *field, Bytes content, BodyWriter *out)
{
    const ProtobufType *type = field->type;
    uint64_t bits = protobuf_is_number(type) ? protobuf_integer(type, content) : 0;
    switch (type->kind) {
    case KIND_STRING:
        return check_utf8(field, content, out->err) && body_put_text(out, content);
    case KIND_BYTES:
        return body_put_binary(out, content);
    case KIND_BOOL:
        return body_put_bool(out, bits);
    case KIND_ENUM:
        return read_enum(type, (int32_t)bits, out);
    case KIND_REAL:
        return type->is_32_bits ? body_put_float(out, (FloatBits){(uint32_t)bits}.value)
                                : body_put_double(out, (DoubleBits){bits}.value);
    case KIND_UNSIGNED:
        return body_put_uint(out, bits);
    default:
        return body_put_int(out, (int64_t)bits);
    }
}

static Bytes spell_key(const ProtobufType *type, uint64_t bits, char text[KEY_DIGITS_BYTES])
{
    if (type->kind == KIND_BOOL)
        return bits ? BYTES("true") : BYTES("false");
    if (type->kind == KIND_UNSIGNED)
        g_snprintf(text, KEY_DIGITS_BYTES, "%" PRIu64, bits);
    else
        g_snprintf(text, KEY_DIGITS_BYTES, "%" PRId64, (int64_t)bits);
    return bytes_of_string(text);
}

bool protobuf_read_key(const ProtobufField *key, Bytes content, BodyWriter *out)
{
    char text[KEY_DIGITS_BYTES];
    if (protobuf_is_number(key->type))
        return body_put_name(out, spell_key(key->type, protobuf_integer(key->type, content), text));
    return check_utf8(key, content, out->err) && body_put_name(out, content);
}

static bool is_duration(int64_t seconds, int64_t nanos)
{
    return seconds >= -DURATION_SECONDS_MAX && seconds <= DURATION_SECONDS_MAX &&
           ABS(nanos) < SECOND_NS && !(seconds < 0 && nanos > 0) && !(seconds > 0 && nanos < 0);
}

bool protobuf_is_shown_as_scalar(const ProtobufType *type, Bytes content)
{
    if (type->shown != SHOWN_AS_TIME && type->shown != SHOWN_AS_DURATION)
        return type->shown == SHOWN_AS_DECIMAL;
    int64_t seconds = protobuf_last_integer(type, content, TIME_SECONDS);
    int64_t nanos = protobuf_last_integer(type, content, TIME_NANOS);
    if (type->shown == SHOWN_AS_DURATION)
        return is_duration(seconds, nanos);
    return nanos >= 0 && nanos < SECOND_NS && time_fits_form((BodyTime){seconds, 0}, TIME_INSTANT);
}

/* Such as "-1.500s", with 0, 3, 6 or 9 digits after the point. */
static bool read_duration(int64_t seconds, int64_t nanos, BodyWriter *out)
{
    char text[sizeof "-315576000000.000000000s"];
    int size = g_snprintf(text, sizeof text, "%s%" PRId64 ".%09" PRId64,
                          seconds < 0 || nanos < 0 ? "-" : "", ABS(seconds), ABS(nanos));
    if (nanos == 0)
        size -= 1 + NANOS_DIGITS;
    for (; nanos != 0 && nanos % 1000 == 0; nanos /= 1000)
        size -= 3;
    text[size++] = 's';
    return body_put_text(out, bytes_of(text, (size_t)size));
}

bool protobuf_read_as_scalar(const ProtobufType *type, Bytes content, BodyWriter *out)
{
    if (type->shown == SHOWN_AS_DECIMAL)
        return body_put_decimal(out, protobuf_last_content(content, DECIMAL_UNSCALED),
                                (int32_t)protobuf_last_integer(type, content, DECIMAL_SCALE));
    int64_t seconds = protobuf_last_integer(type, content, TIME_SECONDS);
    int64_t nanos = protobuf_last_integer(type, content, TIME_NANOS);
    return type->shown == SHOWN_AS_DURATION
               ? read_duration(seconds, nanos, out)
               : body_put_time(out, (BodyTime){seconds, (uint32_t)nanos}, TIME_INSTANT);
}

static bool refuse_enum(const ProtobufType *type, Error *err)
{
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < MIN(type->value_count, ENUM_NAMES_SHOWN); i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", type->values[i].name);
    return error_set(err, ERROR_INVALID, "must be a value of %s: %s%s", type->name, names->str,
                     type->value_count > ENUM_NAMES_SHOWN ? ", ..." : "");
}

/* Only an open enum takes a number that has no name. */
static bool enum_to_bits(const ProtobufType *type, JsonValue json, uint64_t *bits, Error *err)
{
    if (type->shown == SHOWN_AS_NULL && bytes_is(json, "null"))
        json = BYTES("0");
    for (size_t i = 0; i < type->value_count && json.data[0] == '"'; i++) {
        *bits = (uint64_t)type->values[i].number;
        if (json_string_is(json, bytes_of_string(type->values[i].name)))
            return true;
    }
    int64_t number = 0;
    bool is_open = type->features.values[FEATURE_ENUM] != ENUM_CLOSED;
    if (!scalar_to_int(json, INT32_MIN, INT32_MAX, &number, err) ||
        !(is_open || protobuf_enum_name(type, (int32_t)number)))
        return refuse_enum(type, err);
    *bits = (uint64_t)number;
    return true;
}

static bool real_to_bits(const ProtobufType *type, JsonValue json, uint64_t *bits, Error *err)
{
    FloatBits narrow = {0};
    DoubleBits wide = {0};
    bool fits = type->is_32_bits ? scalar_to_float(json, &narrow.value, err)
                                 : scalar_to_double(json, &wide.value, err);
    *bits = type->is_32_bits ? narrow.bits : wide.bits;
    return fits;
}

/* Before any zigzag. */
static bool number_to_bits(const ProtobufType *type, JsonValue json, uint64_t *bits, Error *err)
{
    int64_t max = type->is_32_bits ? INT32_MAX : INT64_MAX;
    switch (type->kind) {
    case KIND_BOOL:
        *bits = bytes_is(json, "true");
        return *bits || bytes_is(json, "false") ||
               error_set(err, ERROR_INVALID, "must be true or false");
    case KIND_ENUM:
        return enum_to_bits(type, json, bits, err);
    case KIND_REAL:
        return real_to_bits(type, json, bits, err);
    case KIND_UNSIGNED:
        return scalar_to_uint(json, type->is_32_bits ? UINT32_MAX : UINT64_MAX, bits, err);
    default:
        return scalar_to_int(json, -max - 1, max, (int64_t *)bits, err);
    }
}

static void append_integer_field(GString *out, uint32_t number, int64_t value)
{
    size_t start = out->len;
    if (value == 0)
        return;
    protobuf_append_bits(out, WIRE_VARINT, (uint64_t)value);
    protobuf_wrap(out, start, number, WIRE_VARINT);
}

static bool write_time(JsonValue json, GString *out, Error *err)
{
    BodyTime time;
    if (!scalar_to_time(json, TIME_INSTANT, &time, err))
        return false;
    append_integer_field(out, TIME_SECONDS, time.seconds);
    append_integer_field(out, TIME_NANOS, time.nanos);
    return true;
}

static bool take_digit(Bytes *text, int64_t *digit)
{
    if (text->len == 0 || !g_ascii_isdigit(text->data[0]))
        return false;
    *digit = text->data[0] - '0';
    *text = bytes_slice(*text, 1, text->len);
    return true;
}

/* Takes the digits of a duration, as far as they fit, and gives what is left. */
static Bytes take_duration(Bytes text, int64_t *seconds, int64_t *nanos)
{
    int64_t digit = 0;
    while (*seconds <= DURATION_SECONDS_MAX && take_digit(&text, &digit))
        *seconds = *seconds * 10 + digit;
    if (!bytes_has_prefix(text, "."))
        return text;
    text = bytes_slice(text, 1, text.len);
    for (int64_t unit = SECOND_NS / 10; unit > 0 && take_digit(&text, &digit); unit /= 10)
        *nanos += unit * digit;
    return text;
}

static bool write_duration(Arena *arena, JsonValue json, GString *out, Error *err)
{
    Bytes text = json.data[0] == '"' ? json_text(arena, json) : BYTES("");
    int64_t sign = bytes_has_prefix(text, "-") ? -1 : 1;
    text = bytes_slice(text, sign < 0, text.len);
    int64_t seconds = 0;
    int64_t nanos = 0;
    if (text.len == 0 || !g_ascii_isdigit(text.data[0]) ||
        !bytes_is(take_duration(text, &seconds, &nanos), "s") || !is_duration(seconds, nanos))
        return error_set(err, ERROR_INVALID,
                         "must be seconds such as 1.5s, with at most %d decimal places",
                         NANOS_DIGITS);
    append_integer_field(out, TIME_SECONDS, sign * seconds);
    append_integer_field(out, TIME_NANOS, sign * nanos);
    return true;
}

/* It keeps the scale and the precision of the decimal that it replaces, unless it needs more. */
static bool write_decimal(Arena *arena, const ProtobufType *type, const BodyNode *node,
                          GString *out, Error *err)
{
    const ProtobufField *old_field = node->replaced ? node->replaced->source.type : NULL;
    Bytes old = old_field && old_field->type == type ? node->replaced->source.bytes : BYTES("");
    Bytes text = node->json.data[0] == '"' ? json_text(arena, node->json) : node->json;
    ExactNumber number;
    if (!number_parse(text, &number))
        return error_set(err, ERROR_INVALID, "must be a number");
    int64_t digits = (int64_t)number.digits.len - bytes_contain(number.digits, BYTES("."));
    int64_t places = digits > 0 ? MIN(digits - number.exponent, INT32_MAX) : 0;
    int64_t scale = MAX(protobuf_last_integer(type, old, DECIMAL_SCALE), places);
    int64_t precision = protobuf_last_integer(type, old, DECIMAL_PRECISION);
    Bytes unscaled;
    if (!scalar_to_decimal(arena, node->json, (int32_t)scale, 0, &unscaled, err))
        return false;

    size_t start = out->len;
    g_string_append_len(out, (const char *)unscaled.data, (gssize)unscaled.len);
    protobuf_wrap(out, start, DECIMAL_UNSCALED, WIRE_LENGTH);
    /* Java rounds to the precision, unless that is 0. */
    if (precision > 0)
        append_integer_field(out, DECIMAL_PRECISION,
                             MAX(precision, digits > 0 ? number.exponent + scale : 1));
    append_integer_field(out, DECIMAL_SCALE, scale);
    return true;
}

static bool write_bytes(Arena *arena, const ProtobufType *type, JsonValue json, GString *out,
                        Error *err)
{
    Bytes bytes;
    if (!(type->kind == KIND_STRING ? scalar_to_text : scalar_to_binary)(arena, json, &bytes, err))
        return false;
    g_string_append_len(out, (const char *)bytes.data, (gssize)bytes.len);
    return true;
}

bool protobuf_write_scalar(Arena *arena, const ProtobufType *type, const BodyNode *node,
                           GString *out, Error *err)
{
    if (type->shown == SHOWN_AS_TIME)
        return write_time(node->json, out, err);
    if (type->shown == SHOWN_AS_DURATION)
        return write_duration(arena, node->json, out, err);
    if (type->shown == SHOWN_AS_DECIMAL)
        return write_decimal(arena, type, node, out, err);
    if (!protobuf_is_number(type))
        return write_bytes(arena, type, node->json, out, err);
    uint64_t bits = 0;
    if (!number_to_bits(type, node->json, &bits, err))
        return false;
    if (type->kind == KIND_ZIGZAG)
        bits = bits << 1 ^ -(bits >> 63);
    protobuf_append_bits(out, type->wire_type, bits);
    return true;
}

bool protobuf_key_of_name(Arena *arena, const ProtobufType *type, Bytes name, JsonValue *key,
                          Error *err)
{
    if (!protobuf_is_number(type)) {
        g_autoptr(GString) json = g_string_new("");
        json_append_string(json, name);
        *key = bytes_copy(arena, bytes_of(json->str, json->len));
        return bytes_are_utf8(name) ||
               error_set(err, ERROR_INVALID, "must have a key without half a surrogate pair");
    }
    /* Another spelling, such as 01, would replace the member 1 unseen. */
    char text[KEY_DIGITS_BYTES];
    uint64_t bits = 0;
    *key = name;
    return (name.len > 0 && name.data[0] != '"' && number_to_bits(type, name, &bits, err) &&
            bytes_equal(name, spell_key(type, bits, text))) ||
           error_set(err, ERROR_INVALID, "must have a key of the type %s", type->name);
}
