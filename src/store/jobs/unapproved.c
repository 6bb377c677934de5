/* store/jobs/unapproved.c: the table unapproved. */
#include "store/jobs/unapproved.h"

#include "store/pg/statement.h"

bool unapproved_lock(Db *db, Error *err)
{
    return db_execute(db, sql_unapproved_lock, DB_NO_VALUES, err);
}

bool unapproved_sum(Db *db, const ApprovalPolicy *policy, Numbers person, bool is_erasure,
                    Weight *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_unapproved_sum,
                  DB_VALUES(db_ints(arena, person.items, person.count), db_bool(is_erasure),
                            db_real((double)policy->window_us / (double)SECOND_US)),
                  &rows, err))
        return false;
    rows_next(rows);
    *out = (Weight){.letters = (uint64_t)rows_int(rows)};
    return sum_restore(rows_text(rows, arena), &out->amount) ||
           error_set(err, ERROR_CORRUPT, "the sum of earlier replays is not a number");
}

bool unapproved_add(Db *db, Id id, Numbers person, bool is_erasure, const Weight *weight,
                    int64_t begins_us, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_execute(
        db, sql_unapproved_add,
        DB_VALUES(db_id(id), db_bool(is_erasure), db_ints(arena, person.items, person.count),
                  db_int((int64_t)weight->letters), db_text(sum_format(arena, &weight->amount)),
                  db_if(begins_us != 0, db_time(begins_us))),
        err);
}

bool unapproved_sweep(Db *db, Error *err)
{
    return db_execute(db, sql_unapproved_sweep, DB_NO_VALUES, err);
}
