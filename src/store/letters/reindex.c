/* store/letters/reindex.c: parts never change, so they are read and decoded without a lock. Only
 * hashes that turn out to differ are written. */
#include "store/letters/reindex.h"

#include "store/blocks/loader.h"
#include "store/blocks/lookups.h"
#include "store/conversion/conversion.h"
#include "store/letters/business_keys.h"
#include "store/letters/hashes.h"
#include "store/letters/months.h"

#include <stdlib.h>

enum {
    STEP_LETTERS = 2000,
    STEP_BLOCKS = 128,
    LOAD_BYTES = 4 << 20,
    LISTED_BLOCKS = 20000,
    COUNTED_BLOCKS = 100000
};

typedef struct {
    Db *db;
    const BusinessKeys *keys;
    Arena *arena;
    PartHashes *stored;
    WantedPart *wanted; /* Each is numbered by its place in `stored`. */
    size_t count;
    PartHashes *changed;
    size_t changed_count;
} Reindexing;

static bool list_parts(Reindexing *step, IdList blocks, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(step->db, sql_block_directories,
                  DB_VALUES(db_ids(step->arena, blocks.items, blocks.count)), &rows, err))
        return false;
    while (rows_next(rows)) {
        Directory directory;
        directory_read(rows, step->arena, &directory);
        Id block = rows_id(rows);
        for (const Listing *part = directory.parts; part < directory.parts + directory.count;
             part++)
            ARENA_APPEND(step->arena, step->stored, step->count,
                         ((PartHashes){{block, part->letter, part->kind}, part->hashes}));
    }
    return true;
}

static bool find_sizes(Reindexing *step, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    DbArray *letters = db_array_new(step->arena, db_id((Id){0}));
    for (size_t i = 0; i < step->count; i++)
        db_array_add(letters, db_id(step->stored[i].place.letter));
    if (!db_query(step->db, sql_reindex_sizes, DB_VALUES(db_array(letters)), &rows, err))
        return false;
    step->wanted = ARENA_NEW(step->arena, WantedPart, step->count);
    for (size_t i = 0; rows_next(rows); i++)
        step->wanted[i] = (WantedPart){step->stored[i].place, (size_t)rows_int(rows), .number = i};
    return true;
}

/* A block keeps only the low half of each. */
static bool are_stored_alike(Numbers a, Numbers b)
{
    bool alike = a.count == b.count;
    for (size_t i = 0; alike && i < a.count; i++)
        alike = (int32_t)a.items[i] == (int32_t)b.items[i];
    return alike;
}

/* It stays findable by what it had, and is unknown to every key in bodies. */
static Numbers hashes_of_damaged(Arena *arena, Numbers stored)
{
    Numbers hashes = {0};
    for (size_t i = 0; i < stored.count; i++)
        if (stored.items[i] != HASH_AWAITS_SCHEMA && stored.items[i] != HASH_UNDECODED)
            ARENA_APPEND(arena, hashes.items, hashes.count, stored.items[i]);
    ARENA_APPEND(arena, hashes.items, hashes.count, HASH_UNDECODED);
    return hashes;
}

static bool hash_parts(Reindexing *step, Loader *loader, WantedPart *wanted, size_t count,
                       Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    if (!db_begin(step->db, err) || !loader_read_blocks(loader, wanted, count, scratch, err))
        return false;
    db_rollback(step->db);
    for (const WantedPart *read = wanted; read < wanted + count; read++) {
        Numbers stored = step->stored[read->number].hashes;
        Numbers hashes = read->part ? stored_part_hashes(step->arena, read->part,
                                                         read->place.letter, step->keys, true)
                                    : hashes_of_damaged(step->arena, stored);
        if (!are_stored_alike(stored, hashes))
            ARENA_APPEND(step->arena, step->changed, step->changed_count,
                         ((PartHashes){read->place, hashes}));
    }
    return true;
}

static bool find_changes(Reindexing *step, IdList blocks, Error *err)
{
    g_autoptr(Loader) loader = loader_new(step->db, PIECES_BUT_TRACE);
    if (!db_begin(step->db, err) || !list_parts(step, blocks, err) || !find_sizes(step, err))
        return false;
    db_rollback(step->db);
    for (size_t start = 0, end = 0; start < step->count; start = end) {
        for (size_t bytes = 0; end < step->count && bytes < LOAD_BYTES; end++)
            bytes += step->wanted[end].size;
        if (!hash_parts(step, loader, step->wanted + start, end - start, err))
            return false;
    }
    return true;
}

