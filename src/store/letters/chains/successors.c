/* store/letters/chains/successors.c: a successor is always a new letter, so links form no circle.
 */
#include "store/letters/chains/successors.h"

#include "store/pg/statement.h"

bool successions_load(Db *db, IdList ids, Arena *arena, Successions *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_chain_successors, DB_VALUES(db_ids(arena, ids.items, ids.count)), &rows,
                  err))
        return false;
    size_t count = rows_count(rows);
    *out = (Successions){ARENA_NEW(arena, Id, count), ARENA_NEW(arena, size_t, count),
                         ARENA_NEW(arena, bool, count), count};
    for (size_t i = 0; rows_next(rows); i++) {
        out->places[i] = (size_t)rows_int(rows);
        out->successors[i] = rows_id(rows);
        out->closes[i] = rows_bool(rows);
    }
    return true;
}

bool letters_latest(Db *db, IdList ids, Error *err)
{
    for (bool has_moved = true; has_moved;) {
        g_autoptr(Arena) arena = arena_new();
        Successions links;
        if (!successions_load(db, ids, arena, &links, err))
            return false;
        has_moved = false;
        for (size_t i = 0; i < links.count; i++) {
            if (links.closes[i]) {
                ids.items[links.places[i]] = links.successors[i];
                has_moved = true;
            }
        }
    }
    return true;
}
