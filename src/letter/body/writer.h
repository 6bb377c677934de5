/* letter/body/writer.h: what a format's reader writes its values to. It spells them as JSON, in one
 * way for all formats, and keeps the limits. For a patch it builds a tree as well. */
#pragma once
#include "letter/body/tree.h"

enum {
    /* Of a body without its compression, and of its fields as JSON. */
    BODY_BYTES_DECODED_MAX = 64 << 20,
    BODY_DEPTH_MAX = JSON_DEPTH_MAX,
    BODY_PATCHED_VALUES_MAX = 500000
};

typedef struct {
    GString *json;
    size_t bytes_max;
    Arena *arena; /* For the tree, and for what a reader needs meanwhile. */
    Error *err;
    size_t depth;
    bool needs_comma;

    bool builds_tree;
    size_t values;
    Bytes name;
    BodyNode **open; /* The containers that are not closed yet. */
    BodyNode *last;  /* The value that ended last; in the end, the root. */
} BodyWriter;

/* All of these give false past a limit, with ERROR_TOO_LARGE in `err`; the reader then stops. Each
 * value costs a byte or more of `bytes_max`, so that bounds a reader's work as well. */
MUST_USE bool body_open_object(BodyWriter *out);
MUST_USE bool body_open_array(BodyWriter *out);
MUST_USE bool body_close_object(BodyWriter *out);
MUST_USE bool body_close_array(BodyWriter *out);
/* Comes before each member of an object. */
MUST_USE bool body_put_name(BodyWriter *out, Bytes name);

/* A scalar that is valid JSON already, such as null. */
MUST_USE bool body_put_json(BodyWriter *out, JsonValue scalar);
MUST_USE bool body_put_bool(BodyWriter *out, bool value);
MUST_USE bool body_put_text(BodyWriter *out, Bytes text);
/* As a string in base64. */
MUST_USE bool body_put_binary(BodyWriter *out, Bytes data);
MUST_USE bool body_put_int(BodyWriter *out, int64_t value);
MUST_USE bool body_put_uint(BodyWriter *out, uint64_t value);
/* With the fewest digits that give the value back, or as "NaN", "Infinity" or "-Infinity". */
MUST_USE bool body_put_double(BodyWriter *out, double value);
MUST_USE bool body_put_float(BodyWriter *out, float value);

/* Says where the value that has just ended came from. It does nothing unless a tree is built. */
static inline void body_note_source(BodyWriter *out, BodySource source)
{
    if (out->builds_tree)
        out->last->source = source;
}
