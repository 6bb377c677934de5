/* letter/body/writer.c: compact JSON, and the tree beside it. */
#include "letter/body/writer.h"

#include "json/encode.h"

#include <math.h>
#include <string.h>

enum {
    /* Text is escaped a piece at a time, since it can grow sixfold. */
    TEXT_PIECE_BYTES = 64 << 10,
    /* A sign, a point, and the digits of an integer or of a real without an exponent. */
    NUMBER_BYTES_MAX = 32
};

static bool has_room(const BodyWriter *out, size_t size)
{
    return out->json->len + size <= out->bytes_max ||
           error_set(out->err, ERROR_TOO_LARGE, "its fields take more than the limit of %zu MiB",
                     out->bytes_max >> 20);
}

/* Where `size` more bytes may be written. g_string_append_len costs more than a short value. */
static char *reserve(GString *json, size_t size)
{
    size_t length = json->len;
    if (length + size >= json->allocated_len)
        g_string_truncate(g_string_set_size(json, length + size), length);
    return json->str + length;
}

static void commit(GString *json, char *end)
{
    *end = '\0';
    json->len = (size_t)(end - json->str);
}

/* Gives where the value starts. */
static size_t begin_value(BodyWriter *out)
{
    if (out->needs_comma)
        g_string_append_c(out->json, ',');
    out->needs_comma = true;
    return out->json->len;
}

static bool add_node(BodyWriter *out, size_t start)
{
    if (++out->values > BODY_PATCHED_VALUES_MAX)
        return error_set(out->err, ERROR_TOO_LARGE,
                         "it has more than the limit of %d values that a patch can work on",
                         BODY_PATCHED_VALUES_MAX);
    BodyNode *node = out->last = ARENA_NEW(out->arena, BodyNode, 1);
    node->json = bytes_copy(out->arena, bytes_of(out->json->str + start, out->json->len - start));
    node->name = out->name;
    out->name = BYTES("");
    if (out->depth > 0) {
        BodyNode *parent = out->open[out->depth - 1];
        ARENA_APPEND(out->arena, parent->members, parent->count, node);
    }
    return true;
}

static bool end_value(BodyWriter *out, size_t start)
{
    return has_room(out, 0) && (!out->builds_tree || add_node(out, start));
}

bool body_put_json(BodyWriter *out, JsonValue scalar)
{
    size_t start = begin_value(out);
    commit(out->json, mempcpy(reserve(out->json, scalar.len), scalar.data, scalar.len));
    return end_value(out, start);
}

static bool open_container(BodyWriter *out, JsonValue bracket)
{
    if (out->depth == BODY_DEPTH_MAX)
        return error_set(out->err, ERROR_TOO_LARGE,
                         "it is nested deeper than the limit of %d levels", BODY_DEPTH_MAX);
    if (!body_put_json(out, bracket))
        return false;
    if (out->builds_tree && !out->open)
        out->open = ARENA_NEW(out->arena, BodyNode *, BODY_DEPTH_MAX);
    if (out->builds_tree)
        out->open[out->depth] = out->last;
    out->depth++;
    out->needs_comma = false;
    return true;
}

static bool close_container(BodyWriter *out, char bracket)
{
    g_assert(out->depth > 0);
    out->depth--;
    if (out->builds_tree)
        out->last = out->open[out->depth];
    out->needs_comma = true;
    g_string_append_c(out->json, bracket);
    return has_room(out, 0);
}

bool body_open_object(BodyWriter *out)
{
    return open_container(out, BYTES("{"));
}

bool body_open_array(BodyWriter *out)
{
    return open_container(out, BYTES("["));
}

bool body_close_object(BodyWriter *out)
{
    return close_container(out, '}');
}

bool body_close_array(BodyWriter *out)
{
    return close_container(out, ']');
}

/* False, with nothing appended, unless it is short and needs no escape, as most text is. */
static bool append_plain_text(GString *json, Bytes text)
{
    if (text.len == 0 || text.len > TEXT_PIECE_BYTES || json_plain_length(text) < text.len)
        return false;
    char *at = reserve(json, text.len + 2);
    *at++ = '"';
    at = mempcpy(at, text.data, text.len);
    *at++ = '"';
    commit(json, at);
    return true;
}

