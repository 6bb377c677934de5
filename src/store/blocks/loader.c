/* store/blocks/loader.c: fetches a few blocks and their dictionaries, and unpacks them on two
 * threads. */
#include "store/blocks/loader.h"

#include "base/thread.h"
#include "store/blocks/dictionaries.h"

#include <stdlib.h>

/* Fetching a block takes about as long as unpacking this much. */
enum {
    FETCH_WORK_BYTES = 16 << 10
};

struct Loader {
    Db *db;
    Pieces pieces;
    Codec *codecs[SHARES];
    Dictionaries *dictionaries;
    size_t work_bytes;
};

Loader *loader_new(Db *db, Pieces pieces)
{
    Loader *loader = g_new(Loader, 1);
    *loader = (Loader){.db = db, .pieces = pieces, .dictionaries = dictionaries_new()};
    for (size_t i = 0; i < SHARES; i++)
        loader->codecs[i] = codec_new();
    return loader;
}

void loader_free(Loader *loader)
{
    if (!loader)
        return;
    for (size_t i = 0; i < SHARES; i++)
        codec_free(loader->codecs[i]);
    dictionaries_free(loader->dictionaries);
    g_free(loader);
}

Db *loader_db(const Loader *loader)
{
    return loader->db;
}

Pieces loader_pieces(const Loader *loader)
{
    return loader->pieces;
}

size_t loader_work_bytes(const Loader *loader)
{
    return loader->work_bytes;
}

typedef struct {
    Id id;
    WantedPart *wanted; /* Those that should be in it. */
    size_t wanted_count;
    Directory directory;
    Bytes content;
} Block;

/* The blocks of one statement. */
typedef struct {
    Loader *loader;
    Block *blocks; /* Sorted by id. */
    size_t count;
    Arena *arenas[SHARES];
} Fetch;

static int compare_place(const void *key, const void *item)
{
    const PartPlace *place = key;
    const Listing *listing = item;
    int order = id_compare(place->letter, listing->letter);
    return order ? order : (int)place->kind - (int)listing->kind;
}

/* The directory's count when it is not there. Parts are listed by letter and then by kind. */
static size_t slot_of(const Block *block, const WantedPart *wanted)
{
    const Directory *directory = &block->directory;
    const Listing *found =
        bsearch(&wanted->place, directory->parts, directory->count, sizeof(Listing), compare_place);
    return found ? (size_t)(found - directory->parts) : directory->count;
}

/* `parts` are the block's, with the pieces that could be `filled`. */
static bool read_part(const Fetch *fetch, size_t share, const Block *block, SplitPart *parts,
                      Pieces filled, WantedPart *wanted, Error *err)
{
    const Loader *loader = fetch->loader;
    size_t slot = slot_of(block, wanted);
    if (slot == block->directory.count)
        return error_set(err, ERROR_CORRUPT, "it is not there");
    const Listing *listing = &block->directory.parts[slot];
    Bytes dictionary = dictionaries_get(loader->dictionaries, listing->dictionary);
    if (content_is_format_1(block->content))
        return content_read_format_1(loader->codecs[share], fetch->arenas[share], block->content,
                                     wanted->size, dictionary, &wanted->part, err);
    if (filled != loader->pieces)
        return error_set(err, ERROR_CORRUPT, "it cannot be decompressed");
    parts[slot].has_cut_headers = listing->has_cut_headers;
    parts[slot].has_cut_schema = listing->has_cut_schema;
    return part_join(fetch->arenas[share], &parts[slot], filled, dictionary, &wanted->part, err);
}

static void unpack_block(void *context, size_t share, size_t index)
{
    const Fetch *fetch = context;
    const Block *block = &fetch->blocks[index];
    Arena *arena = fetch->arenas[share];
    SplitPart parts[BLOCK_PARTS_MAX];
    Pieces filled =
        content_unpack(fetch->loader->codecs[share], block->content, block->wanted->size,
                       fetch->loader->pieces, parts, block->directory.count);
    for (WantedPart *wanted = block->wanted; wanted < block->wanted + block->wanted_count;
         wanted++) {
        Error err;
        if (!read_part(fetch, share, block, parts, filled, wanted, &err))
            wanted->damage =
                arena_printf(arena, "in block %s, %s", id_format(arena, block->id), err.message);
    }
}

