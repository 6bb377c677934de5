/* support/quoting.c: the reverse of letter/query/syntax.c. */
#include "support/quoting.h"

#include "letter/query/syntax.h"

#include <string.h>

static bool needs_quotes(Bytes value)
{
    for (size_t i = 0; i < value.len; i++)
        if (!g_ascii_isalnum(value.data[i]) && !(value.data[i] && strchr("._-/*@$", value.data[i])))
            return true;
    return value.len == 0 || value.data[0] == '-' || query_is_operator(value);
}

char *query_quote(Arena *arena, Bytes value)
{
    if (!needs_quotes(value))
        return arena_copy(arena, value.data, value.len);
    bool is_utf8 = bytes_are_utf8(value);
    g_autoptr(GString) quoted = g_string_new("\"");
    for (size_t i = 0; i < value.len; i++) {
        uint8_t byte = value.data[i];
        if (byte == '"' || byte == '\\')
            g_string_append_c(quoted, '\\');
        if (g_ascii_iscntrl(byte) || (byte >= 0x80 && !is_utf8))
            g_string_append_printf(quoted, "\\x%02x", byte);
        else
            g_string_append_c(quoted, (char)byte);
    }
    return arena_printf(arena, "%s\"", quoted->str);
}
