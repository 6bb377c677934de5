/* store/jobs/turns.c: an advisory lock for each target. */
#include "store/jobs/turns.h"

#include "store/letters/hashes.h"
#include "store/pg/statement.h"

bool target_turn_take(Store *store, const Origin *target, Db **holder, bool *is_taken, Error *err)
{
    *is_taken = false;
    /* A spare one, since the job needs another connection to claim its letters. */
    if (!*holder && (*holder = store_acquire_spare(store)) && !db_begin(*holder, err))
        return false;
    g_autoptr(Rows) rows = NULL;
    if (*holder && !db_query(*holder, sql_target_turn_take,
                             DB_VALUES(db_int4((int32_t)origin_hash(target))), &rows, err))
        return false;
    *is_taken = rows && rows_next(rows) && rows_bool(rows);
    return true;
}
