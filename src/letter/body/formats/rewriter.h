/* letter/body/formats/rewriter.h: what the formats without a schema share in writing a patched
 * tree. The only types that they know are those of the values that were there before. */
#pragma once
#include "base/wire.h"
#include "letter/body/format.h"
#include "letter/body/scalars.h"

#include <string.h>

typedef struct {
    const BodyInput *input;
    GString *out;
    Arena *arena;
    Error *err;     /* In words that follow the name of a place. */
    GString *place; /* A pointer to the value that is being written. */
} Rewriter;

typedef enum {
    NODE_NULL,
    NODE_BOOLEAN,
    NODE_NUMBER,
    NODE_STRING,
    NODE_ARRAY,
    NODE_OBJECT,
} NodeKind;

typedef bool WriteValue(Rewriter *writer, const BodyNode *node);
typedef bool WriteName(Rewriter *writer, const BodyNode *object, Bytes name);

/* Runs `write`, and begins its error with the place. */
MUST_USE bool rewrite_body(const BodyInput *input, const BodyNode *root, WriteValue *write,
                           GString *out, Error *err);
/* Copies what the patch did not touch, and has `write` do any other value. */
MUST_USE bool rewrite_value(Rewriter *writer, const BodyNode *node, WriteValue *write);
/* Each member, after its name in an object. `write_name` gets only the names that are new. */
MUST_USE bool rewrite_members(Rewriter *writer, const BodyNode *container, WriteName *write_name,
                              WriteValue *write);
/* Moves the place to a member. The caller truncates it afterwards, unless it fails. */
void rewriter_enter(Rewriter *writer, const BodyNode *container, size_t index);
bool rewriter_refuse(const Rewriter *writer, const char *words);

NodeKind node_kind(const BodyNode *node);
/* A number that is written without a point or an exponent. */
bool node_is_integer(const BodyNode *node);
/* Whether it is a number, or one of the strings that stand for NaN and the infinities. */
bool node_is_real(const BodyNode *node);
/* The bytes whose type a value should keep: its own, or those of the value of its kind that it
 * replaces. Empty when there are none. */
Bytes node_model(const BodyNode *node);
/* The bytes of the value that it replaces, of whatever kind, or none. */
Bytes node_replaced_bytes(const BodyNode *node);
/* The bytes of one of the names that an object had, or none. New names take its type. */
Bytes node_sample_name(const BodyNode *object);
/* Whether a name is a 64-bit integer, in the one spelling that a reader gives it. */
bool name_is_integer(Bytes name, int64_t *value);

static inline uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
