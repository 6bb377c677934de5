/* store/health.c: reading the server's settings. */
#include "store/health.h"

#include "base/clock.h"
#include "store/statement.h"

bool store_facts(Db *db, Arena *arena, StoreFacts *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_server_facts, DB_NO_VALUES, &rows, err))
        return false;
    rows_next(rows);
    out->version = rows_text(rows, arena);
    out->major_version = (int)rows_int(rows);
    out->encoding = rows_text(rows, arena);
    out->fsync = rows_bool(rows);
    out->full_page_writes = rows_bool(rows);
    out->clock_skew_us = clock_now_us() - rows_time(rows);
    return true;
}
