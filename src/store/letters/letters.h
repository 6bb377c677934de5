/* store/letters/letters.h: reading stored letters by id. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"
#include "store/store.h"

/* Loads whole letters, without timelines, in the order of `ids`; one that is not in the store is
 * NULL. Stops once they take `byte_limit` of memory: `*loaded` says how many of `ids` were done, at
 * least one. A letter that cannot be decoded has no message, and says why in `source.defect`. */
MUST_USE bool letters_load(Db *db, const Id *ids, size_t count, size_t byte_limit, Arena *arena,
                           Letter **letters, size_t *loaded, Error *err);
/* The same without their stack traces, which is quicker. */
MUST_USE bool letters_load_messages(Db *db, const Id *ids, size_t count, size_t byte_limit,
                                    Arena *arena, Letter **letters, size_t *loaded, Error *err);
/* All of them, with only the fields that a Search gives of letters that are not whole. */
MUST_USE bool letters_load_narrow(Db *db, IdList ids, Arena *arena, Letter **letters, Error *err);
/* Completes the timelines of letters that were loaded or found. */
MUST_USE bool letters_load_timelines(Db *db, Letter **letters, size_t count, Arena *arena,
                                     Error *err);
/* With its timeline. Fails with ERROR_NOT_FOUND for an unknown id. */
MUST_USE bool letter_get(Db *db, Id id, Arena *arena, Letter **out, Error *err);
