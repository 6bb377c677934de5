/* store/causes/tally.h: a transaction's changes to the counters, written last and in order. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"
#include "store/store.h"

typedef struct Tally Tally;

Tally *tally_new(Arena *arena);
/* Counts `letter` into (+1) or out of (-1) a cause's state. */
void tally_add(Tally *tally, Id letter, int64_t cause, State state, int delta);
/* Counts a failure into or out of a cause's trend, and its first and last time. */
void tally_add_failure(Tally *tally, int64_t cause, int64_t failed_at_us, int delta);
MUST_USE bool tally_flush(Db *db, Tally *tally, Error *err);
