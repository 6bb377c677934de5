/* store/letters/letters.c: letters by id, and their timelines. */
#include "store/letters/letters.h"

#include "base/clock.h"
#include "store/letters/row.h"

#include <stdlib.h>

static bool load(Loader *loader, IdList ids, size_t byte_limit, Arena *arena, Letter **letters,
                 size_t *loaded, Error *err)
{
    g_autoptr(Rows) found = NULL;
    if (!db_query(loader_db(loader), sql_letters_get, db_id_set(arena, ids.items, ids.count),
                  &found, err))
        return false;
    LetterRow *stored = ARENA_NEW(arena, LetterRow, rows_count(found));
    for (LetterRow *row = stored; rows_next(found); row++)
        *row = letter_row_read(found, arena);
    LetterRow *rows = ARENA_NEW(arena, LetterRow, ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        const LetterRow *row =
            bsearch(&ids.items[i], stored, rows_count(found), sizeof *row, id_order);
        rows[i] = row ? *row : (LetterRow){0};
    }
    *loaded = letter_rows_that_fit(rows, ids.count, byte_limit);
    if (loader_pieces(loader) && !letter_rows_fill(loader, rows, *loaded, arena, err))
        return false;
    for (size_t i = 0; i < *loaded; i++)
        letters[i] = rows[i].letter;
    return true;
}

/* In a transaction for the sake of the planner's settings. */
static bool load_pieces(Db *db, Pieces pieces, IdList ids, size_t byte_limit, Arena *arena,
                        Letter **letters, size_t *loaded, Error *err)
{
    g_autoptr(Loader) loader = loader_new(db, pieces);
    bool own_transaction = !db_in_transaction(db);
    bool done = (!own_transaction || db_begin(db, err)) &&
                load(loader, ids, byte_limit, arena, letters, loaded, err);
    if (own_transaction)
        db_rollback(db);
    return done;
}

bool letters_load(Db *db, const Id *ids, size_t count, size_t byte_limit, Arena *arena,
                  Letter **letters, size_t *loaded, Error *err)
{
    return load_pieces(db, PIECES_ALL, (IdList){(Id *)ids, count}, byte_limit, arena, letters,
                       loaded, err);
}

bool letters_load_messages(Db *db, const Id *ids, size_t count, size_t byte_limit, Arena *arena,
                           Letter **letters, size_t *loaded, Error *err)
{
    return load_pieces(db, PIECES_BUT_TRACE, (IdList){(Id *)ids, count}, byte_limit, arena, letters,
                       loaded, err);
}

bool letters_load_narrow(Db *db, IdList ids, Arena *arena, Letter **letters, Error *err)
{
    size_t loaded = 0;
    return load_pieces(db, 0, ids, SIZE_MAX, arena, letters, &loaded, err);
}

/* An arrival is not a row of the timeline, which would double the cost of ingest: it is read off
 * the letter's row. */
static TimelineEntry *arrival_entry(Arena *arena, const Letter *letter, PartKind kind, Id arrival)
{
    TimelineEntry *entry = PROTO_NEW(arena, timeline_entry);
    entry->time = timestamp_new(arena, id_time_us(arrival));
    entry->step = kind == PART_REPORT ? STEP__STEP_REPORTED : STEP__STEP_DRAINED;
    if (kind == PART_DRAINED && letter->source)
        entry->detail =
            arena_printf(arena, "from %s on %s", letter->source->queue, letter->source->broker);
    return entry;
}

/* Changes come in order of revision, and arrivals are then fitted in by time. */
static void insert_entry(Arena *arena, Letter *letter, TimelineEntry *entry, bool by_time)
{
    ARENA_APPEND(arena, letter->timeline, letter->n_timeline, entry);
    for (size_t i = letter->n_timeline - 1; by_time && i > 0; i--) {
        const Timestamp *earlier = letter->timeline[i - 1]->time;
        if (!earlier || timestamp_to_us(earlier) <= timestamp_to_us(entry->time))
            break;
        letter->timeline[i] = letter->timeline[i - 1];
        letter->timeline[i - 1] = entry;
    }
}

bool letters_load_timelines(Db *db, Letter **letters, size_t count, Arena *arena, Error *err)
{
    Id *ids = ARENA_NEW(arena, Id, count);
    for (size_t i = 0; i < count; i++) {
        ids[i] = id_of(letters[i]->id);
        letters[i]->n_timeline = 0;
    }
    g_autoptr(Rows) changes = NULL;
    g_autoptr(Rows) arrivals = NULL;
    DbValues wanted = DB_VALUES(db_ids(arena, ids, count));
    if (!db_defer_query(db, sql_timelines_load, wanted, err) ||
        !db_query(db, sql_arrivals_load, wanted, &arrivals, err) ||
        !db_deferred_rows(db, sql_timelines_load, &changes, err))
        return false;
    while (rows_next(changes)) {
        Letter *letter = letters[rows_int(changes)];
        TimelineEntry *entry =
            proto_unpack_own(arena, &timeline_entry__descriptor, rows_bytes(changes));
        if (entry)
            insert_entry(arena, letter, entry, false);
    }
    while (rows_next(arrivals)) {
        Letter *letter = letters[rows_int(arrivals)];
        PartKind kind = (PartKind)rows_int(arrivals);
        insert_entry(arena, letter, arrival_entry(arena, letter, kind, rows_id(arrivals)), true);
    }
    return true;
}

bool letter_get(Db *db, Id id, Arena *arena, Letter **out, Error *err)
{
    Letter *letter = NULL;
    size_t loaded = 0;
    if (!letters_load(db, &id, 1, SIZE_MAX, arena, &letter, &loaded, err))
        return false;
    if (!letter)
        return error_set(err, ERROR_NOT_FOUND, "there is no letter %s", id_format(arena, id));
    if (!letters_load_timelines(db, &letter, 1, arena, err))
        return false;
    *out = letter;
    return true;
}
