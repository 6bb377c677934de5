/* base/sum.c: a sum as a fixed row of digits, with its point always in the same place. */
#include "base/sum.h"

#include "base/number.h"

#include <string.h>

enum {
    LIMB_DIGITS = 9,
    LIMB_BASE = 1000000000,
    ALL_DIGITS = SUM_LIMBS * LIMB_DIGITS,
    FRACTION_DIGITS = 12 * LIMB_DIGITS,
    /* The highest digit tells the sign. */
    WHOLE_DIGITS = ALL_DIGITS - FRACTION_DIGITS - 1
};

G_STATIC_ASSERT((int)FRACTION_DIGITS >= (int)SUM_DIGITS_MAX && WHOLE_DIGITS >= SUM_DIGITS_MAX + 20);

static const uint32_t powers[LIMB_DIGITS] = {1,      10,      100,      1000,     10000,
                                             100000, 1000000, 10000000, 100000000};

static bool is_negative(const ExactSum *sum)
{
    return sum->limbs[SUM_LIMBS - 1] >= LIMB_BASE / 2;
}

static void negate(ExactSum *sum)
{
    for (size_t i = 0; i < SUM_LIMBS; i++)
        sum->limbs[i] = LIMB_BASE - 1 - sum->limbs[i];
    sum_add(sum, &(ExactSum){.limbs = {1}});
}

/* The decimals that a valid number is written with, zeros at the end included: 2 for 19.90, and
 * also for 1990e-2. */
static uint32_t written_scale(Bytes text)
{
    int64_t scale = 0;
    size_t at = 0;
    for (bool is_past_point = false; at < text.len && g_ascii_tolower((char)text.data[at]) != 'e';
         at++) {
        scale += is_past_point;
        is_past_point |= text.data[at] == '.';
    }
    bool is_down = at + 1 < text.len && text.data[at + 1] == '-';
    int64_t exponent = 0;
    for (; at < text.len && exponent < INT64_MAX / 100; at++)
        if (g_ascii_isdigit(text.data[at]))
            exponent = exponent * 10 + (text.data[at] - '0');
    scale += is_down ? exponent : -exponent;
    return (uint32_t)CLAMP(scale, 0, SUM_DIGITS_MAX);
}

static SumParse parse(Bytes text, int64_t whole_digits_max, ExactSum *out)
{
    ExactNumber number;
    if (!number_parse(text, &number))
        return SUM_NOT_A_NUMBER;
    if (number.digits.len > 0 && number.exponent > whole_digits_max)
        return SUM_OUT_OF_RANGE;
    ExactSum sum = {.scale = written_scale(text)};
    int64_t power = number.exponent;
    for (size_t i = 0; i < number.digits.len; i++) {
        if (number.digits.data[i] == '.')
            continue;
        if (--power < -SUM_DIGITS_MAX)
            return SUM_OUT_OF_RANGE;
        int64_t place = power + FRACTION_DIGITS;
        sum.limbs[place / LIMB_DIGITS] +=
            (uint32_t)(number.digits.data[i] - '0') * powers[place % LIMB_DIGITS];
    }
    if (number.negative)
        negate(&sum);
    *out = sum;
    return SUM_PARSED;
}

SumParse sum_parse(Bytes text, ExactSum *out)
{
    return parse(text, SUM_DIGITS_MAX, out);
}

bool sum_restore(const char *text, ExactSum *out)
{
    return parse(bytes_of_string(text), WHOLE_DIGITS, out) == SUM_PARSED;
}

void sum_add(ExactSum *sum, const ExactSum *more)
{
    uint32_t carry = 0;
    for (size_t i = 0; i < SUM_LIMBS; i++) {
        uint32_t limb = sum->limbs[i] + more->limbs[i] + carry;
        carry = limb >= LIMB_BASE;
        sum->limbs[i] = limb - carry * LIMB_BASE;
    }
    sum->scale = MAX(sum->scale, more->scale);
}

void sum_drop_sign(ExactSum *sum)
{
    if (is_negative(sum))
        negate(sum);
}

int sum_compare(const ExactSum *a, const ExactSum *b)
{
    if (is_negative(a) != is_negative(b))
        return is_negative(a) ? -1 : 1;
    for (size_t i = SUM_LIMBS; i-- > 0;)
        if (a->limbs[i] != b->limbs[i])
            return a->limbs[i] < b->limbs[i] ? -1 : 1;
    return 0;
}

char *sum_format(Arena *arena, const ExactSum *sum)
{
    ExactSum size = *sum;
    sum_drop_sign(&size);
    char digits[ALL_DIGITS];
    memset(digits, '0', sizeof digits);
    for (size_t i = 0; i < SUM_LIMBS; i++)
        for (size_t at = ALL_DIGITS - i * LIMB_DIGITS; size.limbs[i] > 0; size.limbs[i] /= 10)
            digits[--at] = (char)('0' + size.limbs[i] % 10);
    const char *point = digits + ALL_DIGITS - FRACTION_DIGITS;
    const char *first = digits;
    while (first < point - 1 && *first == '0')
        first++;
    return arena_printf(arena, "%s%.*s%s%.*s", is_negative(sum) ? "-" : "", (int)(point - first),
                        first, sum->scale > 0 ? "." : "", (int)sum->scale, point);
}
