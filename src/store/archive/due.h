/* store/archive/due.h: finding the letters that are due for the archive, and deleting them. */
#pragma once
#include "store/archive/runs.h"

/* One revision of one letter. */
typedef struct {
    Id id;
    uint32_t revision;
    size_t size;
    int64_t cause; /* A regroup changes it, and not the revision. */
} DueLetter;

typedef struct {
    DueLetter *items;
    size_t count;
} DueLetters;

MUST_USE bool due_count(Db *db, const RunOrder *order, int month, uint64_t *count, Error *err);
/* The month's first `limit` due letters past `after`, in order of id. */
MUST_USE bool due_list(Db *db, const RunOrder *order, int month, Id after, size_t limit,
                       Arena *arena, DueLetters *out, Error *err);
/* Those of `ids` that the store has, due or not, in order of id and without their sizes. */
MUST_USE bool stored_revisions(Db *db, const Id *ids, size_t count, Arena *arena, DueLetters *out,
                               Error *err);

/* Deletes those of the letters that are still at that revision and in that cause, with the run's
 * audit entry, and appends the IdList of the others to `changed`. Call it only once their copies
 * are verified. */
MUST_USE bool due_delete(Db *db, const RunOrder *order, DueLetters letters, GArray *changed,
                         Error *err);
/* Counts due letters that the run leaves in the store. */
MUST_USE bool due_leave(Db *db, const RunOrder *order, size_t count, Error *err);
