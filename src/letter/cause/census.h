/* letter/cause/census.h: the causes of letters that are not stored, in bounded memory. Pure. */
#pragma once
#include "letter/cause/grouping.h"

enum {
    CENSUS_CAUSES_MAX = 10000 /* Letters of any further cause are counted as one. */
};

typedef struct Census Census;
Census *census_new(const Grouping *grouping);
void census_free(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)

/* A drained letter counts as open, and as failed at `now_us` unless it tells an earlier time. */
void census_add(Census *census, const Letter *letter, int64_t now_us);
/* Most letters first. They last as long as the census. */
Cause *const *census_causes(Census *census, size_t *count);
