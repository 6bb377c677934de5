/* store/letters/business_keys.c: the table business_key. */
#include "store/letters/business_keys.h"

#include "base/clock.h"
#include "store/pg/statement.h"

/* Another replica may be committing letters without a new key right now, by its own clock. */
#define REGISTRATION_MARGIN_US (10 * SECOND_US)
/* Another replica may index with a schema that was replaced, until it next asks its registry. */
#define DISTRUST_MARGIN_US (30 * SECOND_US)

const char *business_key_selector(Arena *arena, const BusinessKey *key)
{
    const Field *field = &key->field;
    return field->kind == FIELD_BODY && field->decoders
               ? arena_printf(arena, "%s %s", field->text, field->decoders->fingerprint)
               : field->text;
}

typedef struct {
    DbArray *names;
    DbArray *selectors;
} KeyColumns;

static KeyColumns columns_of(Arena *arena, const BusinessKeys *keys)
{
    KeyColumns columns = {db_array_new(arena, db_text("")), db_array_new(arena, db_text(""))};
    for (const BusinessKey *key = keys->items; key != keys->items + keys->count; key++) {
        db_array_add(columns.names, db_text(key->name));
        db_array_add(columns.selectors, db_text(business_key_selector(arena, key)));
    }
    return columns;
}

static bool register_keys(Db *db, const BusinessKeys *keys, bool is_late, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id since = id_floor(clock_now_us() + REGISTRATION_MARGIN_US);
    for (size_t i = 0; i < keys->count; i++) {
        const BusinessKey *key = &keys->items[i];
        if (!db_execute(db, sql_business_key_register,
                        DB_VALUES(db_text(key->name), db_text(business_key_selector(arena, key)),
                                  db_id(since), db_bool(is_late)),
                        err))
            return false;
    }
    return true;
}

bool business_keys_register(Db *db, const BusinessKeys *keys, Error *err)
{
    return register_keys(db, keys, false, err);
}

bool business_keys_register_late(Db *db, const BusinessKeys *keys, Error *err)
{
    return register_keys(db, keys, true, err);
}

bool business_key_coverage(Db *db, const BusinessKey *key, KeyCoverage *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_business_key_get,
                  DB_VALUES(db_text(key->name), db_text(business_key_selector(arena, key))), &rows,
                  err))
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
    KeyColumns own = columns_of(arena, keys);
    return db_defer(db, sql_business_keys_forget,
                    DB_VALUES(db_array(own.names), db_array(own.selectors)), err);
}

bool business_keys_extend(Db *db, const BusinessKeys *keys, Id from, Id before, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    KeyColumns own = columns_of(arena, keys);
    return db_execute(
        db, sql_business_keys_extend,
        DB_VALUES(db_array(own.names), db_array(own.selectors), db_bound(from), db_bound(before)),
        err);
}

bool business_keys_distrust_bodies(Db *db, Error *err)
{
    return db_execute(db, sql_business_keys_distrust,
                      DB_VALUES(db_id(id_floor(clock_now_us() + DISTRUST_MARGIN_US))), err);
}