static bool needs_dictionary(Pieces pieces, const Block *block, const Listing *listing)
{
    return pieces & PIECES_OF(PIECE_TRACE) || content_is_format_1(block->content) ||
           (pieces & PIECES_OF(PIECE_HEADERS) && listing->has_cut_headers) ||
           (pieces & PIECES_OF(PIECE_ENVELOPE) && listing->has_cut_schema);
}

static bool load_dictionaries(const Fetch *fetch, Arena *scratch, Error *err)
{
    Loader *loader = fetch->loader;
    Numbers ids = {0};
    for (const Block *block = fetch->blocks; block < fetch->blocks + fetch->count; block++) {
        for (size_t i = 0; i < block->wanted_count; i++) {
            size_t slot = slot_of(block, &block->wanted[i]);
            const Listing *listing = &block->directory.parts[slot];
            if (slot < block->directory.count && needs_dictionary(loader->pieces, block, listing))
                ARENA_APPEND(scratch, ids.items, ids.count, listing->dictionary);
        }
    }
    return dictionaries_load(loader->dictionaries, loader->db, ids.items, ids.count, err);
}

static bool fetch_and_unpack(Fetch *fetch, Arena *arena, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Rows) rows = NULL;
    DbArray *ids = db_array_new(scratch, db_id((Id){0}));
    for (size_t i = 0; i < fetch->count; i++)
        db_array_add(ids, db_id(fetch->blocks[i].id));
    if (!db_query(fetch->loader->db, sql_blocks_load, DB_VALUES(db_array(ids), db_bool(false)),
                  &rows, err))
        return false;
    while (rows_next(rows)) {
        Id id = rows_id(rows);
        Block *block = bsearch(&id, fetch->blocks, fetch->count, sizeof(Block), id_order);
        directory_read(rows, scratch, &block->directory);
        block->content = rows_bytes(rows);
        fetch->loader->work_bytes +=
            FETCH_WORK_BYTES + block->directory.count * block->wanted->size;
    }
    if (!load_dictionaries(fetch, scratch, err))
        return false;
    for (size_t i = 0; i < SHARES; i++)
        fetch->arenas[i] = arena_new();
    threads_share(unpack_block, fetch, fetch->count, 4);
    for (size_t i = 0; i < SHARES; i++)
        arena_adopt(arena, fetch->arenas[i]);
    return true;
}

bool loader_read_blocks(Loader *loader, WantedPart *wanted, size_t count, Arena *arena, Error *err)
{
    if (count == 0)
        return true;
    qsort(wanted, count, sizeof *wanted, part_place_order);
    g_autofree Block *blocks = g_new(Block, MIN(count, BLOCKS_AT_ONCE));
    for (const WantedPart *end = wanted + count; wanted < end;) {
        Fetch fetch = {.loader = loader, .blocks = blocks};
        while (wanted < end && fetch.count < BLOCKS_AT_ONCE) {
            Block *block = &blocks[fetch.count++];
            *block = (Block){.id = wanted->place.block, .wanted = wanted};
            for (; wanted < end && id_equal(wanted->place.block, block->id); wanted++)
                block->wanted_count++;
        }
        if (!fetch_and_unpack(&fetch, arena, err))
            return false;
    }
    return true;
}

bool loader_read_old_parts(Loader *loader, const Id *letters, size_t letter_count, size_t size,
                           Arena *arena, OldPart **out, size_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(loader->db, sql_old_parts_load, DB_VALUES(db_ids(arena, letters, letter_count)),
                  &rows, err))
        return false;
    *count = rows_count(rows);
    loader->work_bytes += *count * size;
    *out = ARENA_NEW(arena, OldPart, *count);
    int64_t *dictionaries = ARENA_NEW(arena, int64_t, *count);
    for (OldPart *old = *out; rows_next(rows); old++) {
        old->found.place.letter = rows_id(rows);
        old->found.place.kind = rows_int(rows) == PART_REPORT ? PART_REPORT : PART_DRAINED;
        dictionaries[old - *out] = old->dictionary_id = rows_int(rows);
        old->content = bytes_copy(arena, rows_bytes(rows));
    }
    if (!dictionaries_load(loader->dictionaries, loader->db, dictionaries, *count, err))
        return false;
    for (OldPart *old = *out; old < *out + *count; old++) {
        Error why;
        old->dictionary = dictionaries_get(loader->dictionaries, old->dictionary_id);
        if (!content_read_format_1(loader->codecs[0], arena, old->content, size, old->dictionary,
                                   &old->found.part, &why))
            old->found.damage = arena_strdup(arena, why.message);
    }
    return true;
}
