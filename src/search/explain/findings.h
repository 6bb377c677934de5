/* search/explain/findings.h: from the facts of both sides to the findings, strongest first. Pure.
 * docs/reference/explain.md has the method. */
#pragma once
#include "dlo/v1/explain_service.pb-c.h"
#include "search/explain/restating.h"

typedef struct {
    const Query *query;
    const Facts *facts;
    const Restating *restating;
    double worth[SIDES]; /* As contrast_stands_out takes it. */
    size_t limit;
} Comparison;

/* Sets the outcome, the findings, and how many of those were left out. */
void findings_list(Arena *arena, const Comparison *comparison, ExplainLettersResponse *out);
