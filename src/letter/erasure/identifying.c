/* letter/erasure/identifying.c: a text is judged by its shape alone. */
#include "letter/erasure/identifying.h"

#include <string.h>

enum {
    NAME_WORDS_MAX = 4,
    PART_BYTES_MIN = 6,
    PART_NUMBER_DIGITS_MIN = 6,
    PART_ID_DIGITS_MIN = 3,
    VALUE_BYTES_MIN = 3,
    VALUE_NUMBER_DIGITS_MIN = 5,
    VALUE_WORD_BYTES_MIN = 6,
};

typedef struct {
    size_t digits;
    size_t letters; /* With every byte that is not ASCII. */
    size_t dots;
    bool has_space;
    bool is_ascii;
} Shape;

static Shape shape_of(Bytes text)
{
    Shape shape = {.is_ascii = true};
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.data[i];
        shape.digits += g_ascii_isdigit(byte);
        shape.letters += byte >= 0x80 || g_ascii_isalpha(byte);
        shape.dots += byte == '.';
        shape.has_space |= byte == ' ';
        shape.is_ascii &= byte < 0x80;
    }
    return shape;
}

bool text_is_prose(Bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_islower(text.data[i]) && text.data[i] != ' ')
            return false;
    return true;
}

bool text_is_email_address(Bytes text)
{
    const uint8_t *sign = text.len > 0 ? memchr(text.data, '@', text.len) : NULL;
    return sign && memchr(sign, '.', (size_t)(text.data + text.len - sign)) &&
           !memchr(text.data, ' ', text.len);
}

bool text_is_name(Bytes text)
{
    size_t words = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (i > 0 && text.data[i - 1] != ' ')
            continue;
        gunichar first =
            g_utf8_get_char_validated((const char *)text.data + i, (gssize)MIN(text.len - i, 4));
        if (!g_unichar_validate(first) || !g_unichar_isupper(first) || ++words > NAME_WORDS_MAX)
            return false;
    }
    return words > 1;
}

/* The cents of an amount do not make it long. Three dots are those of an IP address. */
static bool is_long_number(Bytes text, Shape shape, size_t digits_min)
{
    if (shape.dots == 1)
        shape = shape_of(
            bytes_of(text.data, (size_t)((uint8_t *)memchr(text.data, '.', text.len) - text.data)));
    return shape.digits >= digits_min || shape.dots == 3;
}

bool part_identifies(Bytes part)
{
    if (text_is_email_address(part))
        return true;
    if (part.len < PART_BYTES_MIN)
        return false;
    Shape shape = shape_of(part);
    if (shape.letters > 0)
        return !shape.has_space && shape.digits >= PART_ID_DIGITS_MIN;
    bool is_date = part.len == strlen("2026-11-01") && part.data[4] == '-' && part.data[7] == '-';
    return !is_date && is_long_number(part, shape, PART_NUMBER_DIGITS_MIN);
}

static bool is_answer(Bytes value)
{
    return bytes_is(value, "True") || bytes_is(value, "False") || bytes_is(value, "None") ||
           bytes_is(value, "Yes");
}

bool value_identifies(Bytes value)
{
    if (value.len < VALUE_BYTES_MIN)
        return false;
    Shape shape = shape_of(value);
    if (shape.letters == 0)
        return is_long_number(value, shape, VALUE_NUMBER_DIGITS_MIN);
    bool is_spelt_as_name = g_ascii_isupper(value.data[0]) && g_ascii_islower(value.data[1]);
    return shape.digits > 0 || !shape.is_ascii || value.len >= VALUE_WORD_BYTES_MIN ||
           (is_spelt_as_name && !is_answer(value));
}
