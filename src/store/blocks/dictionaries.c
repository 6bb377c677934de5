/* store/blocks/dictionaries.c: a dictionary's id is a hash of its content, so it never changes. */
#include "store/blocks/dictionaries.h"

#include "base/digest.h"
#include "store/pg/statement.h"

enum {
    REMEMBERED_BYTES = 4 << 20
};

typedef struct {
    int64_t id;
    Bytes content;
} Dictionary;

struct Dictionaries {
    Arena *arena;
    GHashTable *by_id;
};

int64_t dictionary_id_of(Bytes content)
{
    return digest_int64(DIGEST_OF(content));
}

Dictionaries *dictionaries_new(void)
{
    Dictionaries *dictionaries = g_new(Dictionaries, 1);
    *dictionaries = (Dictionaries){arena_new(), g_hash_table_new(g_int64_hash, g_int64_equal)};
    return dictionaries;
}

void dictionaries_free(Dictionaries *dictionaries)
{
    if (!dictionaries)
        return;
    g_hash_table_unref(dictionaries->by_id);
    arena_free(dictionaries->arena);
    g_free(dictionaries);
}

bool dictionaries_load(Dictionaries *dictionaries, Db *db, const int64_t *ids, size_t count,
                       Error *err)
{
    if (arena_size(dictionaries->arena) > REMEMBERED_BYTES) {
        g_hash_table_remove_all(dictionaries->by_id);
        arena_free(dictionaries->arena);
        dictionaries->arena = arena_new();
    }
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Rows) rows = NULL;
    DbTable lacking = {.arena = scratch};
    for (size_t i = 0; i < count; i++)
        if (ids[i] != 0 && !g_hash_table_contains(dictionaries->by_id, &ids[i]))
            db_table_add(&lacking, DB_VALUES(db_int(ids[i])));
    if (lacking.row_count == 0)
        return true;
    if (!db_query(db, sql_dictionaries_load, db_table_values(&lacking, DB_NO_VALUES), &rows, err))
        return false;
    while (rows_next(rows)) {
        Dictionary *loaded = ARENA_NEW(dictionaries->arena, Dictionary, 1);
        loaded->id = rows_int(rows);
        loaded->content = bytes_copy(dictionaries->arena, rows_bytes(rows));
        if (loaded->id == dictionary_id_of(loaded->content))
            g_hash_table_add(dictionaries->by_id, loaded);
    }
    return true;
}

Bytes dictionaries_get(const Dictionaries *dictionaries, int64_t id)
{
    const Dictionary *found = g_hash_table_lookup(dictionaries->by_id, &id);
    return found ? found->content : BYTES("");
}
