/* store/blocks/lookups.h: finding letters by the hashes that their blocks list. A letter that is
 * found may only share a part of the hash, or have left the store. Only for files in store/, inside
 * a transaction. */
#pragma once
#include "store/blocks/blocks.h"

typedef struct {
    Id after; /* Both ends are exclusive. */
    Id before;
    bool oldest_first;
    size_t limit;
} IdRange;

/* The first letters of the range that have any of the hashes, in its order. Fewer than its limit
 * means that it has no more. When `*are_common`, nothing is found: so many blocks have them that a
 * scan is quicker. */
MUST_USE bool lookups_find(Db *db, Numbers hashes, const IdRange *range, Arena *arena, IdList *out,
                           bool *are_common, Error *err);
/* For each hash, a few of the latest letters since `oldest` that have it. */
MUST_USE bool lookups_find_latest(Db *db, Numbers hashes, Id oldest, Arena *arena, IdList *out,
                                  Error *err);

/* How many parts have the hash, in no more blocks than the range's limit. Some may be a little
 * outside the range. */
MUST_USE bool lookups_count(Db *db, int64_t hash, const IdRange *range, int64_t *parts, Error *err);
/* The latest blocks that have it, of those before that block. */
MUST_USE bool lookups_list_blocks(Db *db, int64_t hash, Id before, size_t limit, Arena *arena,
                                  IdList *out, Error *err);
