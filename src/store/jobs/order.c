/* store/jobs/order.c: PostgreSQL sorts the letters, and remembers which accounts have stopped. */
#include "store/jobs/order.h"

#include "store/jobs/plans.h"
#include "store/pg/statement.h"

bool plan_order(Db *db, Id job, bool dry_run, const int64_t *skipping, size_t skipping_count,
                Arena *arena, OrderOutcome *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    db_set_timeout(db, SORT_TIMEOUT_US);
    if (!db_query(db, sql_plan_order,
                  DB_VALUES(db_id(job), db_bool(dry_run), db_ints(arena, skipping, skipping_count),
                            db_text(ORDER_HELD_BACK)),
                  &rows, err))
        return false;
    rows_next(rows);
    out->held_back = (uint64_t)rows_int(rows);
    out->left_out = (uint64_t)rows_int(rows);
    out->remaining = (uint64_t)rows_int(rows);
    out->longest = (uint64_t)rows_int(rows);
    out->spans_targets = rows_bool(rows);
    out->spans_lanes = rows_bool(rows);
    out->listed.items = rows_ids(rows, arena, &out->listed.count);
    out->behind = rows_ids(rows, arena, &out->listed.count);
    return true;
}

bool plan_order_forget(Db *db, Id job, Error *err)
{
    return db_execute(db, sql_plan_order_forget, DB_VALUES(db_id(job)), err);
}

bool job_chunk_order(Db *db, Id job, Arena *arena, Chunk *chunk, Error *err)
{
    DbArray *letters = db_array_new(arena, db_id((Id){0}));
    for (size_t i = 0; i < chunk->count; i++)
        db_array_add(letters, db_id(chunk->items[i].letter));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_accounts_load, DB_VALUES(db_id(job), db_array(letters)), &rows, err))
        return false;
    AccountStatus *accounts = ARENA_NEW(arena, AccountStatus, chunk->count);
    for (AccountStatus *each = accounts; rows_next(rows); each++) {
        each->account = rows_int(rows);
        each->stopped_by = rows_id(rows);
    }
    order_fit_chunk(arena, chunk, accounts);
    return true;
}
