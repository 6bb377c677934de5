/* store/blocks/blocks.c: the rows of the table `block`. */
#include "store/blocks/blocks.h"

#include <stdlib.h>

int part_place_order(const void *a, const void *b)
{
    const PartPlace *one = a;
    const PartPlace *other = b;
    int order = id_compare(one->block, other->block);
    order = order ? order : id_compare(one->letter, other->letter);
    return order ? order : (int)one->kind - (int)other->kind;
}

void directory_read(Rows *rows, Arena *arena, Directory *out)
{
    PackedDirectory packed;
    packed.dictionaries.items = rows_ints(rows, arena, &packed.dictionaries.count);
    packed.hashes.items = rows_ints(rows, arena, &packed.hashes.count);
    packed.hashes.items = packed.hashes.count > 0 ? packed.hashes.items : NULL;
    packed.listings = rows_bytes(rows);
    directory_unpack(&packed, out);
}

/* The columns that a block's parts decide. */
typedef struct {
    DbValue dictionaries;
    DbValue hashes;
    DbValue listings;
} DirectoryValues;

static DirectoryValues directory_values(Arena *arena, const Directory *directory)
{
    PackedDirectory packed = directory_pack(arena, directory);
    const Numbers *dictionaries = &packed.dictionaries;
    return (DirectoryValues){
        db_if(dictionaries->count > 0, db_ints(arena, dictionaries->items, dictionaries->count)),
        db_int4s(arena, packed.hashes.items, packed.hashes.count), db_bytes(packed.listings)};
}

static int order_by_letter(const void *a, const void *b)
{
    const Listing *one = &(*(BlockPart *const *)a)->listing;
    const Listing *other = &(*(BlockPart *const *)b)->listing;
    int order = id_compare(one->letter, other->letter);
    return order ? order : (int)one->kind - (int)other->kind;
}

/* A block belongs to its letters' month, so that it leaves the store with them. */
static size_t count_that_fit(BlockPart *const *parts, size_t count)
{
    int64_t month_ends_us = month_start_us(month_of(id_time_us(parts[0]->listing.letter)) + 1);
    size_t bytes = 0;
    size_t fitting = 0;
    for (; fitting < MIN(count, BLOCK_PARTS_MAX) && parts[fitting]->split; fitting++) {
        bytes += part_size(parts[fitting]->split);
        if (bytes > BLOCK_BYTES_MAX || id_time_us(parts[fitting]->listing.letter) >= month_ends_us)
            break;
    }
    return MAX(fitting, 1);
}

static void add_block(GByteArray *rows, Codec *codec, BlockPart *const *parts, size_t count)
{
    g_autoptr(Arena) arena = arena_new();
    Id id = id_new(id_time_us(parts[0]->listing.letter));
    Directory directory = {.count = count};
    SplitPart splits[BLOCK_PARTS_MAX];
    for (size_t i = 0; i < count; i++) {
        parts[i]->block = id;
        directory.parts[i] = parts[i]->listing;
        splits[i] = parts[i]->split ? *parts[i]->split : (SplitPart){0};
        directory.parts[i].has_cut_headers = splits[i].has_cut_headers;
        directory.parts[i].has_cut_schema = splits[i].has_cut_schema;
    }
    DirectoryValues values = directory_values(arena, &directory);
    Bytes content = parts[0]->split ? content_pack(codec, arena, splits, count, PIECES_ALL)
                                    : parts[0]->format_1;
    db_copy_add(rows,
                DB_VALUES(db_id(id), db_time(id_time_us(parts[count - 1]->listing.letter)),
                          values.dictionaries, values.hashes, values.listings, db_bytes(content)));
}

bool blocks_insert(Db *db, Codec *codec, BlockPart **parts, size_t count, Error *err)
{
    g_autoptr(GByteArray) rows = g_byte_array_new();
    if (count > 1)
        qsort(parts, count, sizeof(BlockPart *), order_by_letter);
    for (size_t done = 0, fitting = 0; done < count; done += fitting) {
        fitting = count_that_fit(parts + done, count - done);
        add_block(rows, codec, parts + done, fitting);
    }
    return db_copy_or_defer(db, sql_block_copy, sql_block_insert, rows, err);
}

