/* store/schemas/kept.h: the schemas that were fetched from registries, by the origin of the letters
 * that need them. So they outlive a registry's move, and its entry in the config. */
#pragma once
#include "letter/letter.h"
#include "store/blocks/directory.h"
#include "store/store.h"

typedef struct {
    int64_t origin;
    int64_t id;
    int64_t registry; /* A hash of its address; 0 when the config names none. */
} SchemaKey;

/* One meaning of an id. The earliest also holds for the letters before it. */
typedef struct {
    int64_t since_us;
    Id digest;
    const BodySchema *source;
} KeptSchema;

typedef struct {
    KeptSchema *items; /* The latest first. */
    size_t count;
} KeptSchemas;

/* Generated queues share that of their group. */
int64_t schema_origin_of(const Letter *letter);
Id schema_digest(const BodySchema *source);

/* `others` are the config's other registries, in which the id means something else. An origin that
 * has no such id takes it from another origin of the same registry. */
MUST_USE bool kept_schemas_load(Db *db, SchemaKey key, Numbers others, Arena *arena,
                                KeptSchemas *out, Error *err);
/* Commits. When it `replaces` a schema, keys may have been read with the wrong one, so keys in
 * bodies are indexed anew. */
MUST_USE bool kept_schema_add(Db *db, SchemaKey key, const KeptSchema *schema, bool replaces,
                              Error *err);

typedef struct {
    SchemaKey key;
    bool is_recent;
} ListedSchema;
/* The `recent` latest keys, and at least one of every origin. */
MUST_USE bool kept_schemas_list(Db *db, size_t recent, Arena *arena, ListedSchema **out,
                                size_t *count, Error *err);
