/* store/watch/loop_memory.c: the table `rule_trait`. */
#include "store/watch/loop_memory.h"

#include "store/pg/statement.h"

enum {
    SAVE_RECORDS = 10000
};

bool loop_memory_load(Db *db, LoopMemory *memory, const int64_t *keys, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (count == 0)
        return true;
    if (!db_query(db, sql_rule_traits_load, DB_VALUES(db_ints(arena, keys, count)), &rows, err))
        return false;
    while (rows_next(rows)) {
        int64_t key = rows_int(rows);
        if (loop_memory_find(memory, key))
            continue;
        LoopRecord *record = loop_memory_get(memory, key);
        record->time_us = rows_time(rows);
        record->sends = (uint32_t)rows_int(rows);
        record->out = (uint32_t)rows_int(rows);
        record->out_before = (uint32_t)rows_int(rows);
        record->strangers = (uint32_t)rows_int(rows);
        record->last_stranger = rows_int(rows);
    }
    return true;
}

static int key_order(const void *a, const void *b)
{
    int64_t left = (*(LoopRecord *const *)a)->key;
    int64_t right = (*(LoopRecord *const *)b)->key;
    return (left > right) - (left < right);
}

static bool save_some(Db *db, void *const *records, size_t count, int64_t keep_us, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbTable table = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const LoopRecord *record = records[i];
        db_table_add(&table,
                     DB_VALUES(db_int(record->key), db_time(record->time_us), db_int(record->sends),
                               db_int(record->out), db_int(record->out_before),
                               db_int(record->strangers), db_int(record->last_stranger)));
    }
    return db_execute(db, sql_rule_traits_save, db_table_values(&table, DB_VALUES(db_int(keep_us))),
                      err);
}

bool loop_memory_save(Db *db, const LoopMemory *memory, int64_t keep_us, Error *err)
{
    const GPtrArray *records = loop_memory_records(memory);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; i < records->len; i++)
        if (((const LoopRecord *)records->pdata[i])->is_changed)
            g_ptr_array_add(changed, records->pdata[i]);
    g_ptr_array_sort(changed, key_order);
    for (guint i = 0; i < changed->len; i += SAVE_RECORDS)
        if (!save_some(db, changed->pdata + i, MIN(changed->len - i, SAVE_RECORDS), keep_us, err))
            return false;
    return true;
}
