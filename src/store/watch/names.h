/* store/watch/names.h: a list of names as a parameter. Only for files in store/. */
#pragma once
#include "base/lists.h"
#include "store/pg/statement.h"

static inline DbValue db_names(Arena *arena, TextList names)
{
    DbArray *array = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < names.count; i++)
        db_array_add(array, db_text(names.items[i]));
    return db_array(array);
}
