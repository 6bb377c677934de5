/* store/archive/due.c: a letter is deleted under its row lock. A change that races with it either
 * comes first and keeps the letter in the store, or finds it gone. */
#include "store/archive/due.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

enum {
    CHUNK_LETTERS = 1000
};

/* A `limit` of 0 is left out. */
static bool query_due(Db *db, const char *sql, const RunOrder *order, int month, Id after,
                      size_t limit, Rows **rows, Error *err)
{
    DbValues values = DB_VALUES(
        db_bound(id_is_set(after) ? after : id_floor(month_start_us(month))),
        db_bound(id_floor(month_start_us(month + 1))), db_bound(id_floor(order->handled_before_us)),
        db_bound(id_floor(order->open_before_us)), db_int((int64_t)limit));
    values.count -= limit == 0;
    return db_query(db, sql, values, rows, err);
}

bool due_count(Db *db, const RunOrder *order, int month, uint64_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!query_due(db, sql_due_count, order, month, (Id){0}, 0, &rows, err))
        return false;
    *count = rows_next(rows) ? (uint64_t)rows_int(rows) : 0;
    return true;
}

static DueLetters read_letters(Rows *rows, Arena *arena)
{
    DueLetters letters = {ARENA_NEW(arena, DueLetter, rows_count(rows)), rows_count(rows)};
    for (DueLetter *letter = letters.items; rows_next(rows); letter++) {
        letter->id = rows_id(rows);
        letter->revision = (uint32_t)rows_int(rows);
        letter->size = (size_t)rows_int(rows);
        letter->cause = rows_int(rows);
    }
    return letters;
}

bool due_list(Db *db, const RunOrder *order, int month, Id after, size_t limit, Arena *arena,
              DueLetters *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_begin(db, err) || !query_due(db, sql_due_list, order, month, after, limit, &rows, err))
        return false;
    db_rollback(db);
    *out = read_letters(rows, arena);
    return true;
}

static bool count_in_run(Db *db, const RunOrder *order, int month, size_t moved, size_t stayed,
                         Error *err)
{
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.actor = order->actor;
    entry.action = "archive";
    entry.note = order->note;
    entry.count = moved;
    return (moved == 0 || audit_write(db, order->id, &entry, (Numbers){0}, err)) &&
           db_execute(db, sql_archive_run_count,
                      DB_VALUES(db_id(order->id), db_int((int64_t)moved), db_int((int64_t)stayed),
                                db_int(month)),
                      err);
}

static bool delete_chunk(Db *db, const RunOrder *order, const DueLetter *letters, size_t count,
                         GArray *changed, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id *ids = ARENA_NEW(arena, Id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = letters[i].id;
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    if (!lease_begin(db, order->lease, err) ||
        !change_lock(db, ids, count, arena, &locked, &locked_count, err))
        return false;

    Tally *tally = tally_new(arena);
    size_t leaving = 0;
    for (const DueLetter *letter = letters; letter < letters + count; letter++) {
        const LetterStatus *now = change_find(locked, locked_count, letter->id);
        if (!now || now->revision != letter->revision || now->cause != letter->cause) {
            g_array_append_val(changed, letter->id);
            continue;
        }
        g_assert(now->state != STATE__STATE_REPLAYING); /* A claim raises the revision. */
        ids[leaving++] = now->id;
    }
    uint64_t deleted = 0;
    return change_delete(db, ids, leaving, DELETED_TO_ARCHIVE, tally, &deleted, err) &&
           count_in_run(db, order, month_of_id(letters->id), leaving, count - leaving, err) &&
           tally_flush(db, tally, err) &&
           WITH_FAILPOINTS("archive.delete_letters", db_commit(db, err), err);
}

bool due_delete(Db *db, const RunOrder *order, DueLetters letters, GArray *changed, Error *err)
{
    for (size_t done = 0; done < letters.count; done += CHUNK_LETTERS)
        if (!delete_chunk(db, order, letters.items + done, MIN(CHUNK_LETTERS, letters.count - done),
                          changed, err))
            return false;
    return true;
}

bool due_leave(Db *db, const RunOrder *order, size_t count, Error *err)
{
    return count == 0 || count_in_run(db, order, 0, 0, count, err);
}

bool stored_revisions(Db *db, const Id *ids, size_t count, Arena *arena, DueLetters *out,
                      Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_letters_revisions, DB_VALUES(db_ids(arena, ids, count)), &rows, err))
        return false;
    *out = read_letters(rows, arena);
    return true;
}
