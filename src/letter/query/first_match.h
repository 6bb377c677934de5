/* letter/query/first_match.h: which of a list of rules takes a letter. */
#pragma once
#include "letter/query/query.h"

typedef struct {
    /* Yes: the query at `index` takes it. Unknown: that one might, so no later one may. */
    Truth truth;
    size_t index;
    bool awaits_schema; /* Ask again later. */
} FirstMatch;

/* Whether `earlier` has none but terms of `later`, and so surely takes all of its letters. */
bool query_shadows(const Query *earlier, const Query *later);

/* `cause` is what cause_of gives for the view's letter, or NULL when that is not at hand. */
FirstMatch query_first_match(const Query *const *queries, size_t count, BodyView *view,
                             const Cause *cause);
