/* json/answer.c: lenient reading, on the one JSON lexer. */
#include "json/answer.h"

#include "json/pointer.h"

bool answer_add_items(Arena *arena, JsonValue array, JsonList *list)
{
    if (!bytes_has_prefix(array, "["))
        return false;
    for (JsonMember each = {0}; json_next_member(array, &each);)
        ARENA_APPEND(arena, list->items, list->count, each.value);
    return true;
}

JsonValue answer_member(JsonValue object, const char *name)
{
    JsonMember found = {0};
    bool has_it =
        bytes_has_prefix(object, "{") && json_step_find(object, bytes_of_string(name), &found) > 0;
    return has_it ? found.value : BYTES("");
}

const char *answer_text(Arena *arena, JsonValue value)
{
    return bytes_has_prefix(value, "\"") ? bytes_to_text(arena, json_text(arena, value)) : NULL;
}

bool answer_is_text(JsonValue value, const char *text)
{
    return bytes_has_prefix(value, "\"") && json_string_is(value, bytes_of_string(text));
}

int64_t answer_number(JsonValue value, int64_t fallback)
{
    g_autofree char *digits = g_strndup((const char *)value.data, value.len);
    gint64 number = 0;
    return digits && g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, &number, NULL)
               ? number
               : fallback;
}
