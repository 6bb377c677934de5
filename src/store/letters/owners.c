/* store/letters/owners.c: origins are few, so the scope itself is asked about each. */
#include "store/letters/owners.h"

#include "store/letters/hashes.h"
#include "store/pg/statement.h"

#include <string.h>

bool origins_list(Db *db, TextList prefixes, Arena *arena, StoredOrigins *out, Error *err)
{
    DbArray *wanted = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < prefixes.count; i++)
        db_array_add(wanted, db_text(prefixes.items[i]));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_origins_list, DB_VALUES(db_if(prefixes.count > 0, db_array(wanted))),
                  &rows, err))
        return false;
    *out = (StoredOrigins){ARENA_NEW(arena, StoredOrigin, rows_count(rows)), rows_count(rows)};
    for (StoredOrigin *origin = out->items; rows_next(rows); origin++) {
        origin->id = rows_int(rows);
        origin->broker = rows_text(rows, arena);
        origin->queue = rows_text(rows, arena);
        origin->found_in = rows_text(rows, arena);
    }
    return true;
}

bool scope_owns_stored(const Scope *scope, const StoredOrigin *origin)
{
    return scope_owns(scope, origin->broker, *origin->queue ? origin->queue : origin->found_in);
}

TextList scope_prefixes(Arena *arena, const Scope *scope)
{
    TextList prefixes = {0};
    for (size_t i = 0; scope && i < scope->count; i++) {
        const char *pattern = scope->patterns[i].queue;
        ARENA_APPEND(arena, prefixes.items, prefixes.count,
                     arena_copy(arena, pattern, strcspn(pattern, "*")));
    }
    return prefixes;
}

bool origins_owned(Db *db, const Scope *scope, Arena *arena, const Numbers **out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    StoredOrigins stored = {0};
    if (scope && !origins_list(db, scope_prefixes(scratch, scope), scratch, &stored, err))
        return false;
    Numbers *owned = scope ? ARENA_NEW(arena, Numbers, 1) : NULL;
    for (size_t i = 0; owned && i < stored.count; i++)
        if (scope_owns_stored(scope, &stored.items[i]))
            ARENA_APPEND(arena, owned->items, owned->count, stored.items[i].id);
    *out = owned;
    return true;
}

bool letters_keep_owned(Db *db, const Scope *scope, Letter **letters, size_t count, Error *err)
{
    if (!scope)
        return true;
    g_autoptr(Arena) arena = arena_new();
    size_t *undecided = NULL;
    size_t undecided_count = 0;
    DbArray *causes = db_array_new(arena, db_int(0));
    for (size_t i = 0; i < count; i++) {
        Truth is_owned = letters[i] ? scope_owns_letter(scope, letters[i]) : TRUTH_NO;
        if (is_owned == TRUTH_NO) {
            letters[i] = NULL;
        } else if (is_owned == TRUTH_UNKNOWN) {
            ARENA_APPEND(arena, undecided, undecided_count, i);
            db_array_add(causes, db_int(cause_id_of(letters[i]->cause_id)));
        }
    }
    g_autoptr(Rows) places = NULL;
    if (undecided_count > 0 &&
        !db_query(db, sql_causes_found_in, DB_VALUES(db_array(causes)), &places, err))
        return false;
    for (size_t i = 0; i < undecided_count; i++) {
        Letter **letter = &letters[undecided[i]];
        if (!rows_next(places) ||
            !scope_owns(scope, (*letter)->origin->broker, rows_text(places, arena)))
            *letter = NULL;
    }
    return true;
}

bool letters_within_reach(Db *db, const Scope *scope, IdList ids, Arena *arena, IdList *out,
                          Error *err)
{
    g_assert(scope && ids.count > 0);
    const Numbers *owned = NULL;
    g_autoptr(Rows) rows = NULL;
    DbValues wanted = db_id_set(arena, ids.items, ids.count);
    if (!origins_owned(db, scope, arena, &owned, err) ||
        !db_query(
            db, sql_letters_within_reach,
            DB_VALUES(wanted.items[0], wanted.items[1], wanted.items[2], db_numbers(arena, owned)),
            &rows, err))
        return false;
    *out = (IdList){ARENA_NEW(arena, Id, rows_count(rows)), 0};
    while (rows_next(rows))
        out->items[out->count++] = rows_id(rows);
    return true;
}
