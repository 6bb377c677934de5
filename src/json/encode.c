/* json/encode.c: escaping, and base64 both ways. */
#include "json/encode.h"

#include <string.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    UTF8_BYTES_MAX = 4
};

/* Pairs of a character and the letter that stands for it after a backslash. */
static const char escaped[] = "\"\\\b\f\n\r\t/";
static const char escapes[] = "\"\\bfnrt/";

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

/* is_plain for eight bytes at once. Each term sets a high bit if a byte fails its test. */
static bool are_plain(const uint8_t *bytes)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    uint64_t too_low = word - ones * ' ';
    uint64_t too_high = word | (word + ones);
    uint64_t quotes = (word ^ ones * '"') - ones;
    uint64_t backslashes = (word ^ ones * '\\') - ones;
    return ((too_low | too_high | quotes | backslashes) & ones * 0x80) == 0;
}

size_t json_plain_length(Bytes text)
{
    size_t at = 0;
    while (at + sizeof(uint64_t) <= text.len && are_plain(text.data + at))
        at += sizeof(uint64_t);
    while (at < text.len && is_plain(text.data[at]))
        at++;
    return at;
}

/* The size of the character at `at`, or 0 when it is not UTF-8. */
static size_t read_character(Bytes text, size_t at, gunichar *character)
{
    const char *start = (const char *)text.data + at;
    *character = text.data[at];
    if (*character < 0x80)
        return 1;
    *character = g_utf8_get_char_validated(start, (gssize)MIN(text.len - at, UTF8_BYTES_MAX));
    return g_unichar_validate(*character) ? (size_t)(g_utf8_next_char(start) - start) : 0;
}

static void append_character(GString *out, gunichar character)
{
    const char *known = character < 0x80 ? memchr(escaped, (int)character, strlen(escaped)) : NULL;
    if (known)
        g_string_append_c(g_string_append_c(out, '\\'), escapes[known - escaped]);
    else if (character < 0xa0 || character == 0x2028 || character == 0x2029)
        g_string_append_printf(out, "\\u%04x", character);
    else
        g_string_append_unichar(out, character);
}

void json_append_escaped(GString *out, Bytes text)
{
    for (size_t at = 0; at < text.len;) {
        size_t end = at + json_plain_length(bytes_slice(text, at, text.len));
        g_string_append_len(out, (const char *)text.data + at, (gssize)(end - at));
        if (end == text.len)
            break;
        gunichar character = 0;
        size_t size = read_character(text, end, &character);
        append_character(out, size > 0 ? character : REPLACEMENT_CHARACTER);
        at = end + MAX(size, 1);
    }
}

void json_append_string(GString *out, Bytes text)
{
    g_string_append_c(out, '"');
    json_append_escaped(out, text);
    g_string_append_c(out, '"');
}

void json_append_base64(GString *out, Bytes data)
{
    g_string_append_c(out, '"');
    size_t end = out->len;
    g_string_set_size(out, end + (data.len / 3 + 2) * 4);
    int state = 0;
    int pending = 0;
    if (data.len > 0)
        end += g_base64_encode_step(data.data, data.len, false, out->str + end, &state, &pending);
    end += g_base64_encode_close(false, out->str + end, &state, &pending);
    g_string_append_c(g_string_truncate(out, end), '"');
}

/* Each digit's value plus one, so that zero is no digit. */
#define RUN_2(first, value) [first] = (value) + 1, [(first) + 1] = (value) + 2
#define RUN_8(first, value)                                                                        \
    RUN_2(first, value), RUN_2((first) + 2, (value) + 2), RUN_2((first) + 4, (value) + 4),         \
        RUN_2((first) + 6, (value) + 6)
static const uint8_t base64_digits[256] = {
    RUN_8('A', 0),  RUN_8('I', 8),  RUN_8('Q', 16), RUN_2('Y', 24), RUN_8('a', 26),
    RUN_8('i', 34), RUN_8('q', 42), RUN_2('y', 50), RUN_8('0', 52), RUN_2('8', 60),
    ['+'] = 63,     ['-'] = 63,     ['/'] = 64,     ['_'] = 64,
};

bool base64_decode(Arena *arena, Bytes text, Bytes *data)
{
    if (text.len % 4 == 0 && bytes_has_suffix(text, "="))
        text.len -= bytes_has_suffix(text, "==") ? 2 : 1;
    if (text.len % 4 == 1)
        return false;
    uint8_t *decoded = arena_alloc(arena, text.len * 3 / 4 + 1, 1);
    size_t size = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = base64_digits[text.data[i]];
        if (digit == 0)
            return false;
        bits = bits << 6 | (digit - 1);
        if (i % 4 != 0)
            decoded[size++] = (uint8_t)(bits >> (6 - 2 * (i % 4)));
    }
    *data = bytes_of(decoded, size);
    return true;
}
