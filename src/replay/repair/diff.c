/* replay/repair/diff.c: a line diff by longest common subsequence, over a bounded stretch. */
#include "replay/repair/diff.h"

#include "letter/header.h"
#include "json/indent.h"

#include <string.h>

enum {
    COMPARED_LINES_MAX = 500,
    SHOWN_LINES_MAX = 40,
    LINE_BYTES_MAX = 200,
};

typedef struct {
    Bytes *items;
    size_t count;
    bool is_cut;
} Lines;

/* A value inside a table or an array is named by its pointer, as in "x-death./0/count". */
static Lines header_lines(Arena *arena, const Message *message)
{
    Lines lines = {.items = ARENA_NEW(arena, Bytes, COMPARED_LINES_MAX),
                   .is_cut = message->n_headers > COMPARED_LINES_MAX};
    const char *paths[HEADER_DEPTH_MAX + 2] = {""};
    size_t siblings[HEADER_DEPTH_MAX + 2] = {0};
    for (size_t i = 0; i < MIN(message->n_headers, COMPARED_LINES_MAX); i++) {
        const Header *header = message->headers[i];
        size_t depth = MIN(header->depth, HEADER_DEPTH_MAX);
        const char *name = bytes_to_text(arena, bytes_slice(header->name, 0, LINE_BYTES_MAX));
        if (depth > 0 && !*name)
            name = arena_printf(arena, "%zu", siblings[depth]);
        const char *path = arena_printf(arena, "%.*s%s", LINE_BYTES_MAX, paths[depth], name);
        siblings[depth]++;
        siblings[depth + 1] = 0;
        paths[depth + 1] = arena_printf(arena, "%s%s", path, depth == 0 ? "./" : "/");
        if (header_skip(message, i) == i + 1)
            lines.items[lines.count++] = bytes_of_string(arena_printf(
                arena, "header %s: %s", path, bytes_to_text(arena, header_to_text(arena, header))));
    }
    return lines;
}

static Bytes laid_out(Arena *arena, const Decoders *decoders, const Letter *letter,
                      const Message *message)
{
    g_auto(BodyView) view = {decoders, letter_with_message(arena, letter, message),
                             .may_wait = true};
    Bytes text = body_view_text(&view);
    Bytes indented;
    return json_indent(arena, text, &indented) ? indented : bytes_copy(arena, text);
}

/* A line too long to show is broken, so that a change at its end is seen too. */
static Lines first_lines(Arena *arena, Bytes text, size_t start)
{
    Lines lines = {.items = ARENA_NEW(arena, Bytes, COMPARED_LINES_MAX)};
    while (start < text.len && lines.count < COMPARED_LINES_MAX) {
        Bytes rest = bytes_slice(text, start, start + LINE_BYTES_MAX);
        const uint8_t *end = memchr(rest.data, '\n', rest.len);
        size_t length = end ? (size_t)(end - rest.data) : rest.len;
        lines.items[lines.count++] = bytes_slice(rest, 0, length);
        start += length + (end != NULL);
    }
    lines.is_cut = start < text.len;
    return lines;
}

static size_t start_of_first_changed_line(Bytes a, Bytes b)
{
    size_t start = 0;
    for (size_t i = 0; i < a.len && i < b.len && a.data[i] == b.data[i]; i++)
        if (a.data[i] == '\n' || i + 1 - start == LINE_BYTES_MAX)
            start = i + 1;
    return start;
}

static void show(Arena *arena, TextList *diff, char sign, Bytes line)
{
    if (diff->count > SHOWN_LINES_MAX)
        return;
    const char *text = bytes_to_text(arena, bytes_slice(line, 0, LINE_BYTES_MAX));
    const char *shown =
        diff->count < SHOWN_LINES_MAX ? arena_printf(arena, "%c %s", sign, text) : "  ...";
    ARENA_APPEND(arena, diff->items, diff->count, shown);
}

/* Lines left over on one side may well be in the part of the other that was cut off. */
static void compare(Arena *arena, Lines a, Lines b, TextList *diff)
{
    size_t width = b.count + 1;
    g_autofree uint16_t *common = g_new0(uint16_t, (a.count + 1) * width);
    for (size_t i = a.count; i-- > 0;)
        for (size_t j = b.count; j-- > 0;)
            common[i * width + j] =
                bytes_equal(a.items[i], b.items[j])
                    ? (uint16_t)(common[(i + 1) * width + j + 1] + 1)
                    : MAX(common[(i + 1) * width + j], common[i * width + j + 1]);

    size_t i = 0;
    size_t j = 0;
    while ((i < a.count || j < b.count) && (i < a.count || !a.is_cut) &&
           (j < b.count || !b.is_cut)) {
        if (i < a.count && j < b.count && bytes_equal(a.items[i], b.items[j])) {
            i++;
            j++;
        } else if (j == b.count ||
                   (i < a.count && common[(i + 1) * width + j] >= common[i * width + j + 1])) {
            show(arena, diff, '-', a.items[i++]);
        } else {
            show(arena, diff, '+', b.items[j++]);
        }
    }
    if ((a.is_cut || b.is_cut) && diff->count <= SHOWN_LINES_MAX)
        ARENA_APPEND(arena, diff->items, diff->count, "  ...");
}

TextList message_diff(Arena *arena, const Decoders *decoders, const Letter *letter,
                      const Message *before, const Message *after)
{
    g_autoptr(Arena) scratch = arena_new();
    TextList diff = {0};
    compare(arena, header_lines(scratch, before), header_lines(scratch, after), &diff);

    Bytes old_body = laid_out(scratch, decoders, letter, before);
    Bytes new_body = laid_out(scratch, decoders, letter, after);
    size_t start = start_of_first_changed_line(old_body, new_body);
    compare(arena, first_lines(scratch, old_body, start), first_lines(scratch, new_body, start),
            &diff);
    return diff;
}
