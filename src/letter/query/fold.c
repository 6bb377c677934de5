/* letter/query/fold.c: case folding that leaves to GLib only the letters that need its tables. */
#include "letter/query/fold.h"

enum {
    DOTTED_CAPITAL_I = 0x130,
    DOTLESS_SMALL_I = 0x131
};

/* Appends the first character or bad byte of `text`, folded, and gives the size that it had. */
static size_t fold_character(GString *out, const char *text, size_t size)
{
    gunichar character = g_utf8_get_char_validated(text, (gssize)size);
    if (!g_unichar_validate(character)) {
        g_string_append_c(out, *text);
        return 1;
    }
    size = (size_t)g_unichar_to_utf8(character, NULL);
    if (character == DOTTED_CAPITAL_I || character == DOTLESS_SMALL_I) {
        g_string_append_c(out, 'i');
    } else if (g_unichar_type(character) == G_UNICODE_OTHER_LETTER) {
        g_string_append_len(out, text, (gssize)size);
    } else {
        g_autofree char *folded = g_utf8_casefold(text, (gssize)size);
        g_string_append(out, folded);
    }
    return size;
}

Bytes query_fold(Arena *arena, Bytes text)
{
    g_autoptr(GString) out = g_string_sized_new(text.len);
    for (size_t at = 0; at < text.len;) {
        const char *next = (const char *)text.data + at;
        if (text.data[at] >= 0x80) {
            at += fold_character(out, next, text.len - at);
        } else {
            g_string_append_c(out, g_ascii_isupper(*next) ? (char)(*next - 'A' + 'a') : *next);
            at++;
        }
    }
    return bytes_copy(arena, bytes_of(out->str, out->len));
}
