/* json/splice.h: edits to valid JSON that each replace one range of its bytes. */
#pragma once
#include "json/pointer.h"

/* A copy to edit. Each edit makes the values found before it stale. */
typedef struct {
    GString *text;
    size_t before; /* The bytes before and after the root value, such as a BOM or a line end. */
    size_t after;
} JsonDraft;

typedef enum {
    SPLICE_OK,
    SPLICE_MISSING,
    SPLICE_AMBIGUOUS, /* A name on the path is repeated, and parsers differ on which counts. */
} SpliceOutcome;

SpliceOutcome json_splice_find(const JsonDraft *draft, JsonPointer path, JsonValue *found);
/* These three are the operations of RFC 6902. `value` must not point into the draft, and the root
 * cannot be removed. A new member is spaced as its neighbour is. */
SpliceOutcome json_splice_add(JsonDraft *draft, JsonPointer path, JsonValue value);
SpliceOutcome json_splice_replace(JsonDraft *draft, JsonPointer path, JsonValue value);
SpliceOutcome json_splice_remove(JsonDraft *draft, JsonPointer path);
