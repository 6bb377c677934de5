/* cli/commands/letters/cause_totals.c: merging and ordering causes and their splits. */
#include "cli/commands/letters/cause_totals.h"

#include "base/clock.h"
#include "protobuf/proto.h"

#include <stdlib.h>
#include <string.h>

#define MOST_FIRST(a, b) (((a) < (b)) - ((a) > (b)))

/* Trees, because senders choose the values of splits. */
struct CauseTotals {
    Arena *arena;
    GTree *causes; /* By id. */
    GTree *splits; /* Each is its own key. */
    ListCausesResponse *all;
};

typedef struct {
    const CauseTotals *totals;
    bool by_value;
} SplitOrder;

static int compare_ids(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_split_keys(const void *left, const void *right)
{
    const CauseSplit *a = left;
    const CauseSplit *b = right;
    int order = strcmp(a->cause_id, b->cause_id);
    order = order ? order : a->missing - b->missing;
    return order ? order : strcmp(a->value, b->value);
}

CauseTotals *cause_totals_new(Arena *arena)
{
    CauseTotals *totals = ARENA_NEW(arena, CauseTotals, 1);
    *totals = (CauseTotals){arena, g_tree_new(compare_ids), g_tree_new(compare_split_keys),
                            PROTO_NEW(arena, list_causes_response)};
    return totals;
}

void cause_totals_free(CauseTotals *totals)
{
    if (!totals)
        return;
    g_tree_destroy(totals->causes);
    g_tree_destroy(totals->splits);
}

const Cause *cause_totals_find(const CauseTotals *totals, const char *id)
{
    return g_tree_lookup(totals->causes, id);
}

static bool is_before(const Timestamp *a, const Timestamp *b)
{
    return a && b && timestamp_to_us(a) < timestamp_to_us(b);
}

static void add_cause(CauseTotals *totals, const Cause *cause)
{
    Cause *sum = g_tree_lookup(totals->causes, cause->id);
    if (!sum) {
        sum = proto_copy(totals->arena, cause);
        g_tree_insert(totals->causes, (char *)sum->id, sum);
        ARENA_APPEND(totals->arena, totals->all->causes, totals->all->n_causes, sum);
        return;
    }
    sum->open_count += cause->open_count;
    sum->total_count += cause->total_count;
    if (is_before(cause->first_time, sum->first_time))
        *sum->first_time = *cause->first_time;
    if (is_before(sum->last_time, cause->last_time))
        *sum->last_time = *cause->last_time;
}

static void add_split(CauseTotals *totals, const CauseSplit *split)
{
    CauseSplit *sum = g_tree_lookup(totals->splits, split);
    if (sum) {
        sum->open_count += split->open_count;
        sum->total_count += split->total_count;
    } else if (cause_totals_find(totals, split->cause_id)) {
        sum = proto_copy(totals->arena, split);
        g_tree_insert(totals->splits, sum, sum);
        ARENA_APPEND(totals->arena, totals->all->splits, totals->all->n_splits, sum);
    }
}

void cause_totals_add(CauseTotals *totals, const ListCausesResponse *page)
{
    for (size_t i = 0; i < page->n_causes; i++)
        add_cause(totals, page->causes[i]);
    for (size_t i = 0; i < page->n_splits; i++)
        add_split(totals, page->splits[i]);
}

static int order_causes(const void *left, const void *right)
{
    const Cause *a = *(const Cause *const *)left;
    const Cause *b = *(const Cause *const *)right;
    int order = MOST_FIRST(a->open_count, b->open_count);
    order = order ? order : MOST_FIRST(a->total_count, b->total_count);
    return order ? order : strcmp(a->id, b->id);
}

static int order_splits(const void *left, const void *right, void *context)
{
    const SplitOrder *how = context;
    const CauseSplit *a = *(const CauseSplit *const *)left;
    const CauseSplit *b = *(const CauseSplit *const *)right;
    const Cause *cause_a = cause_totals_find(how->totals, a->cause_id);
    const Cause *cause_b = cause_totals_find(how->totals, b->cause_id);
    int order = order_causes(&cause_a, &cause_b);
    if (order == 0 && !how->by_value)
        order = MOST_FIRST(a->open_count, b->open_count);
    return order ? order : compare_split_keys(a, b);
}

ListCausesResponse *cause_totals_sorted(const CauseTotals *totals, bool by_value)
{
    ListCausesResponse *all = totals->all;
    if (all->n_causes > 0)
        qsort(all->causes, all->n_causes, sizeof(Cause *), order_causes);
    if (all->n_splits > 0)
        qsort_r(all->splits, all->n_splits, sizeof(CauseSplit *), order_splits,
                &(SplitOrder){totals, by_value});
    return all;
}
