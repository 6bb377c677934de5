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

static inline Truth truth_of(bool holds)
{
    return holds ? TRUTH_YES : TRUTH_NO;
}

static inline Truth truth_not(Truth truth)
{
    return truth == TRUTH_UNKNOWN ? truth : truth_of(truth == TRUTH_NO);
}

static inline Truth truth_or(Truth a, Truth b)
{
    return a == TRUTH_YES || b == TRUTH_NO ? a : b;
}

static inline Truth truth_and(Truth a, Truth b)
{
    return a == TRUTH_NO || b == TRUTH_YES ? a : b;
}

enum {
    COMPRESSIONS_MAX = 3
};

typedef struct {
    const char *problem; /* Why it is undecoded, or NULL. It never quotes the body. */
    bool awaits_schema;  /* The problem may pass. */
    bool lacks_schema;   /* That, or its registry says that it has no such schema. */
    bool is_plain_json;  /* Perhaps compressed, but so that no decoder has a say. */

    /* Outermost first. */
    const Compression *compressions[COMPRESSIONS_MAX];
    size_t compression_count;
    Bytes content;       /* Without them, and text in UTF-8. Empty when they could not be undone. */
    const char *charset; /* What text was converted from, or NULL. */
    const BodyFormat *format; /* NULL for JSON, and for text without fields. */
    BodyInput input;          /* The end of `content`, after any framing. */
    uint32_t schema_id;       /* From the framing. */
    Schema *registry_schema;  /* NULL unless the schema came from a registry. */
    JsonValue fields;         /* Empty when it has none. */
} DecodedBody;

/* Begin with the first members, and end with body_view_clear. It decodes nothing until it is asked,
 * and then only once. It belongs to one thread, which should not keep it for long: threads take
 * turns with large bodies. */
typedef struct {
    const Decoders *decoders; /* May be NULL. */
    const Letter *letter;
    /* For a schema that is not in memory. Never set on the way of a letter into the store. */
    bool may_wait;
    /* The letter's envelope and headers were not loaded. That is enough for JSON, compressed or
     * not. For any other body the view sets `needs_more`, and its answers mean nothing. */
    bool has_only_body;

    bool needs_more;
    bool is_decoded;
    bool has_turn;
    size_t finds;
    DecodedBody decoded;
    Arena *arena;
    GBytes *content;
    GString *fields;
} BodyView;

void body_view_clear(BodyView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BodyView, body_view_clear)

/* Whether its body may name a schema, and its decoder has a registry to ask. */
bool body_view_has_registry(const BodyView *view);

/* What these give points into the view or the letter. */
const DecodedBody *body_view_decode(BodyView *view);
Truth body_view_find(BodyView *view, JsonPointer pointer, JsonValue *found);
/* For reading it word by word: its text, or else its fields, or else its bytes. */
Bytes body_view_text(BodyView *view);

/* Waits until no other thread has a large body, for work that takes much memory. */
void body_view_take_turn(BodyView *view);
