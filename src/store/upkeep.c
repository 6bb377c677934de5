/* store/upkeep.c: makes partitions, and expires dedupe keys, waiting parts and events. */
#include "store/upkeep.h"

#include "base/clock.h"
#include "store/archive/retention.h"
#include "store/letters/months.h"
#include "store/letters/pair_keys.h"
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
    g_autoptr(Rows) keys = NULL;
    g_autoptr(Rows) others = NULL;
    if (!db_query(
            db, sql_upkeep_expire_keys,
            DB_VALUES(db_bound(id_floor(now_us - config->dedupe_window_us)), db_int(EXPIRY_CHUNK)),
            &keys, err) ||
        !db_query(db, sql_upkeep_expire,
                  DB_VALUES(db_bound(id_floor(now_us - unpaired_life_us(config))),
                            db_int(EXPIRY_CHUNK), db_time(now_us - pair_key_life_us(config)),
                            db_time(now_us - config->dedupe_window_us)),
                  &others, err))
        return false;
    *more =
        rows_count(keys) == EXPIRY_CHUNK || (rows_next(others) && rows_int(others) == EXPIRY_CHUNK);
    return retention_expire_sends(db, now_us - config->dedupe_window_us, more, err);
}
