/* letter/amount.c: reading an amount, and finding the letters that have none. */
#include "letter/amount.h"

AmountKind amount_find(Arena *scratch, const Field *field, BodyView *view, ExactSum *amount)
{
    if (letter_is_damaged(view->letter))
        return AMOUNT_UNDECODED;
    Bytes text;
    Truth present = field_find(scratch, field, view, &text);
    if (present != TRUTH_YES)
        return present == TRUTH_NO ? AMOUNT_MISSING : AMOUNT_UNDECODED;
    SumParse parsed = sum_parse(text, amount);
    if (parsed == SUM_PARSED)
        return AMOUNT_NUMBER;
    return parsed == SUM_NOT_A_NUMBER ? AMOUNT_NOT_A_NUMBER : AMOUNT_OUT_OF_RANGE;
}

/* The pattern ~* matches any value. has: would match a null too. */
const char *amount_terms(Arena *arena, const Field *field, AmountKind kind)
{
    const char *name = field_spelling(arena, field);
    switch (kind) {
    case AMOUNT_MISSING:
        return arena_printf(arena, "-%s:~*", name);
    case AMOUNT_NOT_A_NUMBER:
        return arena_printf(arena, "%s:~* -%s:<0,>=0", name, name);
    case AMOUNT_UNDECODED:
        return "is:undecoded";
    default:
        return NULL;
    }
}
