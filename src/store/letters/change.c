/* store/letters/change.c: locking letters and moving them between states. */
#include "store/letters/change.h"

#include "base/clock.h"
#include "store/blocks/blocks.h"
#include "store/letters/hashes.h"
#include "store/letters/months.h"
#include "store/letters/row.h"
#include "store/pg/statement.h"

#include <stdlib.h>

static void apply_holds(Rows *holds, LetterStatus *locked, size_t count)
{
    while (rows_next(holds)) {
        LetterStatus *status = change_find(locked, count, rows_id(holds));
        if (!status)
            continue;
        letter_apply(status, LETTER_CLAIMED);
        status->job = rows_id(holds);
    }
}

bool change_lock(Db *db, const Id *ids, size_t count, Arena *arena, LetterStatus **out,
                 size_t *out_count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    g_autoptr(Rows) holds = NULL;
    DbValues wanted = db_id_set(arena, ids, count);
    /* The holds are read by a later statement, which sees what the lock has waited for. */
    if (!months_fence(db, ids, count, err) || !db_defer_query(db, sql_letters_lock, wanted, err) ||
        !db_query(db, sql_holds_load, wanted, &holds, err) ||
        !db_deferred_rows(db, sql_letters_lock, &rows, err))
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
        status->success = success_of_column(rows_int(rows));
    }
    apply_holds(holds, *out, *out_count);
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

static void add_hold(GByteArray *holds, const Change *change, int64_t now_us)
{
    bool is_send = change->target != NULL;
    Bytes id = change->message_id;
    db_copy_add(holds, DB_VALUES(db_id(change->status->id), db_id(change->status->job),
                                 db_if(is_send, db_int(is_send ? origin_hash(change->target) : 0)),
                                 db_if(is_send, db_time(now_us)),
                                 db_if(is_send, db_int(change->digest.body)),
                                 db_if(id.len > 0, db_int(lookup_hash(TERM_MESSAGE_ID, NULL, id))),
                                 db_if(is_send, db_int4(change->digest.correlation_id)),
                                 db_if(is_send, db_int4(change->digest.key))));
}

bool change_apply(Db *db, const Change *changes, size_t count, Tally *tally, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GByteArray) holds = g_byte_array_new();
    g_autoptr(GByteArray) timeline = g_byte_array_new();
    DbTable letters = {.arena = arena};
    DbTable sent = {.arena = arena};
    Bytes entry = {0};
    int64_t now_us = clock_now_us();
    g_assert(db_in_transaction(db)); /* Or else the locks are gone. */
    for (size_t i = 0; i < count; i++) {
        const Change *change = &changes[i];
        const LetterStatus *status = change->status;
        update_status(change, tally);
        if (change->event == LETTER_CLAIMED)
            add_hold(holds, change, now_us);
        else
            db_table_add(&letters,
                         DB_VALUES(db_id(status->id), db_int(status->state), db_int(status->doubt),
                                   db_int(status->revision), db_id(status->job),
                                   db_int(success_column(status->success))));
        if (change->message_id.len > 0)
            db_table_add(&sent,
                         DB_VALUES(db_int(lookup_hash(TERM_MESSAGE_ID, NULL, change->message_id)),
                                   db_id(status->id)));
        if (!change->entry)
            continue;
        if (i == 0 || change->entry != changes[i - 1].entry)
            entry = proto_pack(arena, change->entry);
        db_copy_add(timeline, DB_VALUES(db_id(status->id), db_int4((int32_t)status->revision),
                                        db_bytes(entry)));
    }
    return db_defer_table(db, sql_sent_add, &sent, err) &&
           db_defer_table(db, sql_letters_change, &letters, err) &&
           db_copy(db, sql_hold_copy, holds, err) && db_copy(db, sql_timeline_copy, timeline, err);
}

bool change_delete(Db *db, const Id *ids, size_t count, Deletion deletion, Tally *tally,
                   uint64_t *deleted, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    DbValues letters = DB_VALUES(db_ids(arena, ids, count));
    if (!db_defer(db, sql_timelines_delete, letters, err) ||
        !db_query(db, sql_letters_delete, letters, &rows, err))
        return false;
    *deleted = rows_count(rows);
    PartPlace *places = ARENA_NEW(arena, PartPlace, 2 * rows_count(rows));
    size_t place_count = 0;
    DbTable sent = {.arena = arena};
    while (rows_next(rows)) {
        Id id = rows_id(rows);
        int64_t cause = rows_int(rows);
        tally_add(tally, id, cause, (State)rows_int(rows), -1);
        int64_t failed_at_us = rows_time(rows);
        if (deletion == DELETED_FOR_GOOD)
            tally_add_failure(tally, cause, failed_at_us, -1);
        for (PartKind kind = PART_REPORT; kind <= PART_DRAINED; kind++) {
            places[place_count] = (PartPlace){rows_id(rows), id, kind};
            place_count += id_is_set(places[place_count].block);
        }
        int64_t message_id = rows_int(rows);
        if (message_id != 0)
            db_table_add(&sent, DB_VALUES(db_int(message_id), db_id(id)));
    }
    return db_defer_table(db, sql_sent_delete, &sent, err) &&
           blocks_remove(db, places, place_count, err);
}
