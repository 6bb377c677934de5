/* letter/field.h: values picked out of a letter, such as the order id in its body. */
#pragma once
#include "letter/letter.h"
#include "json/pointer.h"

typedef enum {
    SELECTOR_HEADER,
    SELECTOR_LABEL,
    SELECTOR_BODY
} SelectorKind;

/* "header.NAME", "label.NAME" or "body./json/pointer". */
typedef struct {
    const char *text;
    SelectorKind kind;
    const char *name; /* Or the pointer. */
    JsonPointer pointer;
} Selector;

typedef struct {
    const char *name;
    Selector selector;
} BusinessKey;

typedef struct {
    BusinessKey *items;
    size_t count;
} BusinessKeys;

MUST_USE bool selector_parse(Arena *arena, const char *text, Selector *out, Error *err);
/* False when the letter has no such value, or a null one. `key.NAME:V` matches exactly when this
 * gives V. Of repeated headers or JSON names it takes the last; a JSON string is unescaped, and any
 * other JSON value is as the body spells it. `value` may point into the letter. */
bool selector_read(Arena *arena, const Selector *selector, const Letter *letter, Bytes *value);
/* NULL when no key has that name. */
const BusinessKey *business_key_find(const BusinessKeys *keys, const char *name);
