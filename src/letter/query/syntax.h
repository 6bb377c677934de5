/* letter/query/syntax.h: a query cut into terms, before any of them has a meaning. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    const char *start; /* Where it stands in the query. */
    const char *end;
    Bytes text; /* Followed by a NUL. Without its quotes, and without a ~ before them. */
    bool quoted;
} ValueSyntax;

typedef struct {
    const char *start;
    const char *end;
    bool negated;
    const char *name; /* What stands before the colon, unquoted; NULL for a word or a phrase. */
    bool name_quoted;
    ValueSyntax *values;
    size_t value_count;
} TermSyntax;

/* Both take valid UTF-8. */
const char *query_skip_space(const char *text);
/* Moves `*cursor` past one term; after a mistake, past the word that holds it. */
MUST_USE bool query_read_term(Arena *arena, const char **cursor, TermSyntax *out, Error *err);

/* AND, OR, NOT, && and ||: what other query languages have, and this one refuses rather than look
 * for. */
bool query_is_operator(Bytes word);
