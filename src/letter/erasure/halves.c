/* letter/erasure/halves.c: each term is put to both copies. */
#include "letter/erasure/halves.h"

#include "letter/trace_context.h"

bool query_matches_either_half(const Query *query, const Letter *letter)
{
    if (!letter->reported_message)
        return query_matches(query, letter);
    g_autoptr(Arena) arena = arena_new();
    Letter reported = *letter;
    reported.message = letter->reported_message;
    reported.trace_id = trace_id_of(arena, reported.message);
    for (const Term *term = query->terms; term < query->terms + query->term_count; term++) {
        bool holds = term_matches(query, term, letter);
        if (holds == term->negated)
            holds = term_matches(query, term, &reported);
        if (!holds)
            return false;
    }
    return true;
}
