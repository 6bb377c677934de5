/* json/pointer.h: RFC 6901 pointers, such as /items/0/price. */
#pragma once
#include "json/value.h"

/* The unescaped steps; none for the whole document. */
typedef struct {
    Bytes *steps;
    size_t count;
} JsonPointer;

MUST_USE bool json_pointer_parse(Arena *arena, Bytes text, JsonPointer *out, Error *err);
/* False when there is no such value. Of repeated names it takes the last, as most parsers do. */
bool json_pointer_find(JsonPointer pointer, JsonValue root, JsonValue *found);
/* json_scan and then json_pointer_find, in one pass over the text. False when that is not JSON;
 * `found` is empty when there is no such value. */
bool json_pointer_scan(JsonPointer pointer, Bytes text, JsonValue *found);

/* How many members of `container` one step names; `found` is the last of them. */
size_t json_step_find(JsonValue container, Bytes step, JsonMember *found);
/* False unless the step is an array index: digits with no leading zero. */
bool json_step_index(Bytes step, size_t *index);
