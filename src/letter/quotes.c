/* letter/quotes.c: straight and curly quotes, and the escapes inside them. */
#include "letter/quotes.h"

#include <string.h>

/* Chat programs and Chinese keyboards turn straight quotes into these. */
#define CURLY_OPEN "“"
#define CURLY_CLOSE "”"

bool quote_opens(const char *at)
{
    return *at == '"' || g_str_has_prefix(at, CURLY_OPEN);
}

/* A backslash that starts no escape is itself, so that C:\temp needs no care. */
static const char *read_quoted_byte(const char *at, GString *word)
{
    if (at[0] == '\\' && at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
        g_string_append_c(word,
                          (char)(g_ascii_xdigit_value(at[2]) * 16 + g_ascii_xdigit_value(at[3])));
        return at + 4;
    }
    at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
    g_string_append_c(word, *at);
    return at + 1;
}

bool quote_read(const char **cursor, GString *word, Error *err)
{
    const char *closer = **cursor == '"' ? "\"" : CURLY_CLOSE;
    for (*cursor += strlen(closer); !g_str_has_prefix(*cursor, closer);) {
        if (**cursor == '\0')
            return error_set(err, ERROR_INVALID, "a quote is not closed");
        *cursor = read_quoted_byte(*cursor, word);
    }
    *cursor += strlen(closer);
    return true;
}

char *quote_write(Arena *arena, Bytes text)
{
    bool is_utf8 = bytes_are_utf8(text);
    g_autoptr(GString) quoted = g_string_new("\"");
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.data[i];
        if (byte == '"' || byte == '\\')
            g_string_append_c(quoted, '\\');
        if (g_ascii_iscntrl(byte) || (byte >= 0x80 && !is_utf8))
            g_string_append_printf(quoted, "\\x%02x", byte);
        else
            g_string_append_c(quoted, (char)byte);
    }
    return arena_printf(arena, "%s\"", quoted->str);
}

const char *quote_if_needed(Arena *arena, const char *value)
{
    bool is_plain = g_ascii_isalnum(*value) && !strstr(value, "..");
    for (const char *at = value; is_plain && *at; at++)
        is_plain = g_ascii_isalnum(*at) || strchr("._-", *at);
    return is_plain ? value : quote_write(arena, bytes_of_string(value));
}
