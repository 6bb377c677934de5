/* store/blocks/lookups.c: the index names blocks, and their directories name the letters.
 * `old_lookup` is always asked first, so that a letter which is converted meanwhile is found twice,
 * and not missed. */
#include "store/blocks/lookups.h"

#include <stdlib.h>

enum {
    COMMON_BLOCKS = 8192,
    DIRECTORIES_AT_ONCE = 256,
    LATEST_LETTERS = 8
};

typedef struct {
    Id letter;
    int64_t hash;
} Hit;

typedef struct {
    Db *db;
    Arena *arena;
    Numbers hashes; /* As blocks keep them, and sorted. */
    const IdRange *range;
    Hit *hits;
    size_t hit_count;
} Lookup;

static Lookup lookup_new(Db *db, Numbers hashes, const IdRange *range, Arena *arena)
{
    Numbers kept = {ARENA_NEW(arena, int64_t, hashes.count), hashes.count};
    for (size_t i = 0; i < hashes.count; i++)
        kept.items[i] = (int32_t)hashes.items[i];
    qsort(kept.items, kept.count, sizeof(int64_t), number_order);
    return (Lookup){.db = db, .arena = arena, .hashes = kept, .range = range};
}

static void add_hit(Lookup *lookup, Id letter, int64_t hash)
{
    if (id_compare(letter, lookup->range->after) > 0 &&
        id_compare(letter, lookup->range->before) < 0)
        ARENA_APPEND(lookup->arena, lookup->hits, lookup->hit_count, ((Hit){letter, hash}));
}

static void add_block_hits(Lookup *lookup, Rows *rows)
{
    const Numbers *wanted = &lookup->hashes;
    while (rows_next(rows)) {
        g_autoptr(Arena) scratch = arena_new();
        Directory directory;
        directory_read(rows, scratch, &directory);
        for (const Listing *part = directory.parts; part < directory.parts + directory.count;
             part++)
            for (size_t i = 0; i < part->hashes.count; i++)
                if (bsearch(&part->hashes.items[i], wanted->items, wanted->count, sizeof(int64_t),
                            number_order))
                    add_hit(lookup, part->letter, part->hashes.items[i]);
    }
}

/* A block that began in an earlier month has none of the range's letters. */
static Id first_block_of(const IdRange *range)
{
    return id_floor(month_start_us(month_of(id_time_us(range->after))));
}

/* Asks the blocks with `sql`, and `old_lookup` for up to the range's limit for each hash. */
static bool ask(Lookup *lookup, Numbers hashes, const char *sql, int64_t limit, Rows **out,
                Error *err)
{
    Db *db = lookup->db;
    const IdRange *range = lookup->range;
    const char *old_sql = range->oldest_first ? sql_old_lookups_oldest : sql_old_lookups_latest;
    Id last_block = id_floor(id_time_us(range->before) + 1);
    g_autoptr(Rows) old = NULL;
    if (!db_defer_query(db, old_sql,
                        DB_VALUES(db_ints(lookup->arena, hashes.items, hashes.count),
                                  db_bound(range->after), db_bound(range->before),
                                  db_int((int64_t)range->limit)),
                        err) ||
        !db_defer(db, sql_use_hash_index, DB_VALUES(db_bool(true)), err) ||
        !db_defer_query(db, sql,
                        DB_VALUES(db_int4s(lookup->arena, lookup->hashes.items, hashes.count),
                                  db_bound(first_block_of(range)), db_bound(last_block),
                                  db_time(id_time_us(range->after)), db_int(limit)),
                        err) ||
        !db_defer(db, sql_use_hash_index, DB_VALUES(db_bool(false)), err) ||
        !db_deferred_rows(db, old_sql, &old, err))
        return false;
    while (rows_next(old)) {
        Id letter = rows_id(old);
        add_hit(lookup, letter, (int32_t)rows_int(old));
    }
    return db_deferred_rows(db, sql, out, err);
}

typedef struct {
    /* In the order of the search, none of its letters comes before this time. It is negative when
     * the latest come first. */
    int64_t begins_us;
    Id id;
} FoundBlock;

static int64_t search_time_us(const IdRange *range, int64_t time_us)
{
    return range->oldest_first ? time_us : -time_us;
}

static int latest_first(const void *a, const void *b)
{
    return id_order(b, a);
}

/* Sorts the hits, and keeps one for each letter. */
static void sort_hits(Lookup *lookup)
{
    size_t kept = 0;
    if (lookup->hit_count > 0)
        qsort(lookup->hits, lookup->hit_count, sizeof(Hit),
              lookup->range->oldest_first ? id_order : latest_first);
    for (size_t i = 0; i < lookup->hit_count && kept < lookup->range->limit; i++)
        if (kept == 0 || !id_equal(lookup->hits[kept - 1].letter, lookup->hits[i].letter))
            lookup->hits[kept++] = lookup->hits[i];
    lookup->hit_count = kept;
}

