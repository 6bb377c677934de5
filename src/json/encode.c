/* json/encode.c: escaping, unescaping and base64. */
#include "json/encode.h"

#include <string.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    UTF8_BYTES_MAX = 4
};

/* Pairs of a character and the letter that stands for it after a backslash. */
static const char escaped[] = "\"\\\b\f\n\r\t/";
static const char escapes[] = "\"\\bfnrt/";

/* Where the run of printable ASCII that needs no escape ends. */
static size_t skip_plain(Bytes text, size_t at)
{
    while (at < text.len && text.data[at] >= ' ' && text.data[at] < 0x7f && text.data[at] != '"' &&
           text.data[at] != '\\')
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

void json_token_append_string(GString *out, Bytes text)
{
    g_string_append_c(out, '"');
    for (size_t at = 0; at < text.len;) {
        size_t end = skip_plain(text, at);
        g_string_append_len(out, (const char *)text.data + at, (gssize)(end - at));
        if (end == text.len)
            break;
        gunichar character = 0;
        size_t size = read_character(text, end, &character);
        append_character(out, size > 0 ? character : REPLACEMENT_CHARACTER);
        at = end + MAX(size, 1);
    }
    g_string_append_c(out, '"');
}

void json_token_append_base64(GString *out, Bytes data)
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

int json_token_peek(JsonCursor *cursor)
{
    for (; cursor->at < cursor->json.len; cursor->at++) {
        uint8_t byte = cursor->json.data[cursor->at];
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return byte;
    }
    return -1;
}

bool json_token_take(JsonCursor *cursor, const char *literal)
{
    if (json_token_peek(cursor) != literal[0] ||
        !bytes_has_prefix(bytes_slice(cursor->json, cursor->at, SIZE_MAX), literal))
        return false;
    cursor->at += strlen(literal);
    return true;
}

/* Reads \uXXXX. */
static bool read_code_unit(Bytes text, size_t *at, gunichar *unit)
{
    Bytes escape = bytes_slice(text, *at, *at + 6);
    if (escape.len < 6 || !bytes_has_prefix(escape, "\\u"))
        return false;
    *unit = 0;
    for (size_t i = 2; i < escape.len; i++) {
        int digit = g_ascii_xdigit_value((char)escape.data[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (gunichar)digit;
    }
    *at += escape.len;
    return true;
}

static bool read_escape(Bytes text, size_t *at, gunichar *character)
{
    const char *known = memchr(escapes, text.data[*at + 1], strlen(escapes));
    if (known) {
        *character = (gunichar)escaped[known - escapes];
        *at += 2;
        return true;
    }
    if (!read_code_unit(text, at, character))
        return false;
    gunichar low = 0;
    if (*character >> 10 == 0xd800 >> 10 && read_code_unit(text, at, &low) &&
        low >> 10 == 0xdc00 >> 10)
        *character = 0x10000 + ((*character & 0x3ff) << 10 | (low & 0x3ff));
    return g_unichar_validate(*character);
}

static bool unescape(Arena *arena, Bytes *text)
{
    char *plain = arena_alloc(arena, text->len, 1);
    size_t size = 0;
    for (size_t at = 0; at < text->len;) {
        gunichar character = 0;
        if (text->data[at] != '\\')
            plain[size++] = (char)text->data[at++];
        else if (read_escape(*text, &at, &character))
            size += (size_t)g_unichar_to_utf8(character, plain + size);
        else
            return false;
    }
    *text = bytes_of(plain, size);
    return true;
}

bool json_token_string(JsonCursor *cursor, Arena *arena, Bytes *text)
{
    if (json_token_peek(cursor) != '"')
        return false;
    Bytes json = cursor->json;
    size_t at = cursor->at + 1;
    bool has_escapes = false;
    while ((at = skip_plain(json, at)) < json.len && json.data[at] != '"') {
        gunichar character = 0;
        size_t size = read_character(json, at, &character);
        if (size == 0 || character < ' ')
            return false;
        has_escapes |= character == '\\';
        at += character == '\\' ? 2 : size;
    }
    *text = bytes_slice(json, cursor->at + 1, at);
    if (at >= json.len || (has_escapes && !unescape(arena, text)))
        return false;
    cursor->at = at + 1;
    return true;
}

static bool take_one_of(JsonCursor *cursor, const char *choices)
{
    bool found = cursor->at < cursor->json.len &&
                 memchr(choices, cursor->json.data[cursor->at], strlen(choices));
    cursor->at += found;
    return found;
}

static bool take_digits(JsonCursor *cursor)
{
    size_t start = cursor->at;
    while (cursor->at < cursor->json.len && g_ascii_isdigit(cursor->json.data[cursor->at]))
        cursor->at++;
    return cursor->at > start;
}

bool json_token_number(JsonCursor *cursor, Bytes *digits)
{
    json_token_peek(cursor);
    JsonCursor end = *cursor;
    take_one_of(&end, "-");
    if (!take_one_of(&end, "0") && !take_digits(&end))
        return false;
    if (take_one_of(&end, ".") && !take_digits(&end))
        return false;
    if (take_one_of(&end, "eE")) {
        take_one_of(&end, "+-");
        if (!take_digits(&end))
            return false;
    }
    *digits = bytes_slice(cursor->json, cursor->at, end.at);
    *cursor = end;
    return true;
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
