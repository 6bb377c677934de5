/* broker/dialects/edit.c: follows a path down a message's tables, and on into JSON text. */
#include "broker/dialects/edit.h"

#include "broker/dialects/php.h"
#include "letter/header.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    const HeaderPath *path;
    bool removes;
    const Message *message;
    Header **kept;
    size_t kept_count;
} Edit;

static bool step_matches(const Edit *edit, size_t step, Bytes name, size_t place, bool in_array)
{
    Bytes pattern = edit->path->pointer.steps[step];
    size_t index = 0;
    if (!in_array)
        return bytes_match_bytes(name, pattern);
    return bytes_is(pattern, "*") || (json_step_index(pattern, &index) && index == place);
}

static bool is_digits(Bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isdigit(text.data[i]))
            return false;
    return text.len > 0;
}

static void append_bytes(GString *out, const uint8_t *start, const uint8_t *end)
{
    g_string_append_len(out, (const char *)start, end - start);
}

static void append_reset_json(const Edit *edit, JsonValue value, GString *out)
{
    const char *quote = *value.data == '"' ? "\"" : "";
    if (is_digits(json_text(edit->arena, value)))
        g_string_append_printf(out, "%s%" PRId64 "%s", quote, edit->path->to, quote);
    else
        append_bytes(out, value.data, value.data + value.len);
}

/* Appends `value` as the path from `step` on leaves it. All else keeps its bytes. */
static void append_edited_json(const Edit *edit, JsonValue value, size_t step, GString *out)
{
    if (step == edit->path->pointer.count) {
        append_reset_json(edit, value, out);
        return;
    }
    const uint8_t *copied = value.data;
    const uint8_t *first = NULL;
    size_t place = 0;
    bool has_kept = false;
    for (JsonMember member = {0}; json_has_members(value) && json_next_member(value, &member);
         place++) {
        bool in_array = member.name.len == 0;
        const uint8_t *start = in_array ? member.value.data : member.name.data;
        const uint8_t *end = member.value.data + member.value.len;
        if (!first)
            append_bytes(out, value.data, first = start);
        bool matches =
            step_matches(edit, step, in_array ? BYTES("") : json_text(edit->arena, member.name),
                         place, in_array);
        if (!matches || !edit->removes || step + 1 < edit->path->pointer.count) {
            append_bytes(out, has_kept ? copied : start, matches ? member.value.data : end);
            if (matches)
                append_edited_json(edit, member.value, step + 1, out);
            has_kept = true;
        }
        copied = end;
    }
    append_bytes(out, copied, value.data + value.len);
}

static Header *with_edited_json(const Edit *edit, Header *header, size_t step)
{
    Bytes text = header_bytes(header);
    JsonValue root;
    if (!json_scan(text, &root))
        return header;
    g_autoptr(GString) out = g_string_new_len((const char *)text.data, root.data - text.data);
    append_edited_json(edit, root, step, out);
    append_bytes(out, root.data + root.len, text.data + text.len);
    Header *copy = arena_copy(edit->arena, header, sizeof *header);
    copy->bytes = bytes_copy(edit->arena, bytes_of(out->str, out->len));
    return copy;
}

static Header *with_reset_value(const Edit *edit, Header *header)
{
    Header *copy = arena_copy(edit->arena, header, sizeof *header);
    Bytes text = header_bytes(header);
    int64_t to = edit->path->to;
    if (header->value_case >= HEADER__VALUE_INT8 && header->value_case <= HEADER__VALUE_UINT32) {
        copy->int32 = (int32_t)to;
    } else if (header->value_case == HEADER__VALUE_INT64 ||
               header->value_case == HEADER__VALUE_UINT64) {
        copy->int64 = to;
    } else if (header->value_case == HEADER__VALUE_DOUBLE_BITS) {
        copy->double_bits = (union {
                                double value;
                                uint64_t bits;
                            }){(double)to}
                                .bits;
    } else if (is_digits(text)) {
        copy->bytes = bytes_of_string(arena_printf(edit->arena, "%" PRId64, to));
    } else if ((text.len == sizeof(int32_t) || text.len == sizeof(int64_t)) && text.data[0] == 0) {
        /* Java's big-endian int or long. */
        copy->bytes = bytes_of(arena_alloc(edit->arena, text.len, 1), text.len);
        copy->bytes.data[text.len - 1] = (uint8_t)to;
    }
    return copy;
}

static void keep_whole(Edit *edit, size_t index)
{
    for (size_t end = header_skip(edit->message, index); index < end; index++)
        edit->kept[edit->kept_count++] = edit->message->headers[index];
}

/* For the header at `index`, to which the path has led in `step` steps. */
static void edit_header(Edit *edit, size_t index, size_t step)
{
    const Message *message = edit->message;
    Header *header = message->headers[index];
    bool is_target = step == edit->path->pointer.count;
    if (is_target && edit->removes)
        return;
    if (header->value_case != HEADER__VALUE_CONTAINER) {
        edit->kept[edit->kept_count++] =
            is_target ? with_reset_value(edit, header) : with_edited_json(edit, header, step);
        return;
    }
    edit->kept[edit->kept_count++] = header;
    bool in_array = header->container == CONTAINER__CONTAINER_ARRAY;
    for (size_t i = index + 1, end = header_skip(message, index), place = 0; i < end;
         i = header_skip(message, i), place++) {
        if (!is_target && step_matches(edit, step, message->headers[i]->name, place, in_array))
            edit_header(edit, i, step + 1);
        else
            keep_whole(edit, i);
    }
}

static bool has_header(const Message *message, const char *pattern)
{
    for (size_t i = 0; i < message->n_headers; i++)
        if (message->headers[i]->depth == 0 && bytes_match(message->headers[i]->name, pattern))
            return true;
    return false;
}

static void edit_all(Arena *arena, Message *message, HeaderPaths paths, bool removes)
{
    for (size_t p = 0; p < paths.count; p++) {
        const HeaderPath *path = &paths.items[p];
        if (path->is_in_php_body) {
            if (message_has_body(message))
                message_set_body(message, php_without(arena, message_body(message), path->pointer));
            continue;
        }
        if (!has_header(message, path->name))
            continue;
        Edit edit = {arena, path, removes, message, ARENA_NEW(arena, Header *, message->n_headers),
                     0};
        for (size_t i = 0; i < message->n_headers; i = header_skip(message, i)) {
            if (bytes_match(message->headers[i]->name, path->name))
                edit_header(&edit, i, 0);
            else
                keep_whole(&edit, i);
        }
        message->headers = edit.kept;
        message->n_headers = edit.kept_count;
    }
}

void headers_strip(Arena *arena, Message *message, HeaderPaths paths)
{
    edit_all(arena, message, paths, true);
}

void headers_reset(Arena *arena, Message *message, HeaderPaths paths)
{
    edit_all(arena, message, paths, false);
}