bool blocks_set_hashes(Db *db, PartHashes *parts, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    DbArray *ids = db_array_new(arena, db_id((Id){0}));
    qsort(parts, count, sizeof *parts, part_place_order);
    for (size_t i = 0; i < count; i++)
        db_array_add(ids, db_id(parts[i].place.block));
    if (!db_defer(db, sql_blocks_lock, DB_NO_VALUES, err) ||
        !db_query(db, sql_block_directories, DB_VALUES(db_array(ids)), &rows, err))
        return false;
    while (rows_next(rows)) {
        Directory directory;
        directory_read(rows, arena, &directory);
        Id id = rows_id(rows);
        for (Listing *part = directory.parts; part < directory.parts + directory.count; part++) {
            PartPlace place = {id, part->letter, part->kind};
            const PartHashes *given =
                bsearch(&place, parts, count, sizeof *parts, part_place_order);
            part->hashes = given ? given->hashes : part->hashes;
        }
        DirectoryValues values = directory_values(arena, &directory);
        if (directory.count > 0 &&
            !db_defer(db, sql_block_set_hashes,
                      DB_VALUES(db_id(id), values.dictionaries, values.hashes, values.listings),
                      err))
            return false;
    }
    return true;
}

typedef struct {
    Db *db;
    Codec *codec;
    const PartPlace *places;
    size_t count;
} Removal;

/* A piece that is damaged cannot be cleared of one part, so it goes for all. They could not be read
 * before either. */
static bool rewrite_block(const Removal *removal, Rows *rows, DbArray *emptied, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id id = rows_id(rows);
    Directory before;
    Directory after = {.count = 0};
    size_t staying[BLOCK_PARTS_MAX];
    directory_read(rows, arena, &before);
    for (size_t i = 0; i < before.count; i++) {
        PartPlace place = {id, before.parts[i].letter, before.parts[i].kind};
        if (!bsearch(&place, removal->places, removal->count, sizeof place, part_place_order)) {
            staying[after.count] = i;
            after.parts[after.count++] = before.parts[i];
        }
    }
    if (after.count == 0) {
        db_array_add(emptied, db_id(id));
        return true;
    }
    SplitPart parts[BLOCK_PARTS_MAX] = {0};
    Pieces intact =
        content_unpack(removal->codec, rows_bytes(rows), 0, PIECES_ALL, parts, before.count);
    for (size_t i = 0; i < after.count; i++)
        parts[i] = parts[staying[i]];
    DirectoryValues values = directory_values(arena, &after);
    Bytes content = content_pack(removal->codec, arena, parts, after.count, intact);
    return db_defer(removal->db, sql_block_update,
                    DB_VALUES(db_id(id), values.dictionaries, values.hashes, values.listings,
                              db_bytes(content)),
                    err);
}

static bool rewrite_blocks(const Removal *removal, const Id *ids, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    DbArray *emptied = db_array_new(arena, db_id((Id){0}));
    if (!db_query(removal->db, sql_blocks_load, DB_VALUES(db_ids(arena, ids, count), db_bool(true)),
                  &rows, err))
        return false;
    while (rows_next(rows))
        if (!rewrite_block(removal, rows, emptied, err))
            return false;
    return db_defer(removal->db, sql_blocks_delete, DB_VALUES(db_array(emptied)), err);
}

bool blocks_remove(Db *db, PartPlace *places, size_t count, Error *err)
{
    if (count == 0)
        return true;
    g_autoptr(Codec) codec = codec_new();
    Removal removal = {db, codec, places, count};
    qsort(places, count, sizeof *places, part_place_order);
    if (!db_defer(db, sql_blocks_lock, DB_NO_VALUES, err))
        return false;
    Id ids[BLOCKS_AT_ONCE];
    size_t gathered = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !id_equal(places[i].block, places[i - 1].block))
            ids[gathered++] = places[i].block;
        if (gathered < BLOCKS_AT_ONCE && i + 1 < count)
            continue;
        if (!rewrite_blocks(&removal, ids, gathered, err))
            return false;
        gathered = 0;
    }
    return true;
}
