/* store/letters/months.c: calls to the functions create_month and fence_months. */
#include "store/letters/months.h"

#include "base/clock.h"
#include "base/thread.h"
#include "store/pg/statement.h"

#define ATTEMPTS_MAX 12

int month_of_id(Id id)
{
    return month_of(id_time_us(id));
}

bool month_ensure(Db *db, int month, Error *err)
{
    return db_execute(db, sql_month_create,
                      DB_VALUES(db_int4(month), db_bound(id_floor(month_start_us(month))),
                                db_bound(id_floor(month_start_us(month + 1)))),
                      err);
}

bool months_fence(Db *db, const Id *ids, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbArray *months = db_array_new(arena, db_int4(0));
    int previous = -1;
    for (size_t i = 0; i < count; i++) {
        int month = month_of_id(ids[i]);
        if (month != previous)
            db_array_add(months, db_int4(month));
        previous = month;
    }
    return db_defer(db, sql_months_fence, DB_VALUES(db_array(months)), err);
}

bool letters_end_time(Db *db, int64_t *time_us, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_letters_latest, DB_NO_VALUES, &rows, err))
        return false;
    rows_next(rows);
    *time_us = id_time_us(rows_id(rows)) + 1;
    int archived = (int)rows_int(rows);
    if (archived > 0)
        *time_us = MAX(*time_us, month_start_us(archived + 1));
    return true;
}

bool retry_after_timeouts(Db *db, Transaction *transaction, void *context, Error *err)
{
    for (unsigned failures = 1; !transaction(db, context, err); failures++) {
        /* After a timeout the transaction is still there; after a lost connection it is not. */
        bool timed_out = err->code == ERROR_UNAVAILABLE && db_in_transaction(db);
        db_rollback(db);
        if (!timed_out || failures == ATTEMPTS_MAX)
            return false;
        g_usleep((gulong)backoff_us(failures, 200 * MILLISECOND_US, SECOND_US));
    }
    return true;
}
