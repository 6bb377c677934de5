/* letter/query/mentions.h: looking for a text in all that a sender put into a letter. */
#pragma once
#include "letter/query/query.h"

/* Whether the letter holds any of the term's values, which are folded. Negation is left to the
 * caller. */
bool letter_mentions(const Letter *letter, const Term *term);
