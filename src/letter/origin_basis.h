/* letter/origin_basis.h: what a letter's origin rests on, in words. Pure. */
#pragma once
#include "letter/letter.h"

/* Such as "the broker's record of its death". */
const char *origin_basis_text(const Letter *letter);
/* Such as "orders (by what its framework wrote) or parcels (by the dead-letter queue's name)". */
const char *origin_candidates_text(Arena *arena, OriginCandidate *const *candidates, size_t count);

bool letter_origin_is_disputed(const Letter *letter);
/* dlo 0.1.0 drained it, and took the headers' word for its origin. */
bool letter_origin_is_unweighed(const Letter *letter);
/* No queue took its message, and an alternate exchange caught it. */
bool letter_was_unroutable(const Letter *letter);
