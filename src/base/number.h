/* base/number.h: decimal numbers of any length, read and compared without floating point. */
#pragma once
#include "base/bytes.h"

#include <stdint.h>

/* The number is 0.DIGITS times ten to the power of `exponent`. It points into its text. */
typedef struct {
    bool negative;
    Bytes digits; /* No zero at either end, so empty for zero; the point may be among them. */
    int64_t exponent;
    /* Its written exponent has more than 17 digits. It compares rightly with any number whose
     * exponent has not, but two such numbers cannot be told apart. */
    bool extreme;
} ExactNumber;

/* Takes JSON's numbers, and also +5, 007, .5 and 5., with no space around them. */
bool number_parse(Bytes text, ExactNumber *out);
/* Below, at or above zero, as strcmp. */
int number_compare(const ExactNumber *a, const ExactNumber *b);
/* The one spelling of its value, which JSON takes: 1.0 and 10e-1 are both 1. Not for an extreme
 * number. */
char *number_format(Arena *arena, const ExactNumber *number);
