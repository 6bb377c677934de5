/* search/totals/later_success.h: only a message's latest letter is confirmed, so `-is:succeeded`
 * matches the earlier letters of a payment that was made. Totals must not count it as unpaid. */
#pragma once
#include "search/reader.h"

/* If the query leaves succeeded letters out, folds those whose message succeeded as a later one. */
MUST_USE bool later_success_fold(Reader *reader, const Query *query, Letter *const *letters,
                                 size_t count, bool *is_folded, Error *err);
