/* search/totals/groups.h: counts and sums by value, in bounded memory. */
#pragma once
#include "dlo/v1/totals_service.pb-c.h"
#include "letter/amount.h"
#include "search/totals/by.h"

enum {
    TOTAL_VALUES_MAX = 100000
};

/* In the order in which they are listed. */
typedef enum {
    TOTAL_OF_VALUE,
    TOTAL_OF_OTHERS,
    TOTAL_OF_MISSING,
    TOTAL_OF_UNDECODED
} TotalKind;

typedef struct {
    TotalKind kind;
    const char *value;
    uint64_t count;
    uint64_t doubtful_count;
    uint64_t folded_count;
    uint64_t amount_counts[AMOUNT_KINDS];
    ExactSum sum;
} Total;

void total_add(Total *total, const Total *more);
/* Without its query. The value is borrowed. */
TotalGroup *total_to_group(Arena *arena, const Total *total, bool has_sum);
/* The reverse. False when the sum is no number. */
bool total_from_group(const TotalGroup *group, Total *out);

/* A value that is met past the limit is never taken in, so every total is whole. */
typedef struct Totals Totals;
Totals *totals_new(size_t values_max);
void totals_free(Totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_free)

/* Adds to the total of the same kind and value, which only what has a count can begin. False when
 * the value found no room, and went to the others. */
bool totals_add(Totals *totals, const Total *more);

typedef enum {
    TOTALS_LARGEST_FIRST,
    TOTALS_BY_VALUE
} TotalsOrder;

/* Values past `limit` join the others. The list points into `totals`, which takes no more. */
Total **totals_list(Totals *totals, TotalsOrder order, size_t limit, size_t *count);
