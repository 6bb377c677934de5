/* letter/query/operators.h: the comparisons and patterns in a term's values, and the refusal of
 * what only looks like one. Taken as text, that would match nothing, and its negation everything.
 */
#pragma once
#include "letter/query/query.h"
#include "letter/query/syntax.h"

/* What a kind of term makes of an unquoted value. */
typedef enum {
    OPERATORS_OWN = 0,           /* Its own parser takes nothing that it does not understand. */
    OPERATORS_TEXT = 1 << 0,     /* Text, unless it looks like an operator. */
    OPERATORS_STAR = 1 << 1,     /* `*` is any text, without a `~`. */
    OPERATORS_PATTERNS = 1 << 2, /* ~a* */
    OPERATORS_NUMBERS = 1 << 3,  /* >5 and 1..5 */
    OPERATORS_PART = 1 << 4,     /* The text is looked for inside other text. */
} Operators;

/* Fills in the text, the form and the bounds of the term's value at `index`. */
MUST_USE bool operators_read(Arena *arena, const TermSyntax *term, size_t index, unsigned operators,
                             TermValue *value, Error *err);
/* How many bytes of `text` come before its first <, >, = or the like. */
size_t operators_find(const char *text);
