/* base/text/csv_guard.c: a spreadsheet that splits at semicolons ignores the quotes around a cell,
 * and begins another after each semicolon and line break. So an apostrophe goes wherever a cell
 * could begin with a sign. One goes before an apostrophe there too, so that they can be taken off.
 */
#include "base/text/csv_guard.h"

/* A byte that is not UTF-8 stands for itself. */
static Bytes next_character(Bytes text, size_t at, gunichar *character)
{
    *character =
        g_utf8_get_char_validated((const char *)text.data + at, (gssize)MIN(text.len - at, 4));
    if (!g_unichar_validate(*character))
        *character = 0xfffd;
    size_t size = *character == 0xfffd ? 1 : (size_t)g_unichar_to_utf8(*character, NULL);
    return bytes_slice(text, at, at + size);
}

static bool may_begin_after(gunichar character, bool may_begin)
{
    return character == ';' || character == '\n' || character == '\r' ||
           (may_begin && (character == '"' || g_unichar_isspace(character)));
}

static bool needs_guard(gunichar character, bool is_first)
{
    return g_utf8_strchr("=+-@'＝＋－＠", -1, character) ||
           (is_first && (character == '\t' || character == '\n' || character == '\r'));
}

Bytes csv_guard(Arena *arena, Bytes text)
{
    g_autoptr(GString) cell = g_string_sized_new(text.len + 1);
    bool may_begin = true;
    for (size_t at = 0; at < text.len;) {
        gunichar character;
        Bytes bytes = next_character(text, at, &character);
        if (may_begin && needs_guard(character, at == 0)) {
            g_string_append_c(cell, '\'');
            may_begin = false;
        }
        g_string_append_len(cell, (const char *)bytes.data, (gssize)bytes.len);
        may_begin = may_begin_after(character, may_begin);
        at += bytes.len;
    }
    return bytes_copy(arena, bytes_of(cell->str, cell->len));
}

Bytes csv_unguard(Arena *arena, Bytes cell)
{
    g_autoptr(GString) text = g_string_sized_new(cell.len);
    bool may_begin = true;
    for (size_t at = 0; at < cell.len;) {
        gunichar character;
        Bytes bytes = next_character(cell, at, &character);
        if (!may_begin || character != '\'')
            g_string_append_len(text, (const char *)bytes.data, (gssize)bytes.len);
        may_begin = may_begin_after(character, may_begin);
        at += bytes.len;
    }
    return bytes_copy(arena, bytes_of(text->str, text->len));
}
