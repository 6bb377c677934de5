/* letter/erasure/halves.h: matching a letter that has both a report and a drained copy. */
#pragma once
#include "letter/query/query.h"

/* As query_decide, but a value counts whether the drained copy or the reported one has it. A
 * negated term holds only if neither has. */
Truth query_decide_either_half(const Query *query, BodyView *view);
