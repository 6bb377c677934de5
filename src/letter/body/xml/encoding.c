/* letter/body/xml/encoding.c: the bytes count for more than the declaration. A document that was
 * once a string, as in .NET or a JMS text, is in UTF-8 and still declares what it was before. */
#include "letter/body/xml/encoding.h"

#include "letter/body/xml/document.h"

#include <string.h>

enum {
    DECLARATION_BYTES_MAX = 200
};

static const char *wide_charset(Bytes bytes)
{
    const struct {
        Bytes start;
        const char *charset;
    } starts[] = {
        {BYTES("\xff\xfe<\0"), "UTF-16LE"},
        {BYTES("\xfe\xff\0<"), "UTF-16BE"},
        {BYTES("<\0"), "UTF-16LE"},
        {BYTES("\0<\0"), "UTF-16BE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (bytes_equal(bytes_slice(bytes, 0, starts[i].start.len), starts[i].start))
            return starts[i].charset;
    return NULL;
}

/* As a C string. */
static char *start_of(Arena *arena, Bytes bytes)
{
    bytes = json_without_bom(bytes);
    size_t start = xml_space_length(bytes);
    return (char *)bytes_copy(arena, bytes_slice(bytes, start, start + DECLARATION_BYTES_MAX)).data;
}

static const char *declared_charset(Arena *arena, Bytes bytes)
{
    char *text = start_of(arena, bytes);
    char *end = g_str_has_prefix(text, "<?xml") ? strstr(text, "?>") : NULL;
    char *name = end ? g_strstr_len(text, end - text, "encoding") : NULL;
    if (!name)
        return NULL;
    name += strlen("encoding");
    name += strspn(name, " \t\r\n='\"");
    name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")] = '\0';
    return *name ? name : NULL;
}

XmlEncoding xml_encoding(Arena *arena, const BodyInput *input)
{
    const char *wide = wide_charset(input->bytes);
    if (wide)
        return (XmlEncoding){.charset = wide};
    const char *declared = declared_charset(arena, input->bytes);
    if (!declared || g_ascii_strncasecmp(declared, "utf", 3) == 0)
        declared = input->charset;
    return (XmlEncoding){bytes_are_utf8(input->bytes) ? NULL : declared, .wants_ascii = declared};
}

bool xml_has_magic(Bytes bytes)
{
    if (wide_charset(bytes))
        return true;
    g_autoptr(Arena) arena = arena_new();
    const char *text = start_of(arena, bytes);
    return text[0] == '<' && g_ascii_strncasecmp(text, "<!DOCTYPE html", 14) != 0 &&
           (g_ascii_isalpha(text[1]) || (uint8_t)text[1] >= 0x80 ||
            (text[1] && strchr("?!_", text[1])));
}

bool xml_convert(Arena *arena, Bytes text, const char *from, const char *to, Bytes *out)
{
    if (!from && !to) {
        *out = text;
        return true;
    }
    size_t size = 0;
    g_autofree char *converted =
        g_convert(text.len > 0 ? (const char *)text.data : "", (gssize)text.len, to ? to : "UTF-8",
                  from ? from : "UTF-8", NULL, &size, NULL);
    if (converted)
        *out = bytes_copy(arena, bytes_of(converted, size));
    return converted;
}
