/* json/compare.c: equality as RFC 6902 defines it, with no floating point. */
#include "json/compare.h"

#include <stdlib.h>

/* The number is 0.DIGITS times ten to the power of `exponent`. */
typedef struct {
    bool negative;
    Bytes digits; /* No zero at either end, so empty for zero; the point may be among them. */
    int64_t exponent;
    bool exponent_overflows;
} ExactNumber;

static bool is_decimal(JsonValue value)
{
    return value.data[0] == '-' || g_ascii_isdigit(value.data[0]);
}

static void add_written_exponent(ExactNumber *number, Bytes text)
{
    int64_t size = 0;
    for (size_t i = 0; i < text.len && !number->exponent_overflows; i++) {
        if (g_ascii_isdigit(text.data[i]))
            size = size * 10 + (text.data[i] - '0');
        number->exponent_overflows = size > INT64_MAX / 100;
    }
    number->exponent += bytes_has_prefix(text, "-") ? -size : size;
}

static ExactNumber read_number(JsonValue text)
{
    size_t point = text.data[0] == '-';
    while (point < text.len && g_ascii_isdigit(text.data[point]))
        point++;
    size_t end = point;
    while (end < text.len && g_ascii_tolower((char)text.data[end]) != 'e')
        end++;
    size_t first = 0;
    size_t last = end;
    /* The sign and the point sort before the digits. */
    while (first < last && text.data[first] <= '0')
        first++;
    while (first < last && text.data[last - 1] <= '0')
        last--;

    ExactNumber number = {.negative = text.data[0] == '-',
                          .digits = bytes_slice(text, first, last),
                          .exponent = (int64_t)point - (int64_t)first + (first > point)};
    add_written_exponent(&number, bytes_slice(text, end + 1, text.len));
    return number;
}

static bool same_digits(Bytes a, Bytes b)
{
    size_t i = 0;
    size_t j = 0;
    while (i < a.len && j < b.len) {
        i += a.data[i] == '.';
        j += b.data[j] == '.';
        if (a.data[i++] != b.data[j++])
            return false;
    }
    return i == a.len && j == b.len;
}

static bool same_number(JsonValue a_text, JsonValue b_text)
{
    ExactNumber a = read_number(a_text);
    ExactNumber b = read_number(b_text);
    if (!same_digits(a.digits, b.digits))
        return false;
    return a.digits.len == 0 || (a.negative == b.negative && a.exponent == b.exponent &&
                                 !a.exponent_overflows && !b.exponent_overflows);
}

static bool same_array(JsonValue a, JsonValue b)
{
    JsonMember in_a = {0};
    JsonMember in_b = {0};
    while (json_next_member(a, &in_a))
        if (!json_next_member(b, &in_b) || !json_same(in_a.value, in_b.value))
            return false;
    return !json_next_member(b, &in_b);
}

static size_t count_members(JsonValue object)
{
    size_t count = 0;
    for (JsonMember member = {0}; json_next_member(object, &member);)
        count++;
    return count;
}

/* Repeated names keep their order. */
static int order_members(const void *left, const void *right)
{
    const JsonMember *a = left;
    const JsonMember *b = right;
    int order = bytes_compare(a->name, b->name);
    return order != 0 ? order : (a->value.data > b->value.data) - (a->value.data < b->value.data);
}

/* With their names unescaped. */
static JsonMember *sorted_members(Arena *arena, JsonValue object, size_t count)
{
    JsonMember *members = ARENA_NEW(arena, JsonMember, count);
    JsonMember member = {0};
    for (size_t i = 0; json_next_member(object, &member); i++)
        members[i] = (JsonMember){json_text(arena, member.name), member.value};
    qsort(members, count, sizeof *members, order_members);
    return members;
}

static bool same_object(JsonValue a, JsonValue b)
{
    size_t count = count_members(a);
    if (count != count_members(b))
        return false;
    g_autoptr(Arena) arena = arena_new();
    const JsonMember *in_a = sorted_members(arena, a, count);
    const JsonMember *in_b = sorted_members(arena, b, count);
    for (size_t i = 0; i < count; i++)
        if (!bytes_equal(in_a[i].name, in_b[i].name) || !json_same(in_a[i].value, in_b[i].value))
            return false;
    return true;
}

bool json_same(JsonValue a, JsonValue b)
{
    if (bytes_equal(a, b))
        return true;
    if (is_decimal(a) && is_decimal(b))
        return same_number(a, b);
    if (a.data[0] != b.data[0])
        return false;
    if (json_has_members(a))
        return a.data[0] == '[' ? same_array(a, b) : same_object(a, b);
    g_autoptr(Arena) arena = arena_new();
    return json_string_is(a, json_text(arena, b));
}
