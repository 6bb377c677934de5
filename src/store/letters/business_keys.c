/* store/letters/business_keys.c: the table business_key. */
#include "store/letters/business_keys.h"

#include "base/clock.h"
#include "store/pg/statement.h"

/* Another replica may be committing letters without a new key right now, by its own clock. */
#define REGISTRATION_MARGIN_US (10 * SECOND_US)

bool business_keys_register(Db *db, const BusinessKeys *keys, Error *err)
{
    Id since = id_floor(clock_now_us() + REGISTRATION_MARGIN_US);
    for (size_t i = 0; i < keys->count; i++) {
        const BusinessKey *key = &keys->items[i];
        if (!db_execute(db, sql_business_key_register,
                        DB_VALUES(db_text(key->name), db_text(key->field.text), db_id(since)), err))
            return false;
    }
    return true;
}

bool business_key_coverage(Db *db, const BusinessKey *key, KeyCoverage *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_business_key_get, DB_VALUES(db_text(key->name), db_text(key->field.text)),
                  &rows, err))
        return false;
    *out = (KeyCoverage){.indexed_since = id_ceiling()};
    if (rows_next(rows)) {
        out->indexed_since = rows_id(rows);
        out->found = rows_int(rows);
        out->missing = rows_int(rows);
    }
    return true;
}

bool business_keys_forget_others(Db *db, const BusinessKeys *keys, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbArray *names = db_array_new(arena, db_text(""));
    DbArray *fields = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < keys->count; i++) {
        db_array_add(names, db_text(keys->items[i].name));
        db_array_add(fields, db_text(keys->items[i].field.text));
    }
    return db_defer(db, sql_business_keys_forget, DB_VALUES(db_array(names), db_array(fields)),
                    err);
}
