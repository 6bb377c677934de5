/* json/value.c: stepping over values and unescaping strings, with nothing left to check. */
#include "json/value.h"

#include <string.h>

#define ESCAPE_LETTERS "\"\\/bfnrt"

JsonType json_type_of(JsonValue value)
{
    switch (value.data[0]) {
    case '"':
        return JSON_TYPE_STRING;
    case '{':
        return JSON_TYPE_OBJECT;
    case '[':
        return JSON_TYPE_ARRAY;
    case 't':
    case 'f':
        return JSON_TYPE_BOOLEAN;
    case 'n':
        return JSON_TYPE_NULL;
    default:
        return JSON_TYPE_NUMBER;
    }
}

const char *json_type_name(JsonType type)
{
    static const char *const names[] = {"any",    "string", "number", "boolean",
                                        "object", "array",  "null"};
    return names[type];
}

bool json_has_members(JsonValue value)
{
    return value.data[0] == '{' || value.data[0] == '[';
}

JsonValue json_string_at(JsonValue within, const uint8_t *quote)
{
    const uint8_t *end = within.data + within.len;
    for (const uint8_t *at = quote;;) {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        const uint8_t *backslashes = at;
        while (backslashes[-1] == '\\')
            backslashes--;
        if ((at - backslashes) % 2 == 0)
            return bytes_of(quote, (size_t)(at + 1 - quote));
    }
}

static bool ends_scalar(uint8_t byte)
{
    return byte == ',' || byte == '}' || byte == ']' || json_is_space(byte);
}

static JsonValue value_at(JsonValue container, const uint8_t *start)
{
    if (*start == '"')
        return json_string_at(container, start);
    const uint8_t *at = start + 1;
    if (*start != '{' && *start != '[') {
        while (!ends_scalar(*at))
            at++;
        return bytes_of(start, (size_t)(at - start));
    }
    for (int depth = 1; depth > 0;) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at += *at == '"' ? json_string_at(container, at).len : 1;
    }
    return bytes_of(start, (size_t)(at - start));
}

static const uint8_t *skip_separators(const uint8_t *at)
{
    while (*at == ',' || *at == ':' || json_is_space(*at))
        at++;
    return at;
}

bool json_next_member(JsonValue container, JsonMember *member)
{
    const uint8_t *at = skip_separators(member->value.data ? member->value.data + member->value.len
                                                           : container.data + 1);
    if (*at == '}' || *at == ']')
        return false;
    member->name = container.data[0] == '{' ? json_string_at(container, at) : bytes_of(at, 0);
    member->value = value_at(container, skip_separators(at + member->name.len));
    return true;
}

static gunichar read_hex(const uint8_t *digits)
{
    gunichar unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit * 16 + (gunichar)g_ascii_xdigit_value((char)digits[i]);
    return unit;
}

/* Writes the bytes of the one escape or plain byte at `*cursor`, and moves past it. */
static size_t unescape_one(const uint8_t **cursor, char *out)
{
    static const char letters[] = ESCAPE_LETTERS;
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const uint8_t *at = *cursor;
    if (at[0] != '\\' || at[1] != 'u') {
        *out = at[0] == '\\' ? meanings[strchr(letters, at[1]) - letters] : (char)at[0];
        *cursor += at[0] == '\\' ? 2 : 1;
        return 1;
    }
    gunichar character = read_hex(at + 2);
    at += 6;
    if (character >> 10 == 0xd800 >> 10 && at[0] == '\\' && at[1] == 'u' &&
        read_hex(at + 2) >> 10 == 0xdc00 >> 10) {
        character = 0x10000 + ((character & 0x3ff) << 10) + (read_hex(at + 2) & 0x3ff);
        at += 6;
    }
    *cursor = at;
    return (size_t)g_unichar_to_utf8(character, out);
}

Bytes json_text(Arena *arena, JsonValue value)
{
    if (value.data[0] != '"')
        return value;
    Bytes inside = bytes_slice(value, 1, value.len - 1);
    if (!memchr(inside.data, '\\', inside.len))
        return inside;
    char *text = arena_alloc(arena, inside.len, 1);
    size_t size = 0;
    for (const uint8_t *at = inside.data; *at != '"';)
        if (*at == '\\')
            size += unescape_one(&at, text + size);
        else
            text[size++] = (char)*at++;
    return bytes_of(text, size);
}

bool json_string_is(JsonValue string, Bytes text)
{
    size_t matched = 0;
    for (const uint8_t *at = string.data + 1; *at != '"';) {
        char piece[4];
        size_t size = unescape_one(&at, piece);
        if (size > text.len - matched || memcmp(piece, text.data + matched, size) != 0)
            return false;
        matched += size;
    }
    return matched == text.len;
}

/* 0 unless a valid escape starts the text, which a NUL follows. */
static size_t escape_size(const char *text)
{
    if (text[0] != '\\' || text[1] == '\0')
        return 0;
    if (text[1] != 'u')
        return strchr(ESCAPE_LETTERS, text[1]) ? 2 : 0;
    for (int i = 2; i < 6; i++)
        if (!g_ascii_isxdigit(text[i]))
            return 0;
    return 6;
}

bool json_unescape_all(GString *text)
{
    size_t size = 0;
    size_t at = 0;
    while (at < text->len) {
        size_t first = escape_size(text->str + at);
        if (first == 0) {
            text->str[size++] = text->str[at++];
            continue;
        }
        /* unescape_one looks ahead for the second half of a surrogate pair, and trusts it. */
        uint8_t escapes[13] = {0};
        memcpy(escapes, text->str + at, first + escape_size(text->str + at + first));
        const uint8_t *cursor = escapes;
        size += unescape_one(&cursor, text->str + size);
        at += (size_t)(cursor - escapes);
    }
    g_string_truncate(text, size);
    return size < at;
}
