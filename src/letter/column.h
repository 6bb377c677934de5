/* letter/column.h: a column of an exported table: a field, or something that every letter has. */
#pragma once
#include "letter/field.h"

enum {
    COLUMNS_MAX = 100
};

typedef struct {
    size_t kind;
    Field field;
} LetterColumn;

/* Of the columns that are no fields. It ignores case, and takes - for _. */
bool letter_column_is_name(Bytes text);
MUST_USE bool letter_column_parse(Arena *arena, const char *text, const BusinessKeys *keys,
                                  LetterColumn *out, Error *err);
/* As field_find, for a whole letter. */
Truth letter_column_find(Arena *arena, const LetterColumn *column, BodyView *view, Bytes *value);
