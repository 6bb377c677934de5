/* store/upkeep.c: makes partitions, and expires dedupe keys, waiting parts and events. */
#include "store/upkeep.h"

#include "base/clock.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

enum {
    EXPIRY_CHUNK = 20000
};

bool upkeep_prepare_months(Db *db, int64_t now_us, Error *err)
{
    return month_ensure(db, month_of(now_us), err) && month_ensure(db, month_of(now_us) + 1, err);
}

bool upkeep_expire(Db *db, const Config *config, int64_t now_us, bool *more, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    /* Past its window a half no longer pairs, but still puts a late twin in doubt. */
    Id unpaired_since = id_floor(now_us - config->pairing_window_us - 7 * DAY_US);
    if (!db_query(db, sql_upkeep_expire,
                  DB_VALUES(db_bound(id_floor(now_us - config->dedupe_window_us)),
                            db_bound(unpaired_since), db_int(EXPIRY_CHUNK)),
                  &rows, err))
        return false;
    *more = rows_next(rows) && rows_int(rows) == EXPIRY_CHUNK;
    return true;
}
