/* base/number.c: a number as its sign, its significant digits and the place of its point. */
#include "base/number.h"

#include <inttypes.h>

#define EXPONENT_EXTREME INT64_C(100000000000000000)

enum {
    /* With more zeros than this beside its digits, a number is written with an exponent. */
    PADDING_MAX = 40
};

static bool take(Bytes text, size_t *at, char wanted)
{
    bool found = *at < text.len && text.data[*at] == wanted;
    *at += found;
    return found;
}

/* True for a minus. */
static bool take_sign(Bytes text, size_t *at)
{
    return !take(text, at, '+') && take(text, at, '-');
}

static Bytes take_digits(Bytes text, size_t *at)
{
    size_t start = *at;
    while (*at < text.len && g_ascii_isdigit(text.data[*at]))
        ++*at;
    return bytes_slice(text, start, *at);
}

static bool take_exponent(Bytes text, size_t *at, ExactNumber *number)
{
    if (!take(text, at, 'e') && !take(text, at, 'E'))
        return true;
    bool negative = take_sign(text, at);
    Bytes digits = take_digits(text, at);
    int64_t size = 0;
    for (size_t i = 0; i < digits.len && size < EXPONENT_EXTREME; i++)
        size = size * 10 + (digits.data[i] - '0');
    number->extreme = size >= EXPONENT_EXTREME && number->digits.len > 0;
    /* Twice the limit is further out than the digits of any other number can reach. */
    size = size >= EXPONENT_EXTREME ? 2 * EXPONENT_EXTREME : size;
    number->exponent += negative ? -size : size;
    return digits.len > 0;
}

bool number_parse(Bytes text, ExactNumber *out)
{
    size_t at = 0;
    ExactNumber number = {.negative = take_sign(text, &at)};
    size_t first = at;
    size_t digit_count = take_digits(text, &at).len;
    size_t point = at;
    if (take(text, &at, '.'))
        digit_count += take_digits(text, &at).len;

    size_t last = at;
    /* The point sorts before the digits. */
    while (first < last && text.data[first] <= '0')
        first++;
    while (first < last && text.data[last - 1] <= '0')
        last--;
    number.digits = bytes_slice(text, first, last);
    number.exponent = (int64_t)point - (int64_t)first + (first > point);
    if (digit_count == 0 || !take_exponent(text, &at, &number) || at < text.len)
        return false;
    *out = number;
    return true;
}

static int sign_of(const ExactNumber *number)
{
    if (number->digits.len == 0)
        return 0;
    return number->negative ? -1 : 1;
}

static int compare_digits(Bytes a, Bytes b)
{
    size_t i = 0;
    size_t j = 0;
    for (; i < a.len && j < b.len; i++, j++) {
        i += a.data[i] == '.';
        j += b.data[j] == '.';
        if (a.data[i] != b.data[j])
            return a.data[i] - b.data[j];
    }
    return (i < a.len) - (j < b.len);
}

int number_compare(const ExactNumber *a, const ExactNumber *b)
{
    int sign = sign_of(a);
    if (sign != sign_of(b) || sign == 0)
        return sign - sign_of(b);
    if (a->exponent != b->exponent)
        return a->exponent > b->exponent ? sign : -sign;
    return sign * compare_digits(a->digits, b->digits);
}

char *number_format(Arena *arena, const ExactNumber *number)
{
    g_assert(!number->extreme);
    if (sign_of(number) == 0)
        return arena_strdup(arena, "0");
    g_autoptr(GString) text =
        g_string_new_len((const char *)number->digits.data, (gssize)number->digits.len);
    g_string_replace(text, ".", "", 1);
    int64_t point = number->exponent;
    bool scientific = point < -PADDING_MAX || point > (int64_t)text->len + PADDING_MAX;
    if (scientific)
        point = 1;
    for (; point < 1; point++)
        g_string_prepend_c(text, '0');
    while ((int64_t)text->len < point)
        g_string_append_c(text, '0');
    if (point < (int64_t)text->len)
        g_string_insert_c(text, point, '.');
    if (scientific)
        g_string_append_printf(text, "e%" PRId64, number->exponent - 1);
    return arena_printf(arena, "%s%s", number->negative ? "-" : "", text->str);
}
