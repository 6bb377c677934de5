/* letter/query/mentions.h: looking for a text in all that a sender put into a letter. */
#pragma once
#include "letter/query/query.h"

/* Whether the view's letter holds any of the term's values, which are folded. Negation is left to
 * the caller. */
Truth letter_mentions(BodyView *view, const Term *term);
