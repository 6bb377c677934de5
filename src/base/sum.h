/* base/sum.h: adding decimal numbers exactly, with no floating point. */
#pragma once
#include "base/bytes.h"

#include <stdint.h>

enum {
    /* A number that is added has at most this many digits on each side of its point. */
    SUM_DIGITS_MAX = 100,
    SUM_LIMBS = 26
};

/* {0} is zero. It holds no pointer, and has room for any count of numbers that fits 64 bits. */
typedef struct {
    uint32_t limbs[SUM_LIMBS]; /* Nine digits each, lowest first, in ten's complement. */
    uint32_t scale;            /* The most decimals that any of its numbers was written with. */
} ExactSum;

typedef enum {
    SUM_PARSED,
    SUM_NOT_A_NUMBER, /* To number_parse. */
    SUM_OUT_OF_RANGE  /* Past SUM_DIGITS_MAX. */
} SumParse;

/* The sum of one number. `out` is untouched unless it is parsed. */
SumParse sum_parse(Bytes text, ExactSum *out);
void sum_add(ExactSum *sum, const ExactSum *more);
/* Makes a negative one positive. */
void sum_drop_sign(ExactSum *sum);
/* Below, at or above zero, as strcmp. */
int sum_compare(const ExactSum *a, const ExactSum *b);
/* With no exponent, and with its scale: 19.90 and 0.1 give "20.00". */
char *sum_format(Arena *arena, const ExactSum *sum);
/* Reads back what sum_format wrote, which may be past SUM_DIGITS_MAX. */
bool sum_restore(const char *text, ExactSum *out);