static bool has_enough(Lookup *lookup, const FoundBlock *next)
{
    const IdRange *range = lookup->range;
    sort_hits(lookup);
    return lookup->hit_count == range->limit &&
           search_time_us(range, id_time_us(lookup->hits[range->limit - 1].letter)) <
               next->begins_us;
}

static bool read_directories(Lookup *lookup, const FoundBlock *blocks, size_t count, Error *err)
{
    size_t most = MIN(lookup->range->limit, DIRECTORIES_AT_ONCE);
    for (size_t done = 0; done < count && !has_enough(lookup, &blocks[done]);) {
        g_autoptr(Rows) rows = NULL;
        DbArray *ids = db_array_new(lookup->arena, db_id((Id){0}));
        for (size_t end = MIN(done + most, count); done < end; done++)
            db_array_add(ids, db_id(blocks[done].id));
        if (!db_query(lookup->db, sql_block_directories, DB_VALUES(db_array(ids)), &rows, err))
            return false;
        add_block_hits(lookup, rows);
    }
    sort_hits(lookup);
    return true;
}

bool lookups_find(Db *db, Numbers hashes, const IdRange *range, Arena *arena, IdList *out,
                  bool *are_common, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Rows) rows = NULL;
    Lookup lookup = lookup_new(db, hashes, range, scratch);
    if (!ask(&lookup, hashes, sql_blocks_find, COMMON_BLOCKS, &rows, err))
        return false;
    *out = (IdList){0};
    *are_common = rows_count(rows) == COMMON_BLOCKS;
    if (*are_common)
        return true;
    FoundBlock *blocks = ARENA_NEW(scratch, FoundBlock, rows_count(rows));
    for (FoundBlock *block = blocks; rows_next(rows); block++) {
        block->id = rows_id(rows);
        block->begins_us = range->oldest_first ? id_time_us(block->id) : -rows_time(rows);
    }
    qsort(blocks, rows_count(rows), sizeof *blocks, number_order);
    if (!read_directories(&lookup, blocks, rows_count(rows), err))
        return false;
    for (size_t i = 0; i < lookup.hit_count; i++)
        ARENA_APPEND(arena, out->items, out->count, lookup.hits[i].letter);
    return true;
}

static int by_hash_then_latest(const void *a, const void *b)
{
    int order = number_order(&((const Hit *)a)->hash, &((const Hit *)b)->hash);
    return order ? order : latest_first(a, b);
}

bool lookups_find_latest(Db *db, Numbers hashes, Id oldest, Arena *arena, IdList *out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Rows) rows = NULL;
    IdRange range = {.after = oldest, .before = id_ceiling(), .limit = LATEST_LETTERS};
    Lookup lookup = lookup_new(db, hashes, &range, scratch);
    if (!ask(&lookup, hashes, sql_blocks_find_latest, LATEST_LETTERS, &rows, err))
        return false;
    add_block_hits(&lookup, rows);
    if (lookup.hit_count > 0)
        qsort(lookup.hits, lookup.hit_count, sizeof(Hit), by_hash_then_latest);
    *out = (IdList){0};
    for (size_t i = 0; i < lookup.hit_count; i++)
        if (i < LATEST_LETTERS || lookup.hits[i - LATEST_LETTERS].hash != lookup.hits[i].hash)
            ARENA_APPEND(arena, out->items, out->count, lookup.hits[i].letter);
    return true;
}

/* Asks with `sql`, which reads the index of hashes. */
static bool ask_about_hash(Db *db, const char *sql, int64_t hash, const IdRange *range, Rows **out,
                           Error *err)
{
    return db_defer(db, sql_use_hash_index, DB_VALUES(db_bool(true)), err) &&
           db_defer_query(db, sql,
                          DB_VALUES(db_int4((int32_t)hash), db_bound(first_block_of(range)),
                                    db_bound(range->before), db_int((int64_t)range->limit)),
                          err) &&
           db_defer(db, sql_use_hash_index, DB_VALUES(db_bool(false)), err) &&
           db_deferred_rows(db, sql, out, err);
}

bool lookups_count(Db *db, int64_t hash, const IdRange *range, int64_t *parts, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!ask_about_hash(db, sql_blocks_count_hash, hash, range, &rows, err))
        return false;
    *parts = rows_next(rows) ? rows_int(rows) : 0;
    return true;
}

bool lookups_list_blocks(Db *db, int64_t hash, Id before, size_t limit, Arena *arena, IdList *out,
                         Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!ask_about_hash(db, sql_blocks_with_hash, hash,
                        &(IdRange){.before = before, .limit = limit}, &rows, err))
        return false;
    *out = (IdList){ARENA_NEW(arena, Id, rows_count(rows)), rows_count(rows)};
    for (Id *id = out->items; rows_next(rows); id++)
        *id = rows_id(rows);
    return true;
}
