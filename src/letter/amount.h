/* letter/amount.h: a field read as an amount to add up. */
#pragma once
#include "base/sum.h"
#include "letter/field.h"

typedef enum {
    AMOUNT_NUMBER,       /* Text that spells a number is one, as in a query. */
    AMOUNT_MISSING,      /* Or null. */
    AMOUNT_NOT_A_NUMBER, /* Such as "12 EUR". */
    AMOUNT_OUT_OF_RANGE, /* Past SUM_DIGITS_MAX. */
    AMOUNT_UNDECODED,
    AMOUNT_KINDS
} AmountKind;

/* `amount` is set only for AMOUNT_NUMBER. */
AmountKind amount_find(Arena *scratch, const Field *field, BodyView *view, ExactSum *amount);
/* The terms to add to a query for the letters of that kind; NULL when no terms can tell. */
const char *amount_terms(Arena *arena, const Field *field, AmountKind kind);
