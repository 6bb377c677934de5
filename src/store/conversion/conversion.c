/* store/conversion/conversion.c: month by month, the latest first, in order of id. A step changes
 * where a letter's parts are and nothing else, so its revision stays, and paused jobs can go on. */
#include "store/conversion/conversion.h"

#include "base/failpoint.h"
#include "store/blocks/loader.h"
#include "store/letters/business_keys.h"
#include "store/letters/hashes.h"
#include "store/letters/months.h"
#include "store/letters/pair_keys.h"

#include <stdlib.h>

enum {
    STEP_LETTERS = 1000,
    STEP_BYTES = 4 << 20
};

/* A letter that is locked, and still has its old parts. */
typedef struct {
    Id id;
    bool was_sent;
    int64_t message_id; /* A hash, or 0. */
    const BlockPart *parts[PART_DRAINED + 1];
    Id arrivals[PART_DRAINED + 1];
} Converted;

typedef struct {
    Db *db;
    const Config *config;
    Arena *arena;
    int month;
    IdList ids;
    size_t largest;
    OldPart *parts;
    size_t part_count;
    Converted *letters; /* Sorted by id. */
    size_t letter_count;
} Conversion;

static bool choose_letters(Conversion *step, Id done_to, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    Id after = id_is_set(done_to) ? done_to : id_floor(month_start_us(step->month));
    if (!months_fence(step->db, &after, 1, err) ||
        !db_query(step->db, sql_conversion_next,
                  DB_VALUES(db_bound(after), db_bound(id_floor(month_start_us(step->month + 1))),
                            db_int(STEP_LETTERS)),
                  &rows, err))
        return false;
    for (size_t bytes = 0; bytes < STEP_BYTES && rows_next(rows);) {
        ARENA_APPEND(step->arena, step->ids.items, step->ids.count, rows_id(rows));
        size_t size = (size_t)rows_int(rows);
        step->largest = MAX(step->largest, size);
        bytes += size;
    }
    return true;
}

static bool note_pair_keys(const Conversion *step, Error *err)
{
    Numbers keys = {0};
    for (const OldPart *old = step->parts; old < step->parts + step->part_count; old++)
        if (old->found.part)
            pair_keys_add(step->arena, &keys, step->config, old->found.place.letter,
                          old->found.part);
    return pair_keys_note(step->db, keys, err);
}

/* An import may have changed the arrivals, so they are read again under the lock. */
static bool lock_letters(Conversion *step, Error *err)
{
    g_autoptr(Rows) locked = NULL;
    g_autoptr(Rows) arrivals = NULL;
    DbValues ids = DB_VALUES(db_ids(step->arena, step->ids.items, step->ids.count));
    if (!db_query(step->db, sql_conversion_lock, ids, &locked, err) ||
        !db_query(step->db, sql_old_parts_take, ids, &arrivals, err))
        return false;
    step->letters = ARENA_NEW(step->arena, Converted, rows_count(locked));
    while (rows_next(locked)) {
        Converted *letter = &step->letters[step->letter_count++];
        letter->id = rows_id(locked);
        letter->was_sent = rows_bool(locked);
    }
    while (rows_next(arrivals)) {
        Id id = rows_id(arrivals);
        Converted *letter =
            bsearch(&id, step->letters, step->letter_count, sizeof *letter, id_order);
        PartKind kind = rows_int(arrivals) == PART_REPORT ? PART_REPORT : PART_DRAINED;
        if (letter)
            letter->arrivals[kind] = rows_id(arrivals);
    }
    return true;
}

