/* store/causes/lists.c: the table cause_list. */
#include "store/causes/lists.h"

#include "store/pg/statement.h"

bool kept_list_load(Db *db, KeptList *list, int32_t chunk, Arena *arena, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_cause_list_load, DB_VALUES(db_id(list->key), db_int4(chunk + 1)), &rows,
                  err))
        return false;
    if (rows_next(rows)) {
        list->saves = rows_int(rows);
        list->progress = bytes_copy(arena, rows_bytes(rows));
        list->content = bytes_copy(arena, rows_bytes(rows));
    }
    return true;
}

bool kept_list_save(Db *db, const KeptList *list, const int64_t *starts, size_t start_count,
                    bool *is_saved, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) saved = NULL;
    DbValues values =
        DB_VALUES(db_id(list->key), db_bytes(list->progress), db_bytes(list->content),
                  db_if(start_count > 0, db_ints(arena, starts, start_count)), db_int(list->saves));
    bool is_new = list->saves == 0;
    values.count -= is_new; /* Only an update takes the last. */
    if ((is_new && !kept_lists_expire(db, err)) ||
        !db_query(db, is_new ? sql_cause_list_add : sql_cause_list_update, values, &saved, err))
        return error_wrap(err, "keeping the list for its next page");
    *is_saved = rows_count(saved) > 0;
    return true;
}

bool kept_lists_expire(Db *db, Error *err)
{
    return db_execute(db, sql_cause_lists_expire, DB_NO_VALUES, err);
}
