/* store/intake/rights.c: asks the catalog, since no one trial letter touches every table. */
#include "store/intake/rights.h"

#include "store/pg/statement.h"

bool intake_check_rights(Db *db, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_intake_rights, DB_NO_VALUES, &rows, err))
        return false;
    rows_next(rows);
    const char *role = rows_text(rows, arena);
    const char *missing = rows_text(rows, arena);
    return *missing == '\0' ||
           error_set(err, ERROR_FORBIDDEN, "permission denied: PostgreSQL's role %s lacks %s", role,
                     missing);
}