/* One that cannot be read keeps its bytes, for whoever can mend them. */
static BlockPart *convert_part(const Conversion *step, const OldPart *old, Converted *letter)
{
    Arena *arena = step->arena;
    const BusinessKeys *keys = &step->config->keys;
    const Letter *part = old->found.part;
    BlockPart *converted = ARENA_NEW(arena, BlockPart, 1);
    converted->listing =
        (Listing){letter->id, old->found.place.kind, .dictionary = old->dictionary_id};
    converted->format_1 = old->content;
    letter->parts[old->found.place.kind] = converted;
    if (!part)
        return converted;
    SplitPart split = part_split(arena, part, old->dictionary);
    converted->split = arena_copy(arena, &split, sizeof split);
    converted->listing.hashes = stored_part_hashes(arena, part, letter->id, keys, false);
    Bytes message_id = letter_message_id(part);
    if (letter->was_sent && message_id.len > 0)
        letter->message_id = lookup_hash(TERM_MESSAGE_ID, NULL, message_id);
    return converted;
}

static bool write_blocks(const Conversion *step, Error *err)
{
    g_autoptr(Codec) codec = codec_new();
    BlockPart **parts = ARENA_NEW(step->arena, BlockPart *, step->part_count);
    size_t count = 0;
    for (const OldPart *old = step->parts; old < step->parts + step->part_count; old++) {
        Converted *letter = bsearch(&old->found.place.letter, step->letters, step->letter_count,
                                    sizeof *letter, id_order);
        if (letter)
            parts[count++] = convert_part(step, old, letter);
    }
    return blocks_insert(step->db, codec, parts, count, err);
}

static DbValue block_of(const Converted *letter, PartKind kind)
{
    return db_id(letter->parts[kind] ? letter->parts[kind]->block : (Id){0});
}

static DbValue arrival_of(const Converted *letter, PartKind kind)
{
    return db_if(letter->parts[kind] && !id_equal(letter->arrivals[kind], letter->id),
                 db_bound(letter->arrivals[kind]));
}

static bool point_at_blocks(const Conversion *step, Error *err)
{
    DbTable letters = {.arena = step->arena};
    for (const Converted *each = step->letters; each < step->letters + step->letter_count; each++)
        db_table_add(&letters,
                     DB_VALUES(db_id(each->id), block_of(each, PART_REPORT),
                               block_of(each, PART_DRAINED), arrival_of(each, PART_REPORT),
                               arrival_of(each, PART_DRAINED),
                               db_if(each->message_id != 0, db_int(each->message_id))));
    return db_defer_table(step->db, sql_conversion_point, &letters, err);
}

static bool convert(Conversion *step, Error *err)
{
    Db *db = step->db;
    g_autoptr(Loader) loader = loader_new(db, PIECES_ALL);
    return loader_read_old_parts(loader, step->ids.items, step->ids.count, step->largest,
                                 step->arena, &step->parts, &step->part_count, err) &&
           note_pair_keys(step, err) && lock_letters(step, err) && write_blocks(step, err) &&
           point_at_blocks(step, err) &&
           business_keys_forget_others(db, &step->config->keys, err) &&
           db_defer(db, sql_conversion_advance,
                    DB_VALUES(db_int(step->month), db_id(step->ids.items[step->ids.count - 1])),
                    err);
}

bool conversion_step(Db *db, const Config *config, bool *more, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) taken = NULL;
    if (!db_begin(db, err) || !db_query(db, sql_conversion_take, DB_NO_VALUES, &taken, err))
        return false;
    *more = rows_next(taken);
    if (!*more) {
        db_rollback(db);
        return true;
    }
    Conversion step = {.db = db, .config = config, .arena = arena, .month = (int)rows_int(taken)};
    return choose_letters(&step, rows_id(taken), err) &&
           (step.ids.count > 0
                ? convert(&step, err)
                : db_execute(db, sql_conversion_finish, DB_VALUES(db_int4(step.month)), err)) &&
           WITH_FAILPOINTS("conversion.commit", db_commit(db, err), err);
}

bool conversion_months_left(Db *db, int64_t *months, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_conversion_count, DB_NO_VALUES, &rows, err))
        return false;
    *months = rows_next(rows) ? rows_int(rows) : 0;
    return true;
}
