/* base/text/safe_text.c: which characters are unsafe, and their escapes. */
#include "base/text/safe_text.h"

/* Controls, and the invisible characters that reorder, break or hide text. The joiners, which
 * emoji and Persian need, are not among them. */
static bool is_unsafe(gunichar character)
{
    return g_unichar_iscntrl(character) || character == 0x061c || character == 0x200b ||
           character == 0x200e || character == 0x200f || character == 0xfeff ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Appends the first character, or the escape for it, and says how many bytes it had. */
static size_t append_character(GString *safe, Bytes text, bool keep_layout)
{
    const char *at = (const char *)text.data;
    if (*at == '\n' || *at == '\t' || *at == '\r') {
        if (keep_layout && *at != '\r')
            g_string_append_c(safe, *at);
        else
            g_string_append(safe, *at == '\n' ? "\\n" : *at == '\t' ? "\\t" : "\\r");
        return 1;
    }
    gunichar character = g_utf8_get_char_validated(at, (gssize)MIN(text.len, 4));
    if (character < ' ' || !g_unichar_validate(character)) {
        g_string_append_printf(safe, "\\x%02x", text.data[0]);
        return 1;
    }
    if (is_unsafe(character))
        g_string_append_printf(safe, "\\u%04x", character);
    else
        g_string_append_unichar(safe, character);
    return (size_t)g_unichar_to_utf8(character, NULL);
}

static void append_escaped(GString *safe, Bytes text, bool keep_layout)
{
    for (size_t at = 0; at < text.len;) {
        size_t plain_end = at;
        while (plain_end < text.len && g_ascii_isprint(text.data[plain_end]))
            plain_end++;
        g_string_append_len(safe, (const char *)text.data + at, (gssize)(plain_end - at));
        at = plain_end;
        if (at < text.len)
            at += append_character(safe, bytes_slice(text, at, text.len), keep_layout);
    }
}

void text_append_safe(GString *safe, Bytes text)
{
    append_escaped(safe, text, true);
}

char *text_line(Arena *arena, Bytes text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    append_escaped(safe, text, false);
    return arena_copy(arena, safe->str, safe->len);
}
