/* letter/field.h: a value picked out of a letter, such as the order id in its body. Queries, keys,
 * --by and --once-per all parse and read their fields here. */
#pragma once
#include "letter/body/view.h"

typedef enum {
    FIELD_HEADER,
    FIELD_LABEL,
    FIELD_BODY
} FieldKind;

typedef struct BusinessKey BusinessKey;

/* "header.NAME", "label.NAME" or "body./json/pointer". "key.NAME" is the field of that key. */
typedef struct {
    const char *text;
    FieldKind kind;
    const char *name; /* Or the pointer. */
    Bytes header;     /* The name, up to the pointer of header.NAME./pointer. */
    JsonPointer pointer;
    const BusinessKey *key; /* When it was written as key.NAME. */
    const Decoders *decoders;
} Field;

struct BusinessKey {
    const char *name;
    Field field;
};

typedef struct {
    BusinessKey *items;
    size_t count;
    const Decoders *decoders; /* The same config's, which every field in a body needs. */
} BusinessKeys;

/* The name may be in quotes. `keys` may be NULL. */
MUST_USE bool field_parse(Arena *arena, const char *text, const BusinessKeys *keys, Field *out,
                          Error *err);
/* For a query, which has taken the quotes off already. */
MUST_USE bool field_parse_unquoted(Arena *arena, const char *text, const BusinessKeys *keys,
                                   Field *out, Error *err);
/* For a key's own definition, which may not name another key. */
MUST_USE bool field_parse_definition(Arena *arena, const char *text, const BusinessKeys *keys,
                                     Field *out, Error *err);
/* For a flag that takes `words`, which end with NULL, as well as fields, and got none of them. */
MUST_USE bool field_parse_besides(Arena *arena, const char *text, const char *const *words,
                                  const BusinessKeys *keys, Field *out, Error *err);
/* As a query must spell it: with its name in quotes where it needs them. */
const char *field_spelling(Arena *arena, const Field *field);

/* Each kind with its dot, such as "header.", and then NULL. */
extern const char *const field_prefixes[];
/* The size of the one that `text` starts with, in any case, or 0. */
size_t field_prefix_size(const char *text);

/* No when the view's letter has no such value, or a null one. `key.NAME:V` matches exactly when
 * this gives V. Of repeated headers or JSON names it takes the last; a JSON string is unescaped,
 * and any other JSON value is as the body spells it. `value` may point into the letter. */
Truth field_find(Arena *arena, const Field *field, BodyView *view, Bytes *value);
/* The same, for telling values apart: a JSON number or a numeric header has the one spelling of its
 * value, so 1 and 1.0 are alike. Text stays as it is, so the versions "2.1" and "2.10" are not. */
Truth field_find_canonical(Arena *arena, const Field *field, BodyView *view, Bytes *value);
/* Whether field_find says yes, without waiting for a schema. */
bool field_read(Arena *arena, const Field *field, const Letter *letter, Bytes *value);
/* The last header that a header field names, or the value inside it; or NULL. */
const Header *field_find_header(Arena *arena, const Field *field, const Message *message);
/* What a query compares: every header of that name, and each item of one that is an array. */
const Header **field_find_headers(Arena *arena, const Field *field, const Message *message,
                                  size_t *count);
/* NULL when no key has that name. */
const BusinessKey *business_key_find(const BusinessKeys *keys, const char *name);
