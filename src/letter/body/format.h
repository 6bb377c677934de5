/* letter/body/format.h: what a body's format must do. Each is one row of formats.c. */
#pragma once
#include "letter/body/writer.h"
#include "letter/letter.h"

/* A body without its compression, and without the registry's magic byte and schema id. */
typedef struct {
    Bytes bytes;
    bool is_framed;      /* It had them. */
    const void *schema;  /* What `compile` gave, or NULL. */
    const char *message; /* The type that the config or the content type names, or NULL. */
    const char *charset; /* What the content type or encoding names, or NULL. */
    /* The patch that it is read for, or NULL. Only for a format that has `find`. */
    const JsonPatch *patch;
} BodyInput;

typedef struct {
    const char *name; /* As the config and `dlo show` spell it. */
    /* Patterns in lower case, without parameters, in which `*` is any text. Ends with NULL. */
    const char *const *media_types;
    /* Text that is not well formed in it is still text, and so not undecoded. */
    bool is_text;
    /* Optional: whether a body with no declared format surely has this one. */
    bool (*has_magic)(Bytes bytes);
    /* Only for a format with schemas. The result lives in `arena`, and threads share it. */
    bool (*compile)(Arena *arena, const BodySchema *schema, const void **out, Error *err);
    /* Optional: refuses a `message` in the config that the schema lacks. It may be NULL. */
    bool (*check_message)(const void *schema, const char *message, Error *err);
    /* Writes one value, and refuses bytes that are left after it. */
    bool (*read)(const BodyInput *input, BodyWriter *out);
    /* Optional: json_pointer_find for a format that cannot tell one value from a list of one. Its
     * `read` then gives each value the shape that the patch's paths expect. */
    bool (*find)(JsonPointer pointer, JsonValue fields, JsonValue *found);
    /* Appends the body that `root` stands for: a tree that was read from `input`, and then patched.
     * The error names the place and never quotes a value. */
    bool (*write)(const BodyInput *input, const BodyNode *root, GString *out, Error *err);
} BodyFormat;

/* Ends with NULL. */
extern const BodyFormat *const body_formats[];
/* Each gives NULL when no format fits. */
const BodyFormat *body_format_named(const char *name);
const BodyFormat *body_format_of_type(const char *media_type);
const BodyFormat *body_format_of_magic(Bytes bytes);
