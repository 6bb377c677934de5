/* json/splice.c: where a member's bytes begin and end, and which comma goes with it. */
#include "json/splice.h"

static const uint8_t *end_of(Bytes bytes)
{
    return bytes.data + bytes.len;
}

static Bytes between(const uint8_t *start, const uint8_t *end)
{
    return bytes_of(start, (size_t)(end - start));
}

static Bytes space_before(const uint8_t *at)
{
    const uint8_t *start = at;
    while (json_is_space(start[-1]))
        start--;
    return between(start, at);
}

static void append(GString *text, Bytes bytes)
{
    g_string_append_len(text, (const char *)bytes.data, (gssize)bytes.len);
}

static SpliceOutcome replace_range(JsonDraft *draft, Bytes range, Bytes replacement)
{
    gssize at = (const char *)range.data - draft->text->str;
    g_string_erase(draft->text, at, (gssize)range.len);
    g_string_insert_len(draft->text, at, (const char *)replacement.data, (gssize)replacement.len);
    return SPLICE_OK;
}

static SpliceOutcome find_member(const JsonDraft *draft, JsonPointer path, JsonMember *member)
{
    member->value =
        bytes_of(draft->text->str + draft->before, draft->text->len - draft->before - draft->after);
    for (size_t i = 0; i < path.count; i++) {
        size_t count = json_step_find(member->value, path.steps[i], member);
        if (count != 1)
            return count == 0 ? SPLICE_MISSING : SPLICE_AMBIGUOUS;
    }
    return SPLICE_OK;
}

SpliceOutcome json_splice_find(const JsonDraft *draft, JsonPointer path, JsonValue *found)
{
    JsonMember member;
    SpliceOutcome outcome = find_member(draft, path, &member);
    *found = member.value;
    return outcome;
}

SpliceOutcome json_splice_replace(JsonDraft *draft, JsonPointer path, JsonValue value)
{
    JsonValue old;
    SpliceOutcome outcome = json_splice_find(draft, path, &old);
    return outcome == SPLICE_OK ? replace_range(draft, old, value) : outcome;
}

SpliceOutcome json_splice_remove(JsonDraft *draft, JsonPointer path)
{
    g_assert(path.count > 0);
    JsonMember member;
    SpliceOutcome outcome = find_member(draft, path, &member);
    if (outcome != SPLICE_OK)
        return outcome;
    const uint8_t *start = member.name.data;
    const uint8_t *end = end_of(member.value);
    const uint8_t *next = end;
    while (*next == ',' || json_is_space(*next))
        next++;
    if (*next != '}' && *next != ']')
        return replace_range(draft, between(start, next), BYTES(""));
    while (start[-1] == ',' || json_is_space(start[-1]))
        start--;
    return replace_range(draft, between(start, end), BYTES(""));
}

static void append_name(GString *text, Bytes name)
{
    g_string_append_c(text, '"');
    for (size_t i = 0; i < name.len; i++) {
        const uint8_t *at = name.data + i;
        bool is_lone_surrogate = at[0] == 0xed && at[1] >= 0xa0;
        if (is_lone_surrogate || *at < ' ')
            g_string_append_printf(text, "\\u%04x", g_utf8_get_char((const char *)at));
        else
            g_string_append_printf(text, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        i += is_lone_surrogate ? 2 : 0;
    }
    g_string_append_c(text, '"');
}

/* `last` is {0} when the container is empty. */
static SpliceOutcome add_last(JsonDraft *draft, JsonValue container, JsonMember last, Bytes name,
                              JsonValue value)
{
    bool empty = !last.value.data;
    g_autoptr(GString) added = g_string_new(empty ? "" : ",");
    if (!empty)
        append(added, space_before(last.name.data));
    if (container.data[0] == '{') {
        append_name(added, name);
        append(added, empty ? BYTES(":") : between(end_of(last.name), last.value.data));
    }
    append(added, value);
    return replace_range(draft, bytes_of(empty ? container.data + 1 : end_of(last.value), 0),
                         bytes_of(added->str, added->len));
}

static SpliceOutcome insert_before(JsonDraft *draft, JsonValue array, JsonMember item,
                                   JsonValue value)
{
    /* The space after a comma, which the first item does not have. */
    JsonMember spaced = item;
    json_next_member(array, &spaced);
    g_autoptr(GString) added = g_string_new("");
    append(added, value);
    g_string_append_c(added, ',');
    append(added, space_before(spaced.value.data));
    return replace_range(draft, bytes_of(item.value.data, 0), bytes_of(added->str, added->len));
}

SpliceOutcome json_splice_add(JsonDraft *draft, JsonPointer path, JsonValue value)
{
    if (path.count == 0)
        return json_splice_replace(draft, path, value);
    JsonValue parent;
    SpliceOutcome outcome =
        json_splice_find(draft, (JsonPointer){path.steps, path.count - 1}, &parent);
    if (outcome != SPLICE_OK)
        return outcome;
    if (!json_has_members(parent))
        return SPLICE_MISSING;

    Bytes step = path.steps[path.count - 1];
    bool is_array = parent.data[0] == '[';
    JsonMember member = {0};
    size_t present = json_step_find(parent, step, &member);
    if (present > 1)
        return SPLICE_AMBIGUOUS;
    if (present == 1)
        return is_array ? insert_before(draft, parent, member, value)
                        : replace_range(draft, member.value, value);
    size_t count = 0;
    size_t index = 0;
    while (json_next_member(parent, &member))
        count++;
    if (is_array && !bytes_is(step, "-") && !(json_step_index(step, &index) && index == count))
        return SPLICE_MISSING;
    return add_last(draft, parent, member, step, value);
}
