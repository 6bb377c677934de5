/* letter/query/first_match.c: a letter that an earlier rule could not look into may be that rule's,
 * so it goes only to a rule that asks for undecoded letters. */
#include "letter/query/first_match.h"

static bool asks_for_undecoded(const Query *query)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind == TERM_IS && !term->negated && term_reads_body(term))
            return true;
    return false;
}

FirstMatch query_first_match(const Query *const *queries, size_t count, BodyView *view,
                             const Cause *cause)
{
    FirstMatch first = {TRUTH_NO, count, false};
    for (size_t i = 0; i < count && first.truth != TRUTH_YES; i++) {
        if (first.truth == TRUTH_UNKNOWN && !asks_for_undecoded(queries[i]))
            continue;
        Truth truth = query_decide_with_cause(queries[i], view, cause);
        if (view->decoded.awaits_schema)
            return (FirstMatch){TRUTH_UNKNOWN, i, true};
        if (truth == TRUTH_YES || (truth == TRUTH_UNKNOWN && first.truth == TRUTH_NO))
            first = (FirstMatch){truth, i, false};
    }
    return first;
}

static bool has_term(const Query *query, const Term *wanted)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (g_str_equal(query->terms[i].text, wanted->text))
            return true;
    return false;
}

bool query_shadows(const Query *earlier, const Query *later)
{
    for (const Term *term = earlier->terms; term != query_terms_end(earlier); term++)
        if (!g_str_equal(term->text, "queue:*") && !has_term(later, term))
            return false;
    return true;
}
