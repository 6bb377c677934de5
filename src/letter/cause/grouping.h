/* letter/cause/grouping.h: the fields that the config adds to what tells causes apart. */
#pragma once
#include "base/lists.h"
#include "letter/query/query.h"

typedef struct {
    const char *match; /* NULL: every letter. */
    TextList by;
    const Query *query;
    Field *fields; /* One for each of `by`. */
} GroupingRule;

typedef struct {
    GroupingRule *items;
    size_t count;
} Grouping;

/* As cause_of, and told apart by the fields of every rule that matches. Their values go into the id
 * and the pattern, never the title. A letter with none of them has the cause that cause_of gives.
 */
Cause *grouping_cause_of(Arena *arena, const Grouping *grouping, const Letter *letter);
/* The same, where the body's schema may be fetched. With `*awaits_schema`, it is still missing, and
 * a later call may give another cause. */
Cause *grouping_decide(Arena *arena, const Grouping *grouping, const Letter *letter, bool may_wait,
                       bool *awaits_schema);
