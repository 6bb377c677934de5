/* json/compare.c: equality as RFC 6902 defines it, with no floating point. */
#include "json/compare.h"

#include "base/number.h"

#include <stdlib.h>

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
    ExactNumber a_number;
    ExactNumber b_number;
    if (number_parse(a, &a_number) && number_parse(b, &b_number))
        return !a_number.extreme && number_compare(&a_number, &b_number) == 0;
    if (a.data[0] != b.data[0])
        return false;
    if (json_has_members(a))
        return a.data[0] == '[' ? same_array(a, b) : same_object(a, b);
    g_autoptr(Arena) arena = arena_new();
    return json_string_is(a, json_text(arena, b));
}
