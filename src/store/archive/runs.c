/* store/archive/runs.c: the tables archive_run and archive_lease. */
#include "store/archive/runs.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "protobuf/proto.h"
#include "store/pg/statement.h"

static DbValue time_or_null(int64_t time_us)
{
    return db_if(time_us > 0, db_time(time_us));
}

static DbValue seconds(int64_t duration_us)
{
    return db_real((double)duration_us / SECOND_US);
}

static bool add(Db *db, const RunOrder *order, uint64_t total, const char *known_failure,
                Error *err)
{
    g_autoptr(Rows) added = NULL;
    return db_query_durably(db, sql_archive_run_add,
                            DB_VALUES(db_id(order->id), db_text(order->actor), db_text(order->note),
                                      db_bool(order->automatic),
                                      time_or_null(order->handled_before_us),
                                      time_or_null(order->open_before_us), db_int((int64_t)total),
                                      db_text(known_failure)),
                            &added, err);
}

bool run_add(Db *db, const RunOrder *order, uint64_t total, Error *err)
{
    return add(db, order, total, NULL, err);
}

bool run_add_for_erasure(Db *db, const RunOrder *order, const char *known_failure, Error *err)
{
    return add(db, order, 0, known_failure, err);
}

bool run_get(Db *db, Id id, Arena *arena, ArchiveRun **out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_archive_run_get, DB_VALUES(db_id(id)), &rows, err))
        return false;
    *out = NULL;
    if (!rows_next(rows))
        return !id_is_set(id) ||
               error_set(err, ERROR_NOT_FOUND, "there is no archive run %s", id_format(arena, id));
    ArchiveRun *run = *out = PROTO_NEW(arena, archive_run);
    id = rows_id(rows);
    run->id = id_format(arena, id);
    run->create_time = timestamp_new(arena, id_time_us(id));
    run->state = (RunState)rows_int(rows);
    run->actor = rows_text(rows, arena);
    run->total = (uint64_t)rows_int(rows);
    run->moved = (uint64_t)rows_int(rows);
    run->stayed = (uint64_t)rows_int(rows);
    run->error = rows_text(rows, arena);
    run->end_time = rows_timestamp(rows, arena);
    Bytes receipt = rows_bytes(rows);
    if (receipt.len > 0)
        run->erasure = proto_unpack_own(arena, &erasure_receipt__descriptor, receipt);
    return true;
}

bool run_start(Db *db, int64_t lease_us, Arena *arena, RunOrder *out, Error *err)
{
    g_autoptr(Rows) taken = NULL;
    g_autoptr(Rows) rows = NULL;
    *out = (RunOrder){.lease = id_new(clock_now_us())};
    if (!db_query(db, sql_archive_lease_take, DB_VALUES(db_id(out->lease), seconds(lease_us)),
                  &taken, err))
        return false;
    if (rows_count(taken) == 0)
        return true;
    if (!db_query(db, sql_archive_run_start, DB_NO_VALUES, &rows, err))
        return false;
    if (!rows_next(rows))
        return lease_renew(db, out->lease, 0, err);
    out->id = rows_id(rows);
    out->actor = rows_text(rows, arena);
    out->note = rows_text(rows, arena);
    out->automatic = rows_bool(rows);
    out->handled_before_us = rows_time(rows);
    out->open_before_us = rows_time(rows);
    return true;
}

bool run_end(Db *db, const RunOrder *order, const Error *failure, const ErasureReceipt *receipt,
             Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes packed = receipt ? proto_pack(arena, receipt) : BYTES("");
    return lease_begin(db, order->lease, err) &&
           db_execute(db, sql_archive_run_end,
                      DB_VALUES(db_id(order->id), db_text(failure ? failure->message : ""),
                                db_if(receipt != NULL, db_bytes(packed))),
                      err) &&
           WITH_FAILPOINTS("archive.end", db_commit(db, err), err);
}

bool archive_last_success(Db *db, int64_t *time_us, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_archive_last_success, DB_NO_VALUES, &rows, err))
        return false;
    *time_us = rows_next(rows) ? rows_time(rows) : 0;
    return true;
}

bool lease_renew(Db *db, Id lease, int64_t lease_us, Error *err)
{
    return db_execute(db, sql_archive_lease_renew, DB_VALUES(db_id(lease), seconds(lease_us)), err);
}

bool lease_begin(Db *db, Id lease, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_begin(db, err) ||
        !db_query(db, sql_archive_lease_hold, DB_VALUES(db_id(lease)), &rows, err))
        return false;
    return rows_count(rows) > 0 ||
           error_set(err, ERROR_CANCELLED, "another replica has taken the run over");
}
