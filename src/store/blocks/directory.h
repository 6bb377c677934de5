/* store/blocks/directory.h: which parts a block holds, in the order of its content. Pure.
 * docs/reference/store-format.md specifies the bytes. */
#pragma once
#include "base/id.h"
#include "base/lists.h"
#include "store/blocks/content.h"

/* For qsort and bsearch, over int64_t or structs that begin with one. */
int number_order(const void *a, const void *b);

typedef struct {
    Id letter;
    PartKind kind;
    int64_t dictionary; /* 0 when it has none. */
    Numbers hashes;     /* What it is looked up by. A block keeps the low 32 bits of each. */
    bool has_cut_headers;
    bool has_cut_schema;
} Listing;

typedef struct {
    Listing parts[BLOCK_PARTS_MAX];
    size_t count;
} Directory;

/* As three columns. SQL reads the two arrays, and `listings` says whose their items are. */
typedef struct {
    Numbers dictionaries;
    Numbers hashes;
    Bytes listings;
} PackedDirectory;

PackedDirectory directory_pack(Arena *arena, const Directory *directory);
/* Hashes point into `packed`, and are left out when its `hashes.items` is NULL. A damaged directory
 * lists nothing. */
void directory_unpack(const PackedDirectory *packed, Directory *out);
