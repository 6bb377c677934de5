/* store/watch/loop_memory.h: the records of letter/retries/loop.h, between one turn of a rule and
 * the next. */
#pragma once
#include "letter/retries/loop.h"
#include "store/store.h"

/* Adds the stored records of those keys that `memory` does not have yet. */
MUST_USE bool loop_memory_load(Db *db, LoopMemory *memory, const int64_t *keys, size_t count,
                               Error *err);
/* Writes the records that changed. Call it once in a transaction: it locks them in one order. */
MUST_USE bool loop_memory_save(Db *db, const LoopMemory *memory, int64_t keep_us, Error *err);
