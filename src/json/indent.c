/* json/indent.c: copies the tokens one by one, and writes new white space between them. */
#include "json/indent.h"

#include "json/value.h"

enum {
    GROWTH_FACTOR_MAX = 16,
    GROWTH_ALLOWANCE = 1024 * 1024
};

static void start_line(GString *out, int depth)
{
    g_string_append_c(out, '\n');
    for (int i = 0; i < depth; i++)
        g_string_append_len(out, "  ", 2);
}

bool json_indent(Arena *arena, Bytes text, Bytes *indented)
{
    JsonValue root;
    if (!json_scan(text, &root))
        return false;
    g_autoptr(GString) out = g_string_sized_new(root.len);
    int depth = 0;
    uint8_t previous = '\0';
    for (size_t at = 0, size = 1; at < root.len; at += size) {
        uint8_t byte = root.data[at];
        size = byte == '"' ? json_string_at(root, root.data + at).len : 1;
        if (json_is_space(byte))
            continue;
        bool opened = previous == '{' || previous == '[';
        bool closes = byte == '}' || byte == ']';
        depth += opened - closes;
        if (opened != closes || previous == ',')
            start_line(out, depth);
        else if (previous == ':')
            g_string_append_c(out, ' ');
        g_string_append_len(out, (const char *)root.data + at, (gssize)size);
        previous = byte;
        if (out->len > GROWTH_FACTOR_MAX * root.len + GROWTH_ALLOWANCE)
            return false;
    }
    *indented = bytes_copy(arena, bytes_of(out->str, out->len));
    return true;
}
