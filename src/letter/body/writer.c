/* letter/body/writer.c: compact JSON, and the tree beside it. */
#include "letter/body/writer.h"

#include "json/encode.h"

#include <math.h>
#include <string.h>

enum {
    /* Text is escaped a piece at a time, since it can grow sixfold. */
    TEXT_PIECE_BYTES = 64 << 10,
    DIGITS_MAX = 20
};

static bool has_room(const BodyWriter *out, size_t size)
{
    return out->json->len + size <= out->bytes_max ||
           error_set(out->err, ERROR_TOO_LARGE, "its fields take more than the limit of %zu MiB",
                     out->bytes_max >> 20);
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
    g_string_append_len(out->json, (const char *)scalar.data, (gssize)scalar.len);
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

static bool append_text(BodyWriter *out, Bytes text)
{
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

/* printf would take longer than all else that a reader does. */
static bool put_integer(BodyWriter *out, uint64_t magnitude, bool is_negative)
{
    char text[1 + DIGITS_MAX];
    size_t at = sizeof text;
    do
        text[--at] = (char)('0' + magnitude % 10);
    while ((magnitude /= 10) > 0);
    if (is_negative)
        text[--at] = '-';
    return body_put_json(out, bytes_of(text + at, sizeof text - at));
}

bool body_put_int(BodyWriter *out, int64_t value)
{
    return put_integer(out, value < 0 ? -(uint64_t)value : (uint64_t)value, value < 0);
}

bool body_put_uint(BodyWriter *out, uint64_t value)
{
    return put_integer(out, value, false);
}

static bool put_real(BodyWriter *out, double value, bool is_float)
{
    if (!isfinite(value))
        return body_put_text(out, isnan(value) ? BYTES("NaN")
                                  : value > 0  ? BYTES("Infinity")
                                               : BYTES("-Infinity"));
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    int digits = is_float ? FLT_DIG : DBL_DIG;
    do
        g_snprintf(text, sizeof text, "%.*g", digits++, value);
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
