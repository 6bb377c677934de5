/* store/letters/reindex.h: giving stored letters the hashes of today's keys and schemas. Each step
 * is safe to repeat, and may wait a little for a schema. */
#pragma once
#include "base/id.h"
#include "letter/field.h"
#include "store/store.h"

/* Indexes some of the letters from before a key's index begins, and moves that beginning back. */
MUST_USE bool reindex_earlier_letters(Db *db, const BusinessKeys *keys, bool *more, Error *err);

/* The latest blocks before that one in which a letter awaits its schema. */
MUST_USE bool reindex_list_awaiting(Db *db, Id before, Arena *arena, IdList *blocks, Error *err);
/* Does the first few of `*blocks`, and takes them off the list. */
MUST_USE bool reindex_blocks(Db *db, const BusinessKeys *keys, IdList *blocks, Error *err);
/* Of reports and drained copies. With very many, it gives up at `*count` and sets `*is_cut`. */
MUST_USE bool reindex_count_awaiting(Db *db, int64_t *count, bool *is_cut, Error *err);
