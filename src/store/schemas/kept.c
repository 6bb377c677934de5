/* store/schemas/kept.c: the tables kept_schema and kept_schema_id. */
#include "store/schemas/kept.h"

#include "base/digest.h"
#include "letter/cause/queue_group.h"
#include "store/letters/business_keys.h"
#include "store/letters/hashes.h"
#include "store/pg/statement.h"

enum {
    MEANINGS_MAX = 32
};

int64_t schema_origin_of(const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    return place_hash(letter->origin->broker, queue_group(arena, letter->origin->queue));
}

Id schema_digest(const BodySchema *source)
{
    g_autoptr(Arena) arena = arena_new();
    return digest_id(DIGEST_OF(proto_pack(arena, source)));
}

static bool load(Db *db, SchemaKey key, Numbers others, Arena *arena, KeptSchemas *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_kept_schemas_load,
                  DB_VALUES(db_int(key.origin), db_int(key.id),
                            db_ints(arena, others.items, others.count), db_int(MEANINGS_MAX)),
                  &rows, err))
        return false;
    *out = (KeptSchemas){ARENA_NEW(arena, KeptSchema, rows_count(rows)), rows_count(rows)};
    for (KeptSchema *kept = out->items; rows_next(rows); kept++) {
        kept->since_us = rows_time(rows);
        kept->digest = rows_id(rows);
        kept->source = proto_unpack_own(arena, &body_schema__descriptor, rows_bytes(rows));
        if (!kept->source)
            return error_set(err, ERROR_CORRUPT, "the store's copy is damaged");
    }
    return true;
}

bool kept_schemas_load(Db *db, SchemaKey key, Numbers others, Arena *arena, KeptSchemas *out,
                       Error *err)
{
    g_autoptr(Rows) borrowed = NULL;
    if (!load(db, key, others, arena, out, err))
        return false;
    if (out->count > 0 || key.registry == 0)
        return true;
    return db_query_durably(db, sql_kept_schema_borrow,
                            DB_VALUES(db_int(key.origin), db_int(key.id), db_int(key.registry)),
                            &borrowed, err) &&
           (rows_count(borrowed) == 0 || load(db, key, others, arena, out, err));
}

bool kept_schema_add(Db *db, SchemaKey key, const KeptSchema *schema, bool replaces, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_begin(db, err) &&
           db_execute(db, sql_kept_schema_add,
                      DB_VALUES(db_int(key.origin), db_int(key.id), db_int(key.registry),
                                db_time(schema->since_us), db_id(schema->digest),
                                db_bytes(proto_pack(arena, schema->source))),
                      err) &&
           (!replaces || business_keys_distrust_bodies(db, err)) && db_commit(db, err);
}

bool kept_schemas_list(Db *db, size_t recent, Arena *arena, ListedSchema **out, size_t *count,
                       Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_kept_schemas_list, DB_VALUES(db_int((int64_t)recent)), &rows, err))
        return false;
    *count = rows_count(rows);
    *out = ARENA_NEW(arena, ListedSchema, *count);
    for (ListedSchema *listed = *out; rows_next(rows); listed++) {
        listed->key.origin = rows_int(rows);
        listed->key.id = rows_int(rows);
        listed->key.registry = rows_int(rows);
        listed->is_recent = rows_bool(rows);
    }
    return true;
}
