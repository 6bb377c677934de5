/* letter/body/view.h: the one place that turns a letter's body into fields. Whatever its format,
 * they are given as JSON. docs/reference/bodies.md has the rules. */
#pragma once
#include "letter/body/decoders.h"

/* An answer about a letter, which dlo has only if it could read what was asked about. */
typedef enum {
    TRUTH_NO,
    TRUTH_YES,
    TRUTH_UNKNOWN,
} Truth;

enum {
    COMPRESSIONS_MAX = 3
};

typedef struct {
    const char *problem; /* Why it is undecoded, or NULL. It never quotes the body. */
    bool awaits_schema;  /* The problem may pass. */

    /* Outermost first. */
    const Compression *compressions[COMPRESSIONS_MAX];
    size_t compression_count;
    Bytes content;       /* Without them, and text in UTF-8. Empty when they could not be undone. */
    const char *charset; /* What text was converted from, or NULL. */
    const BodyFormat *format; /* NULL for JSON, and for text without fields. */
    BodyInput input;          /* The end of `content`, after any framing. */
    uint32_t schema_id;
    Schema *registry_schema; /* NULL unless the schema came from a registry. */
    JsonValue fields;        /* Empty when it has none. */
} DecodedBody;

/* Begin with the first two members, and end with body_view_clear. It decodes nothing until it is
 * asked, and then only once. It belongs to one thread, which should not keep it for long: threads
 * take turns with large bodies. */
typedef struct {
    const Decoders *decoders; /* May be NULL. */
    const Letter *letter;
    /* For a schema that is not in memory. Never set on the way of a letter into the store. */
    bool may_wait;

    bool is_decoded;
    bool has_turn;
    DecodedBody decoded;
    Arena *arena;
    GBytes *content;
    GString *fields;
} BodyView;

void body_view_clear(BodyView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BodyView, body_view_clear)

/* What these give points into the view or the letter. */
const DecodedBody *body_view_decode(BodyView *view);
Truth body_view_find(BodyView *view, JsonPointer pointer, JsonValue *found);

/* A JSON object or array is read as it is, whatever else its letter says. So for one, the view
 * needs only the body; for any other, the letter's envelope and headers too. */
bool body_looks_like_json(Bytes body);
