/* letter/erasure/halves.c: each term is put to both copies. */
#include "letter/erasure/halves.h"

#include "letter/trace_context.h"

Truth query_decide_either_half(const Query *query, BodyView *view)
{
    const Letter *letter = view->letter;
    if (!letter->reported_message)
        return query_decide(query, view);
    g_autoptr(Arena) arena = arena_new();
    Letter reported = *letter;
    reported.message = letter->reported_message;
    reported.trace_id = trace_id_of(arena, reported.message);
    g_auto(BodyView) other = query_view(query, &reported);
    /* A reporter need not repeat how the body is encoded. */
    bool is_same_body = bytes_equal(message_body(reported.message), message_body(letter->message));
    Truth all = TRUTH_YES;
    for (size_t i = 0; all != TRUTH_NO && i < query->term_count; i++) {
        const Term *term = &query->terms[i];
        Truth first = term_decide(term, view);
        Truth second = is_same_body && term_reads_body(term) && term->kind != TERM_HAS
                           ? first
                           : term_decide(term, &other);
        all = truth_and(all, (term->negated ? truth_and : truth_or)(first, second));
    }
    return all;
}
