/* store/pg/health.c: reading the server's settings. */
#include "store/pg/health.h"

#include "base/clock.h"
#include "store/pg/connection.h"
#include "store/pg/statement.h"

bool store_facts(Db *db, Arena *arena, StoreFacts *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_server_facts, DB_NO_VALUES, &rows, err))
        return false;
    rows_next(rows);
    out->place = arena_printf(arena, "%s:%s/%s", PQhost(db->pg), PQport(db->pg), PQdb(db->pg));
    out->version = rows_text(rows, arena);
    out->major_version = (int)rows_int(rows);
    out->encoding = rows_text(rows, arena);
    out->fsync = rows_bool(rows);
    out->full_page_writes = rows_bool(rows);
    out->clock_skew_us = clock_now_us() - rows_time(rows);
    out->synchronous_standbys = rows_text(rows, arena);
    out->has_standby = rows_bool(rows);
    return true;
}

bool store_identity(Db *db, Id *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_store_identity, DB_NO_VALUES, &rows, err))
        return false;
    if (!rows_next(rows))
        return error_set(err, ERROR_CORRUPT, "the table store_identity is empty");
    *out = rows_id(rows);
    return true;
}

bool store_check_room(Db *db, Error *err)
{
    return db_execute(db, sql_disk_room, DB_NO_VALUES, err);
}

bool store_cautious_now(Db *db, int64_t *now_us, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_server_time, DB_NO_VALUES, &rows, err))
        return false;
    rows_next(rows);
    int64_t theirs_us = rows_time(rows);
    int64_t ours_us = clock_now_us();
    *now_us = MIN(ours_us, theirs_us);
    return true;
}
