/* store/blocks/blocks.h: putting parts into blocks, and taking them out for good. Only for files in
 * store/, inside a transaction that holds the letters' fences. */
#pragma once
#include "store/blocks/directory.h"
#include "store/pg/statement.h"

/* One part in one block. */
typedef struct {
    Id block;
    Id letter;
    PartKind kind;
} PartPlace;
/* For qsort and bsearch. */
int part_place_order(const void *a, const void *b);

/* A statement fetches no more blocks than this, which bounds the size of its result. */
enum {
    BLOCKS_AT_ONCE = 32
};

/* Reads the columns dictionaries, hashes and directory. The hashes may be NULL. */
void directory_read(Rows *rows, Arena *arena, Directory *out);

typedef struct {
    Listing listing;
    const SplitPart *split;
    Bytes format_1; /* Instead of `split`, for a part of 0.1.0 that can no longer be read. */
    Id block;       /* Set by blocks_insert. */
} BlockPart;

/* Sorts `parts`, and packs neighbours together. The statement may be deferred. */
MUST_USE bool blocks_insert(Db *db, Codec *codec, BlockPart **parts, size_t count, Error *err);
typedef struct {
    PartPlace place;
    Numbers hashes;
} PartHashes;

/* Sorts `parts`, and gives those that are still there these hashes. */
MUST_USE bool blocks_set_hashes(Db *db, PartHashes *parts, size_t count, Error *err);
/* Sorts `places`, and writes each of their blocks anew without them, so that nothing of them stays.
 * Their letters must be locked. */
MUST_USE bool blocks_remove(Db *db, PartPlace *places, size_t count, Error *err);
