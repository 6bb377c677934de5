/* store/watch/rules.c: the table `rule`. */
#include "store/watch/rules.h"

#include "store/watch/names.h"

bool rules_find_due(Db *db, TextList names, bool *due, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_rules_due, DB_VALUES(db_names(arena, names)), &rows, err))
        return false;
    while (rows_next(rows))
        due[rows_int(rows)] = true;
    return true;
}

bool rule_claim(Db *db, const char *name, bool *claimed, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_rule_claim, DB_VALUES(db_text(name)), &rows, err))
        return false;
    *claimed = rows_count(rows) > 0;
    return true;
}

bool rule_record(Db *db, const char *name, const RuleCounts *counts, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    if (id_is_set(counts->job) &&
        !db_execute(db, sql_rule_job_add, DB_VALUES(db_text(name), db_id(counts->job)), err))
        return false;
    return db_execute(
        db, sql_rule_record,
        DB_VALUES(db_text(name), db_int((int64_t)counts->done), db_int((int64_t)counts->exhausted),
                  db_int((int64_t)counts->too_old), db_int((int64_t)counts->unsendable),
                  db_text(counts->error), db_int(counts->rest_us),
                  db_ints(arena, counts->exhausted_causes, counts->exhausted)),
        err);
}

bool rules_read_progress(Db *db, Rule **rules, size_t count, Arena *arena, Error *err)
{
    DbArray *names = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < count; i++)
        db_array_add(names, db_text(rules[i]->name));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_rules_progress, DB_VALUES(db_array(names)), &rows, err))
        return false;
    for (size_t i = 0; rows_next(rows); i++) {
        Rule *rule = rules[i];
        rule->waiting_count = (uint64_t)rows_int(rows);
        rule->done_count = (uint64_t)rows_int(rows);
        rule->exhausted_count = (uint64_t)rows_int(rows);
        rule->too_old_count = (uint64_t)rows_int(rows);
        rule->unsendable_count = (uint64_t)rows_int(rows);
        rule->job_count = (uint64_t)rows_int(rows);
        rule->last_job_id = id_format(arena, rows_id(rows));
        rule->last_time = rows_timestamp(rows, arena);
        rule->last_error = rows_text(rows, arena);
    }
    return true;
}
