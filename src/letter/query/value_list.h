/* letter/query/value_list.h: FIELD:"a","b",... for a list that is too long for a query. */
#pragma once
#include "letter/field.h"

/* It remembers which of its values have matched, so it belongs to one thread. */
typedef struct ValueList ValueList;

/* It borrows the values. */
ValueList *value_list_new(Arena *arena, const char *const *values, size_t count);
/* What a query would say of the view's letter, in a time that hardly grows with the list. */
Truth value_list_match(ValueList *list, const Field *field, BodyView *view);
bool value_list_has_matched(const ValueList *list, size_t place);
