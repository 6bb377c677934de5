/* store/archive/retention.c: a letter is deleted under its row lock, at the revision that was
 * judged. A reopen, a claim or a second death either comes first and keeps it, or finds it gone. */
#include "store/archive/retention.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "store/archive/erasure.h"
#include "store/archive/rebuild.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

enum {
    EXPIRY_CHUNK = 20000
};

/* Leaves in `ids` those that are as they were judged, and that nothing needs. */
static bool lock_unneeded(Db *db, DueLetters letters, Arena *arena, IdSet *ids, Error *err)
{
    *ids = (IdSet){ARENA_NEW(arena, Id, letters.count), 0};
    for (size_t i = 0; i < letters.count; i++)
        ids->items[i] = letters.items[i].id;
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    if (!change_lock(db, ids->items, letters.count, arena, &locked, &locked_count, err))
        return false;
    DbTable unchanged = {.arena = arena};
    for (const DueLetter *due = letters.items; due < letters.items + letters.count; due++) {
        const LetterStatus *now = change_find(locked, locked_count, due->id);
        if (now && now->revision == due->revision && now->cause == due->cause &&
            state_is_handled(now->state) && !now->doubt)
            db_table_add(&unchanged,
                         DB_VALUES(db_id(now->id), db_int(month_of_id(now->id)), db_id(now->job)));
    }
    g_autoptr(Rows) rows = NULL;
    if (unchanged.row_count > 0 && !db_query(db, sql_retention_unneeded,
                                             db_table_values(&unchanged, DB_NO_VALUES), &rows, err))
        return false;
    while (rows && rows_next(rows))
        ids->items[ids->count++] = rows_id(rows);
    return true;
}

bool retention_delete(Db *db, DueLetters letters, Id audit_id, AuditEntry audit, uint64_t *deleted,
                      Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    IdSet ids;
    if (!db_begin(db, err) || !lock_unneeded(db, letters, arena, &ids, err))
        return false;
    if (ids.count == 0) {
        db_rollback(db);
        return true;
    }
    DbTable months = {.arena = arena};
    for (size_t i = 0; i < ids.count; i++)
        db_table_add(&months, DB_VALUES(db_id(ids.items[i]), db_int(month_of_id(ids.items[i]))));
    Tally *tally = tally_new(arena);
    if (!db_execute_table(db, sql_retention_note, &months, err) ||
        !change_delete(db, ids.items, ids.count, DELETED_FOR_GOOD, tally, &audit.count, err) ||
        !audit_write(db, audit_id, &audit, tally_causes(tally), err) ||
        !tally_flush(db, tally, err) ||
        !WITH_FAILPOINTS("retention.commit", db_commit(db, err), err))
        return false;
    *deleted += audit.count;
    return true;
}

bool retention_expire_sends(Db *db, int64_t before_us, bool *more, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_retention_expire_sends,
                  DB_VALUES(db_time(before_us), db_int(EXPIRY_CHUNK)), &rows, err))
        return false;
    *more |= rows_count(rows) == EXPIRY_CHUNK;
    return true;
}

bool retention_lease_take(Db *db, int64_t lease_us, Id *lease, Error *err)
{
    g_autoptr(Rows) taken = NULL;
    Id holder = id_new(clock_now_us());
    if (!db_query(db, sql_retention_lease_take,
                  DB_VALUES(db_id(holder), db_real((double)lease_us / SECOND_US)), &taken, err))
        return false;
    *lease = rows_count(taken) > 0 ? holder : (Id){0};
    return true;
}

/* What is deleted meanwhile stays counted, so a month is weighed again after it. */
static bool reclaim_month(Db *db, Id lease, int month, int64_t letters, int64_t bytes, Error *err)
{
    g_autoptr(Rows) verdict = NULL;
    if (!db_query(db, sql_retention_is_worthwhile,
                  DB_VALUES(db_int4(month), db_int(letters), db_int(bytes),
                            db_bound(id_floor(month_start_us(month))),
                            db_bound(id_floor(month_start_us(month + 1)))),
                  &verdict, err))
        return false;
    bool rebuilds = rows_next(verdict) && rows_bool(verdict);
    return (!rebuilds || month_rebuild(db, lease, month, err)) &&
           db_execute(db, sql_retention_month_settle,
                      DB_VALUES(db_int(month), db_int(letters), db_int(rebuilds ? letters : 0),
                                db_int(rebuilds ? bytes : 0)),
                      err);
}

bool retention_reclaim(Db *db, Id lease, Error *err)
{
    g_autoptr(Rows) months = NULL;
    if (!db_query(db, sql_retention_months, DB_NO_VALUES, &months, err))
        return false;
    while (rows_next(months)) {
        int month = (int)rows_int(months);
        int64_t letters = rows_int(months);
        if (!reclaim_month(db, lease, month, letters, rows_int(months), err))
            return false;
    }
    return true;
}
