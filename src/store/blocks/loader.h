/* store/blocks/loader.h: reading parts, a block at a time. Only for files in store/. */
#pragma once
#include "store/blocks/blocks.h"

/* One reader's buffers and dictionaries. */
typedef struct Loader Loader;
Loader *loader_new(Db *db, Pieces pieces);
void loader_free(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_free)
Db *loader_db(const Loader *loader);
Pieces loader_pieces(const Loader *loader);
/* A measure of its work so far: about the bytes of the blocks that it has unpacked. */
size_t loader_work_bytes(const Loader *loader);

typedef struct {
    PartPlace place;
    size_t size;   /* Of its letter. */
    size_t number; /* The caller's own. */
    /* One of these is set once it is loaded. */
    Letter *part;
    const char *damage;
} WantedPart;

/* Sorts `wanted`. A part that is not in its place counts as damaged. */
MUST_USE bool loader_read_blocks(Loader *loader, WantedPart *wanted, size_t count, Arena *arena,
                                 Error *err);

/* A row of `old_part`, which is always read whole. */
typedef struct {
    WantedPart found; /* Its place has no block. */
    int64_t dictionary_id;
    Bytes dictionary; /* Until the loader's next use. */
    Bytes content;
} OldPart;

/* `size` is that of the largest letter. */
MUST_USE bool loader_read_old_parts(Loader *loader, const Id *letters, size_t letter_count,
                                    size_t size, Arena *arena, OldPart **out, size_t *count,
                                    Error *err);
