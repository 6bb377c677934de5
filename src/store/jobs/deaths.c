/* store/jobs/deaths.c: adds second deaths to their jobs. */
#include "store/jobs/deaths.h"

#include "store/pg/statement.h"

bool jobs_count_second_deaths(Db *db, const SecondDeath *deaths, size_t count, Error *err)
{
    if (count == 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    DbArray *jobs = db_array_new(arena, db_id((Id){0}));
    DbArray *letters = db_array_new(arena, db_id((Id){0}));
    for (size_t i = 0; i < count; i++) {
        db_array_add(jobs, db_id(deaths[i].job));
        db_array_add(letters, db_id(deaths[i].letter));
    }
    return db_execute(db, sql_jobs_lock, DB_VALUES(db_array(jobs)), err) &&
           db_execute(db, sql_jobs_count_deaths, DB_VALUES(db_array(jobs), db_array(letters)), err);
}
