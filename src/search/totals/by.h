/* search/totals/by.h: what totals tell letters apart by, and the query for each value. */
#pragma once
#include "letter/field.h"

typedef enum {
    BY_BROKER,
    BY_QUEUE,
    BY_CONSUMER,
    BY_CAUSE,
    BY_STATE,
    BY_REASON,
    BY_HOUR,
    BY_DAY,
    BY_FIELD,
    BY_NOTHING
} ByKind;

typedef struct {
    ByKind kind;
    Field field;
} TotalsBy;

MUST_USE bool totals_by_parse(Arena *arena, const char *text, const BusinessKeys *keys,
                              TotalsBy *out, Error *err);
/* Whether it takes more than a letter's narrow fields. */
bool totals_by_needs_content(const TotalsBy *by);
/* As field_find_canonical. */
Truth totals_by_find(Arena *scratch, const TotalsBy *by, BodyView *view, Bytes *value);
/* The terms for the letters with that value, or for NULL with none. NULL when no terms can tell. */
const char *totals_by_terms(Arena *arena, const TotalsBy *by, const char *value);
