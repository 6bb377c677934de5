/* store/archive/erasure.h: erasing letters. A tombstone commits with each deletion, and from then
 * on nothing shows the letter or brings it back. A run then clears its leftovers. */
#pragma once
#include "base/id.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "letter/erasure/words.h"
#include "store/store.h"

/* Sorted. */
typedef struct {
    Id *items;
    size_t count;
} IdSet;
bool id_set_has(IdSet set, Id id);
/* The index of the first that is not below `id`, or the count. */
size_t id_set_seek(IdSet set, Id id);

/* Both are on disk, so they must never change. The first is of the origin, message and failure,
 * and is what the tombstones of 0.1.0 hold. Today's hold the second, which also covers the labels
 * and the reporter's copy: those may be all that tells two customers apart. */
Id content_digest(const Letter *letter);
Id tombstone_digest(const Letter *letter);
/* Those of the ids and content digests that have a tombstone. */
MUST_USE bool erased_among(Db *db, const Id *keys, size_t count, Arena *arena, IdSet *out,
                           Error *err);

/* Of the names of the archive's lists of tombstones, keeps those that were never loaded. */
MUST_USE bool erased_lists_keep_unknown(Db *db, Arena *arena, const char **names, size_t *count,
                                        Error *err);
MUST_USE bool erased_list_load(Db *db, const char *name, const Id *keys, size_t count, Error *err);

typedef struct {
    uint64_t stored;
    uint64_t archived;
    uint64_t replaying; /* Left alone. */
} ErasedCounts;

typedef struct {
    Id audit_id;
    AuditEntry audit;    /* Without its count. */
    Fragments fragments; /* Of the recorded queries. */
    GArray *named;       /* The Words of the erasure's own query. */
    const Decoders *decoders;
} Erasure;

/* Erases whole letters, in order of id, whether or not the store has them, and keeps their words
 * for the run. Adds to `counts`. */
MUST_USE bool letters_erase(Db *db, const Erasure *erasure, Letter *const *letters, size_t count,
                            ErasedCounts *counts, Error *err);
MUST_USE bool letters_count_stored(Db *db, Letter *const *letters, size_t count, uint64_t *stored,
                                   Error *err);
