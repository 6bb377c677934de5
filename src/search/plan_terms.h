/* search/plan_terms.h: a mistaken job in `plan:` would match nothing, and so look like closed
 * books.
 */
#pragma once
#include "base/lists.h"
#include "letter/query/query.h"
#include "store/store.h"

bool plan_terms_need_check(const Query *query);
/* Refuses a `plan:` of a job that does not exist within `origins`, or has no balance. */
MUST_USE bool plan_terms_check(Db *db, const Query *query, const Numbers *origins, Error *err);
