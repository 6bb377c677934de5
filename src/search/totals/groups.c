/* search/totals/groups.c: a tree, since senders choose the values. */
#include "search/totals/groups.h"

#include <stdlib.h>
#include <string.h>

struct Totals {
    Arena *arena;
    size_t values_max;
    GTree *values;
    Total without_value[TOTAL_OF_UNDECODED + 1]; /* By kind. */
};

void total_add(Total *total, const Total *more)
{
    total->count += more->count;
    total->doubtful_count += more->doubtful_count;
    total->folded_count += more->folded_count;
    for (size_t kind = 0; kind < AMOUNT_KINDS; kind++)
        total->amount_counts[kind] += more->amount_counts[kind];
    sum_add(&total->sum, &more->sum);
}

TotalGroup *total_to_group(Arena *arena, const Total *total, bool has_sum)
{
    TotalGroup *group = PROTO_NEW(arena, total_group);
    group->value = total->value;
    group->missing = total->kind == TOTAL_OF_MISSING;
    group->undecoded = total->kind == TOTAL_OF_UNDECODED;
    group->other = total->kind == TOTAL_OF_OTHERS;
    group->count = total->count;
    group->doubtful_count = total->doubtful_count;
    group->folded_count = total->folded_count;
    group->summed_count = total->amount_counts[AMOUNT_NUMBER];
    group->sum_missing_count = total->amount_counts[AMOUNT_MISSING];
    group->sum_not_number_count = total->amount_counts[AMOUNT_NOT_A_NUMBER];
    group->sum_out_of_range_count = total->amount_counts[AMOUNT_OUT_OF_RANGE];
    group->sum_undecoded_count = total->amount_counts[AMOUNT_UNDECODED];
    if (has_sum) {
        group->sum_value_case = TOTAL_GROUP__SUM_VALUE_SUM;
        group->sum = sum_format(arena, &total->sum);
    }
    return group;
}

bool total_from_group(const TotalGroup *group, Total *out)
{
    *out = (Total){.kind = group->missing     ? TOTAL_OF_MISSING
                           : group->undecoded ? TOTAL_OF_UNDECODED
                           : group->other     ? TOTAL_OF_OTHERS
                                              : TOTAL_OF_VALUE,
                   .value = group->value,
                   .count = group->count,
                   .doubtful_count = group->doubtful_count,
                   .folded_count = group->folded_count,
                   .amount_counts = {[AMOUNT_NUMBER] = group->summed_count,
                                     [AMOUNT_MISSING] = group->sum_missing_count,
                                     [AMOUNT_NOT_A_NUMBER] = group->sum_not_number_count,
                                     [AMOUNT_OUT_OF_RANGE] = group->sum_out_of_range_count,
                                     [AMOUNT_UNDECODED] = group->sum_undecoded_count}};
    return !group->sum_value_case || sum_restore(group->sum, &out->sum);
}

static int order_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

Totals *totals_new(size_t values_max)
{
    Arena *arena = arena_new();
    Totals *totals = ARENA_NEW(arena, Totals, 1);
    *totals = (Totals){.arena = arena, .values_max = values_max, .values = g_tree_new(order_texts)};
    for (TotalKind kind = TOTAL_OF_OTHERS; kind <= TOTAL_OF_UNDECODED; kind++)
        totals->without_value[kind] = (Total){.kind = kind, .value = ""};
    return totals;
}

void totals_free(Totals *totals)
{
    if (!totals)
        return;
    g_tree_destroy(totals->values);
    arena_free(totals->arena);
}

bool totals_add(Totals *totals, const Total *more)
{
    Total *total = more->kind == TOTAL_OF_VALUE ? g_tree_lookup(totals->values, more->value)
                                                : &totals->without_value[more->kind];
    if (total) {
        total_add(total, more);
    } else if ((size_t)g_tree_nnodes(totals->values) == totals->values_max) {
        total_add(&totals->without_value[TOTAL_OF_OTHERS], more);
        return more->count == 0;
    } else if (more->count > 0) {
        total = ARENA_NEW(totals->arena, Total, 1);
        *total = *more;
        total->value = arena_strdup(totals->arena, more->value);
        g_tree_insert(totals->values, (char *)total->value, total);
    }
    return true;
}

static int order_largest_first(const void *left, const void *right)
{
    const Total *a = *(Total *const *)left;
    const Total *b = *(Total *const *)right;
    int order = sum_compare(&b->sum, &a->sum);
    order = order ? order : (b->count > a->count) - (b->count < a->count);
    return order ? order : strcmp(a->value, b->value);
}

Total **totals_list(Totals *totals, TotalsOrder order, size_t limit, size_t *count)
{
    size_t value_count = (size_t)g_tree_nnodes(totals->values);
    Total **list =
        ARENA_NEW(totals->arena, Total *, value_count + G_N_ELEMENTS(totals->without_value));
    Total **next = list;
    for (GTreeNode *node = g_tree_node_first(totals->values); node; node = g_tree_node_next(node))
        *next++ = g_tree_node_value(node);
    if (order == TOTALS_LARGEST_FIRST)
        qsort(list, value_count, sizeof(Total *), order_largest_first);
    for (size_t i = limit; i < value_count; i++)
        total_add(&totals->without_value[TOTAL_OF_OTHERS], list[i]);
    *count = MIN(limit, value_count);
    for (TotalKind kind = TOTAL_OF_OTHERS; kind <= TOTAL_OF_UNDECODED; kind++)
        if (totals->without_value[kind].count > 0)
            list[(*count)++] = &totals->without_value[kind];
    return list;
}
