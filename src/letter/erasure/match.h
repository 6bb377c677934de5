/* letter/erasure/match.h: matching for an erasure, which must miss nothing. */
#pragma once
#include "letter/query/query.h"

/* As query_decide, but a value counts whether the drained copy or the reported one has it. A
 * negated term holds only if neither has. */
Truth query_decide_either_half(const Query *query, BodyView *view);
/* A pointer may miss what the body holds, as in JSON that was cut short. But the body has each
 * value that the query wants of it right after that field's name, and the other terms hold. */
bool query_seems_to_match(const Query *query, BodyView *view);
