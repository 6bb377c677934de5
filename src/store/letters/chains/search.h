/* store/letters/chains/search.h: the term `plan:`. Only for files in store/. */
#pragma once
#include "letter/query/query.h"
#include "store/blocks/lookups.h"
#include "store/letters/row.h"

/* As lookups_find, the letters that may be ends of the job's chains. */
MUST_USE bool chains_find_candidates(Db *db, Id job, const IdRange *range, Arena *arena,
                                     IdList *out, Error *err);
/* Moves the rows for which the query's `plan:` terms hold to the front, in their order, and says
 * how many. */
MUST_USE bool chains_keep_matching(Db *db, const Query *query, LetterRow *rows, size_t *count,
                                   Error *err);
/* What is then left for the matcher. */
const Query *chains_without_plan_terms(Arena *arena, const Query *query);