static bool append_text(BodyWriter *out, Bytes text)
{
    if (append_plain_text(out->json, text))
        return true;
    g_string_append_c(out->json, '"');
    while (text.len > 0 && has_room(out, text.len)) {
        size_t end = MIN(text.len, TEXT_PIECE_BYTES);
        for (int i = 0; i < 3 && end < text.len && (text.data[end] & 0xc0) == 0x80; i++)
            end++;
        json_append_escaped(out->json, bytes_slice(text, 0, end));
        text = bytes_slice(text, end, text.len);
    }
    g_string_append_c(out->json, '"');
    return text.len == 0;
}

bool body_put_name(BodyWriter *out, Bytes name)
{
    size_t start = begin_value(out);
    if (!append_text(out, name))
        return false;
    /* As a pointer must spell it, which differs where the name is not UTF-8. */
    if (out->builds_tree)
        out->name = json_text(out->arena, bytes_copy(out->arena, bytes_of(out->json->str + start,
                                                                          out->json->len - start)));
    g_string_append_c(out->json, ':');
    out->needs_comma = false;
    return true;
}

bool body_put_bool(BodyWriter *out, bool value)
{
    return body_put_json(out, value ? BYTES("true") : BYTES("false"));
}

bool body_put_text(BodyWriter *out, Bytes text)
{
    size_t start = begin_value(out);
    return append_text(out, text) && end_value(out, start);
}

bool body_put_binary(BodyWriter *out, Bytes data)
{
    if (!has_room(out, data.len / 3 * 4))
        return false;
    size_t start = begin_value(out);
    json_append_base64(out->json, data);
    return end_value(out, start);
}

/* `places` of the digits come after a point. printf would take longer than all else that a reader
 * does. */
static bool put_digits(BodyWriter *out, uint64_t digits, int places, bool is_negative)
{
    char text[NUMBER_BYTES_MAX];
    size_t at = sizeof text;
    do {
        text[--at] = (char)('0' + digits % 10);
        if (--places == 0)
            text[--at] = '.';
    } while ((digits /= 10) > 0 || places >= 0);
    if (is_negative)
        text[--at] = '-';
    return body_put_json(out, (Bytes){sizeof text - at, (uint8_t *)text + at});
}

bool body_put_int(BodyWriter *out, int64_t value)
{
    return put_digits(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 0, value < 0);
}

bool body_put_uint(BodyWriter *out, uint64_t value)
{
    return put_digits(out, value, 0, false);
}

/* Rounds the value to one more decimal place at a time, until the result is nearer to it than to
 * its neighbours. The value is a fraction over a power of two, so integers do that exactly. False
 * for one that is too small or too large for them. */
static bool find_digits(double value, int mantissa_bits, uint64_t *digits, int *places)
{
    int exponent = 0;
    double fraction = frexp(value, &exponent);
    int shift = mantissa_bits - exponent;
    if (value < 1e-4 || shift < 1)
        return value == 0;
    unsigned __int128 scaled = (uint64_t)(fraction * (double)(UINT64_C(1) << mantissa_bits));
    unsigned __int128 one = (unsigned __int128)1 << shift;
    /* The neighbour below a power of two is twice as near. */
    int nearness = fraction == 0.5 ? 2 : 1;
    for (unsigned __int128 gap = 1;; gap *= 10, scaled *= 10, ++*places) {
        unsigned __int128 below = scaled & (one - 1);
        unsigned __int128 above = one - below;
        if (MIN(below, above) << nearness < gap) {
            *digits = (uint64_t)(scaled >> shift);
            *digits += above < below || (above == below && *digits % 2 == 1);
            return true;
        }
    }
}

static bool put_real(BodyWriter *out, double value, bool is_float)
{
    if (!isfinite(value))
        return body_put_text(out, isnan(value) ? BYTES("NaN")
                                  : value > 0  ? BYTES("Infinity")
                                               : BYTES("-Infinity"));
    uint64_t digits = 0;
    int places = 0;
    if (find_digits(fabs(value), is_float ? FLT_MANT_DIG : DBL_MANT_DIG, &digits, &places))
        return put_digits(out, digits, places, signbit(value));
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    int precision = is_float ? FLT_DIG : DBL_DIG;
    do
        g_snprintf(text, sizeof text, "%.*g", precision++, value);
    while ((is_float ? strtof(text, NULL) : strtod(text, NULL)) != value);
    return body_put_json(out, bytes_of_string(text));
}

bool body_put_double(BodyWriter *out, double value)
{
    return put_real(out, value, false);
}

bool body_put_float(BodyWriter *out, float value)
{
    return put_real(out, value, true);
}
