/* letter/body/tree.h: a body's values with the bytes that each came from, so that a patch can
 * change some and leave the others exactly as they were. */
#pragma once
#include "json/patch.h"

/* What a format notes about a value that it has read. The members are the format's to use. */
typedef struct {
    Bytes bytes;
    Bytes name;       /* The bytes of its name, or whatever else comes before it. */
    const void *type; /* Such as its place in the schema. */
} BodySource;

typedef struct BodyNode BodyNode;
struct BodyNode {
    JsonValue json; /* A scalar as it is shown; "{" for an object and "[" for an array. */
    Bytes name;     /* Within an object. */
    BodyNode **members;
    size_t count;

    BodySource source; /* Empty in a new value. */
    bool is_new;       /* It is from the patch's own text. */
    bool is_moved;     /* It was read at another place, and then moved or copied here. */
    bool is_changed;   /* Something was added, replaced or removed inside it, at any depth. */
    /* What stood at this place in the body as it was read, when another value stands here now. */
    const BodyNode *replaced;
};

static inline bool body_node_is_object(const BodyNode *node)
{
    return node->json.data[0] == '{';
}

static inline bool body_node_is_array(const BodyNode *node)
{
    return node->json.data[0] == '[';
}

/* The last member of that name, or NULL. */
BodyNode *body_node_member(const BodyNode *object, Bytes name);
/* A tree of new values, which point into `json`. It is cut short if `*values_left` reaches 0. */
BodyNode *body_tree_of_json(Arena *arena, JsonValue json, size_t *values_left);
/* Adds a step to the JSON pointer by which an error names a place. */
void body_place_append(GString *place, Bytes name);
/* The patch must apply to the tree's JSON. Gives the root, which it may have replaced, or NULL
 * when the patch makes more than `values_max` values. */
BodyNode *body_tree_patch(Arena *arena, BodyNode *root, const JsonPatch *patch, size_t values_max);
