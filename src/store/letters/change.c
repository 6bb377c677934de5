/* store/letters/change.c: locking letters and moving them between states. */
#include "store/letters/change.h"

#include "base/clock.h"
#include "store/letters/hashes.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

#include <stdlib.h>

bool change_lock(Db *db, const Id *ids, size_t count, Arena *arena, LetterStatus **out,
                 size_t *out_count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!months_fence(db, ids, count, err) ||
        !db_query(db, sql_letters_lock, DB_VALUES(db_ids(arena, ids, count)), &rows, err))
        return false;
    *out_count = rows_count(rows);
    *out = ARENA_NEW(arena, LetterStatus, *out_count);
    for (LetterStatus *status = *out; rows_next(rows); status++) {
        status->id = rows_id(rows);
        status->cause = rows_int(rows);
        status->state = (State)rows_int(rows);
        status->doubt = (Doubt)rows_int(rows);
        status->revision = (uint32_t)rows_int(rows);
        status->job = rows_id(rows);
        status->prior_state = (State)rows_int(rows);
    }
    return true;
}

LetterStatus *change_find(LetterStatus *locked, size_t count, Id id)
{
    return count > 0 ? bsearch(&id, locked, count, sizeof *locked, id_order) : NULL;
}

static void update_status(const Change *change, Tally *tally)
{
    LetterStatus *status = change->status;
    State before = status->state;
    letter_apply(status, change->event);
    if (status->state != before) {
        tally_add(tally, status->id, status->cause, before, -1);
        tally_add(tally, status->id, status->cause, status->state, 1);
    }
    if (id_is_set(change->job))
        status->job = change->job;
}

bool change_apply(Db *db, const Change *changes, size_t count, Tally *tally, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GByteArray) timeline = g_byte_array_new();
    DbTable letters = {.arena = arena};
    Bytes entry = {0};
    g_assert(db_in_transaction(db)); /* Or else the locks are gone. */
    for (size_t i = 0; i < count; i++) {
        const Change *change = &changes[i];
        const LetterStatus *status = change->status;
        update_status(change, tally);
        int64_t target = change->target ? origin_hash(change->target) : 0;
        db_table_add(
            &letters,
            DB_VALUES(db_id(status->id), db_int(status->state), db_int(status->doubt),
                      db_int(status->revision), db_id(status->job), db_int(status->prior_state),
                      db_if(change->target != NULL, db_int(target)), db_int(change->digest.body),
                      db_int(change->digest.correlation_id), db_int(change->digest.key)));
        if (!change->entry)
            continue;
        if (i == 0 || change->entry != changes[i - 1].entry)
            entry = proto_pack(arena, change->entry);
        db_copy_add(timeline, DB_VALUES(db_id(status->id), db_int4((int32_t)status->revision),
                                        db_bytes(entry)));
    }
    return count == 0 ||
           (db_execute(db, sql_letters_change,
                       db_table_values(&letters, DB_VALUES(db_time(clock_now_us()))), err) &&
            db_copy(db, sql_timeline_copy, timeline, err));
}
