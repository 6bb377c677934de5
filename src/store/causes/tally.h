/* store/causes/tally.h: a transaction's changes to the counts, which it appends as one row. */
#pragma once
#include "base/id.h"
#include "base/lists.h"
#include "letter/field.h"
#include "store/store.h"

typedef struct Tally Tally;

Tally *tally_new(Arena *arena);
/* Counts `letter` into (+1) or out of (-1) a cause's state. */
void tally_add(Tally *tally, Id letter, int64_t cause, State state, int delta);
/* Counts a failure into or out of a cause's trend, and its first and last time. */
void tally_add_failure(Tally *tally, int64_t cause, int64_t failed_at_us, int delta);
/* Counts the parts that had a business key, and those that did not. */
void tally_add_key(Tally *tally, const char *name, const char *selector, int64_t found,
                   int64_t missing);
/* The cause of each letter that was counted into or out of a state. */
Numbers tally_causes(const Tally *tally);
MUST_USE bool tally_flush(Db *db, Tally *tally, Error *err);

/* Adds the rows that transactions have appended to the sums, which changes no count. Call it inside
 * a transaction. `*letters` is how many letters they moved. */
MUST_USE bool tallies_fold(Db *db, int64_t *letters, Error *err);
/* The same as a chore of its own, which also makes the room of what it deletes free again. */
MUST_USE bool tallies_fold_pending(Db *db, Error *err);