bool reindex_blocks(Db *db, const BusinessKeys *keys, IdList *blocks, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Reindexing step = {.db = db, .keys = keys, .arena = arena};
    IdList taken = {blocks->items, MIN(blocks->count, STEP_BLOCKS)};
    *blocks = (IdList){blocks->items + taken.count, blocks->count - taken.count};
    return find_changes(&step, taken, err) &&
           (step.changed_count == 0 ||
            (db_begin(db, err) && months_fence(db, taken.items, taken.count, err) &&
             blocks_set_hashes(db, step.changed, step.changed_count, err) &&
             business_keys_forget_others(db, keys, err) && db_commit(db, err)));
}

/* No id when every key's index is whole, or when letters before it may still be arriving. */
static bool find_beginning(Db *db, const BusinessKeys *keys, Id *out, Error *err)
{
    int64_t unconverted_months = 0;
    *out = (Id){0};
    for (size_t i = 0; i < keys->count; i++) {
        KeyCoverage coverage;
        if (!business_key_coverage(db, &keys->items[i], &coverage, err))
            return false;
        if (id_compare(coverage.indexed_since, *out) > 0 &&
            id_compare(coverage.indexed_since, id_floor(clock_now_us())) < 0)
            *out = coverage.indexed_since;
    }
    if (id_is_set(*out) && !conversion_months_left(db, &unconverted_months, err))
        return false;
    *out = unconverted_months > 0 ? (Id){0} : *out;
    return true;
}

/* A search leaves out the id at which an index begins, so that must be no letter's. */
static Id id_before(Id id)
{
    for (size_t i = sizeof id.bytes; i-- > 0 && id.bytes[i]-- == 0;) {
    }
    return id;
}

/* Sets `*from` so that all letters between it and `before` are in those blocks. */
static bool list_earlier_blocks(Db *db, Id before, Arena *arena, IdList *blocks, Id *from,
                                Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_begin(db, err) ||
        !db_query(db, sql_reindex_next, DB_VALUES(db_id(before), db_int(STEP_LETTERS)), &rows, err))
        return false;
    db_rollback(db);
    IdList named = {0};
    while (rows_next(rows)) {
        *from = id_before(rows_id(rows));
        for (PartKind kind = PART_REPORT; kind <= PART_DRAINED; kind++)
            ARENA_APPEND(arena, named.items, named.count, rows_id(rows));
    }
    *from = rows_count(rows) == STEP_LETTERS ? *from : (Id){0};
    if (named.count > 0)
        qsort(named.items, named.count, sizeof(Id), id_order);
    *blocks = (IdList){named.items, 0};
    Id previous = {0};
    for (size_t i = 0; i < named.count; previous = named.items[i++])
        if (!id_equal(named.items[i], previous))
            blocks->items[blocks->count++] = named.items[i];
    return true;
}

bool reindex_earlier_letters(Db *db, const BusinessKeys *keys, bool *more, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    IdList blocks;
    Id before;
    Id from = {0};
    if (!find_beginning(db, keys, &before, err))
        return false;
    *more = id_is_set(before);
    if (!*more)
        return true;
    if (!list_earlier_blocks(db, before, arena, &blocks, &from, err))
        return false;
    while (blocks.count > 0)
        if (!reindex_blocks(db, keys, &blocks, err))
            return false;
    return business_keys_extend(db, keys, from, before, err);
}

bool reindex_list_awaiting(Db *db, Id before, Arena *arena, IdList *blocks, Error *err)
{
    bool listed = db_begin(db, err) && lookups_list_blocks(db, HASH_AWAITS_SCHEMA, before,
                                                           LISTED_BLOCKS, arena, blocks, err);
    db_rollback(db);
    return listed;
}

bool reindex_count_awaiting(Db *db, int64_t *count, bool *is_cut, Error *err)
{
    IdRange all = {.before = id_ceiling(), .limit = COUNTED_BLOCKS};
    bool counted = db_begin(db, err) && lookups_count(db, HASH_AWAITS_SCHEMA, &all, count, err);
    db_rollback(db);
    *is_cut = counted && *count >= COUNTED_BLOCKS;
    return counted;
}
