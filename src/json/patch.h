/* json/patch.h: RFC 6902 JSON Patch that leaves every untouched byte as it was. */
#pragma once
#include "json/pointer.h"

enum {
    PATCH_BYTES_MAX = 1024 * 1024,
    PATCH_OPERATIONS_MAX = 1000,
    /* How much larger than the original a patched body may become. */
    PATCH_GROWTH_BYTES_MAX = 16 * 1024 * 1024
};

typedef enum {
    PATCH_ADD,
    PATCH_REMOVE,
    PATCH_REPLACE,
    PATCH_MOVE,
    PATCH_COPY,
    PATCH_TEST
} PatchVerb;

typedef struct {
    PatchVerb verb;
    JsonPointer path;
    JsonPointer from;
    JsonValue value;
    const char *label; /* Such as `operation 2 (move "/a" to "/b")`. */
} PatchOperation;

/* Read-only once parsed, so threads may share it. */
typedef struct JsonPatch {
    PatchOperation *operations;
    size_t count;
} JsonPatch;

/* A move to where the value is already. */
bool patch_moves_nothing(const PatchOperation *operation);

typedef enum {
    PATCH_CHANGED,
    PATCH_UNCHANGED,      /* It applied, and gave the same bytes. */
    PATCH_TEST_FAILED,    /* A `test` found another value, or none. */
    PATCH_NOT_APPLICABLE, /* A path is missing or ambiguous, or the result is past a limit. */
    PATCH_NOT_JSON,
} PatchOutcome;

typedef struct {
    PatchOutcome outcome;
    Bytes body;         /* The original, unless PATCH_CHANGED. */
    const char *reason; /* For the last three outcomes, else "". It never quotes the body. */
} PatchResult;

/* Keeps no pointer into `text`, which may have a BOM. Errors name the line. */
MUST_USE bool json_patch_parse(Arena *arena, Bytes text, JsonPatch **out, Error *err);
/* Applies all operations or none. */
PatchResult json_patch_apply(Arena *arena, const JsonPatch *patch, Bytes body);
