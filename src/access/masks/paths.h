/* access/masks/paths.h: what a mask's pointer reaches. That is more than the same pointer reads in
 * a query: names match in any case, `*` is any member, and a list stands for each of its items. */
#pragma once
#include "letter/field.h"

/* The pointer without its first step. */
JsonPointer mask_rest(JsonPointer pointer);
bool mask_names_equal(Bytes a, Bytes b);
/* What is left of the pointer inside one member of a container; false when it does not lead there.
 * `name` is NULL for the item of a list at `place`. */
bool mask_enter(JsonPointer pointer, const Bytes *name, size_t place, JsonPointer *inside);
/* Whether the first step may be left out where there is no list, as for a lone element of XML. */
bool mask_may_skip(JsonPointer pointer);

typedef enum {
    MASK_MISSES_FIELD, /* The field may still hold the mask, and then has a masked part. */
    MASK_IS_FIELD,
    MASK_HOLDS_FIELD,
} MaskReach;

MaskReach mask_reach(const Field *mask, const Field *field);
