/* store/causes/aliases.h: a cause that an earlier algorithm got right keeps its id, although
 * today's computes another for its letters. That other id is its alias. */
#pragma once
#include "letter/letter.h"
#include "store/store.h"

/* Examines earlier causes for about that long. `*more` is set when some are left. */
MUST_USE bool aliases_find(Db *db, int64_t budget_us, bool *more, Error *err);
/* Replaces each cause whose id is an alias with a copy that has the stored cause's id. */
MUST_USE bool aliases_resolve(Db *db, const Cause **causes, size_t count, Arena *arena, Error *err);
