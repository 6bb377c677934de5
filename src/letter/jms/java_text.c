/* letter/jms/java_text.c: between modified UTF-8 and UTF-8, in one pass each way. */
#include "letter/jms/java_text.h"

enum {
    SURROGATE_BYTES = 3,
    PAIR_BYTES = 6,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SUPPLEMENTARY = 0x10000,
};

/* The surrogate that begins at `at`, or 0. */
static gunichar surrogate_at(Bytes text, size_t at)
{
    if (at + SURROGATE_BYTES > text.len)
        return 0;
    const uint8_t *bytes = text.data + at;
    if (bytes[0] != 0xed || (bytes[1] & 0xe0) != 0xa0 || (bytes[2] & 0xc0) != 0x80)
        return 0;
    return 0xd000U | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
}

Bytes java_text_decode(Arena *arena, Bytes modified)
{
    Bytes text = {0, arena_alloc(arena, modified.len + 1, 1)};
    for (size_t at = 0; at < modified.len;) {
        uint8_t byte = modified.data[at];
        gunichar high = byte == 0xed ? surrogate_at(modified, at) : 0;
        gunichar low = high ? surrogate_at(modified, at + SURROGATE_BYTES) : 0;
        if (high < LOW_SURROGATES && low >= LOW_SURROGATES) {
            gunichar joined =
                SUPPLEMENTARY + ((high - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
            text.len += (size_t)g_unichar_to_utf8(joined, (char *)text.data + text.len);
            at += PAIR_BYTES;
        } else if (byte == 0xc0 && at + 1 < modified.len && modified.data[at + 1] == 0x80) {
            text.data[text.len++] = 0;
            at += 2;
        } else {
            text.data[text.len++] = modified.data[at++];
        }
    }
    return text;
}

void java_text_append(GString *out, Bytes text)
{
    for (size_t at = 0; at < text.len;) {
        size_t start = at;
        while (at < text.len && text.data[at] != 0 && text.data[at] < 0xf0)
            at++;
        g_string_append_len(out, (const char *)text.data + start, (gssize)(at - start));
        if (at == text.len)
            return;
        if (text.data[at] == 0) {
            g_string_append(out, "\xc0\x80");
            at++;
        } else {
            gunichar offset = g_utf8_get_char((const char *)text.data + at) - SUPPLEMENTARY;
            g_string_append_unichar(out, HIGH_SURROGATES + (offset >> 10));
            g_string_append_unichar(out, LOW_SURROGATES + (offset & 0x3ff));
            at += 4;
        }
    }
}

bool java_text_is_valid(Bytes text)
{
    for (size_t at = 0; at < text.len;) {
        const char *stop = NULL;
        if (g_utf8_validate_len((const char *)text.data + at, text.len - at, &stop))
            return true;
        at = (size_t)((const uint8_t *)stop - text.data);
        if (text.data[at] != 0 && !surrogate_at(text, at))
            return false;
        at += text.data[at] == 0 ? 1 : SURROGATE_BYTES;
    }
    return true;
}

bool java_text_fits(Bytes text)
{
    size_t size = text.len;
    for (size_t i = 0; i < text.len && size <= UINT16_MAX; i++)
        size += (size_t)(text.data[i] == 0) + 2 * (size_t)(text.data[i] >= 0xf0);
    return size <= UINT16_MAX && java_text_is_valid(text);
}

void java_text_put(GString *out, Bytes text)
{
    size_t at = out->len;
    wire_put_number(out, 2, 0);
    java_text_append(out, text);
    wire_set_number(out, at, 2, out->len - at - 2);
}
