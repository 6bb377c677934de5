/* store/archive/rebuild.c: calls to the rebuild_ functions, each in a transaction that holds the
 * lease: a replica that was presumed lost must not swap in another's half-made copy. */
#include "store/archive/rebuild.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "store/archive/runs.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

typedef struct {
    Id lease;
    int month;
} Rebuild;

static DbValue month_bound(int month)
{
    return db_bound(id_floor(month_start_us(month)));
}

static bool call(Db *db, const Rebuild *rebuild, const char *sql, Error *err)
{
    int month = rebuild->month;
    DbValues values = DB_VALUES(db_int4(month), month_bound(month), month_bound(month + 1));
    if (sql == sql_rebuild_copy || sql == sql_rebuild_abandon)
        values.count = 1;
    return lease_begin(db, rebuild->lease, err) &&
           (sql != sql_rebuild_swap || db_execute(db, sql_short_timeout, DB_NO_VALUES, err)) &&
           db_execute(db, sql, values, err) && db_commit(db, err);
}

static bool abandon(Db *db, void *rebuild, Error *err)
{
    return call(db, rebuild, sql_rebuild_abandon, err);
}

static bool begin(Db *db, void *rebuild, Error *err)
{
    return call(db, rebuild, sql_rebuild_begin, err);
}

static bool swap(Db *db, void *rebuild, Error *err)
{
    return call(db, rebuild, sql_rebuild_catch_up, err) && call(db, rebuild, sql_rebuild_swap, err);
}

bool month_rebuild(Db *db, Id lease, int month, Error *err)
{
    Rebuild rebuild = {lease, month};
    if (retry_after_timeouts(db, abandon, &rebuild, err) &&
        retry_after_timeouts(db, begin, &rebuild, err) &&
        call(db, &rebuild, sql_rebuild_copy, err) &&
        WITH_FAILPOINTS("archive.swap", retry_after_timeouts(db, swap, &rebuild, err), err))
        return true;

    /* If this fails too, the month stays unsettled, and the next try does it. */
    Error ignored;
    db_rollback(db);
    abandon(db, &rebuild, &ignored);
    return false;
}

bool month_reclaim(Db *db, Id lease, int month, Error *err)
{
    Rebuild rebuild = {lease, month};
    g_autoptr(Rows) worthwhile = NULL;
    if (!retry_after_timeouts(db, abandon, &rebuild, err) ||
        !db_query(db, sql_rebuild_is_worthwhile, DB_VALUES(db_int(month)), &worthwhile, err))
        return false;
    if (!rows_next(worthwhile) || !rows_bool(worthwhile))
        return month_clear_lookups(db, month, err);
    return month_rebuild(db, lease, month, err) ||
           error_wrap(err, "its letters are archived, but their disk space is not free yet");
}

bool month_clear_lookups(Db *db, int month, Error *err)
{
    return db_execute(db, sql_lookups_delete_orphans,
                      DB_VALUES(month_bound(month), month_bound(month + 1)), err);
}
