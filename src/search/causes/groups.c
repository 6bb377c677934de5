/* search/causes/groups.c: one tree, since senders choose the values. In it each cause comes just
 * before its values. */
#include "search/causes/groups.h"

#include "base/clock.h"
#include "base/digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    VALUE_BYTES_MAX = 200,
    VALUE_HASH_BYTES = 6
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct CauseGroups {
    Arena *arena;
    const Split *split;
    CauseSummary *summary;
    GTree *counts; /* Each CauseCount is its own key. */
};

bool split_parse(Arena *arena, const char *by, const BusinessKeys *keys, Split *out, Error *err)
{
    *out = (Split){.kind = SPLIT_BY_FIELD};
    if (*by == '\0' || g_ascii_strcasecmp(by, "hour") == 0) {
        out->kind = *by == '\0' ? SPLIT_NONE : SPLIT_BY_HOUR;
        return true;
    }
    if (g_ascii_strcasecmp(by, "consumer") == 0) {
        out->kind = SPLIT_BY_CONSUMER;
        return true;
    }
    static const char *const words[] = {"consumer", "hour", NULL};
    return field_parse_besides(arena, by, words, keys, &out->field, err) || error_wrap(err, "by");
}

const char *split_value_text(Arena *arena, Bytes value)
{
    const char *text = bytes_to_text(arena, bytes_slice(value, 0, VALUE_BYTES_MAX));
    if (bytes_is(value, text))
        return text;
    Digest digest = DIGEST_OF(value);
    return arena_printf(arena, "%s…%s", text,
                        bytes_to_hex(arena, bytes_of(digest.bytes, VALUE_HASH_BYTES)));
}

bool split_value_is_hashed(const char *text)
{
    size_t size = strlen(text);
    size_t end_size = strlen("…") + (size_t)2 * VALUE_HASH_BYTES;
    return size > end_size && g_str_has_prefix(text + size - end_size, "…");
}

static CauseCount value_key(Arena *arena, const Split *split, int64_t cause, const Letter *letter)
{
    CauseCount key = {.cause = cause, .kind = COUNT_OF_VALUE};
    if (split->kind == SPLIT_BY_HOUR) {
        int64_t failed_at_us = letter_failed_at_us(letter);
        key.value = time_format(arena, failed_at_us - (failed_at_us % HOUR_US + HOUR_US) % HOUR_US);
        return key;
    }
    Bytes value = letter->origin->consumer;
    g_auto(BodyView) view = {split->field.decoders, letter, .may_wait = true};
    Truth present = split->kind == SPLIT_BY_CONSUMER
                        ? truth_of(value.len > 0)
                        : field_find_canonical(arena, &split->field, &view, &value);
    if (present != TRUTH_YES)
        key.kind = present == TRUTH_NO ? COUNT_OF_MISSING : COUNT_OF_UNDECODED;
    key.value = present == TRUTH_YES ? split_value_text(arena, value) : "";
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    const CauseCount *a = left;
    const CauseCount *b = right;
    int order = ORDER((uint64_t)a->cause, (uint64_t)b->cause); /* As their ids are written. */
    order = order ? order : ORDER(a->kind, b->kind);
    return order ? order : strcmp(a->value, b->value);
}

CauseGroups *cause_groups_new(Arena *arena, const Split *split, CauseCounts earlier,
                              CauseSummary *summary)
{
    CauseGroups *groups = ARENA_NEW(arena, CauseGroups, 1);
    *groups = (CauseGroups){arena, split, summary, g_tree_new(compare_keys)};
    for (size_t i = 0; i < earlier.count; i++)
        g_tree_insert(groups->counts, &earlier.items[i], &earlier.items[i]);
    return groups;
}

void cause_groups_free(CauseGroups *groups)
{
    if (groups)
        g_tree_destroy(groups->counts);
}

/* NULL when the key is new and there is no room for it. */
static CauseCount *count_letter(CauseGroups *groups, CauseCount key, bool has_room,
                                const Letter *letter)
{
    int64_t failed_at_us = letter_failed_at_us(letter);
    CauseCount *count = g_tree_lookup(groups->counts, &key);
    if (!count && !has_room)
        return NULL;
    if (!count) {
        key.value = *key.value ? arena_strdup(groups->arena, key.value) : "";
        key.first_us = key.last_us = failed_at_us;
        count = ARENA_NEW(groups->arena, CauseCount, 1);
        *count = key;
        g_tree_insert(groups->counts, count, count);
    }
    count->total++;
    count->open += letter->state == STATE__STATE_OPEN;
    count->first_us = MIN(count->first_us, failed_at_us);
    count->last_us = MAX(count->last_us, failed_at_us);
    return count;
}

void cause_groups_add(CauseGroups *groups, Arena *scratch, int64_t cause, const Letter *letter)
{
    CauseSummary *summary = groups->summary;
    bool is_open = letter->state == STATE__STATE_OPEN;
    summary->total_count++;
    summary->open_count += is_open;
    const CauseCount *count =
        count_letter(groups, (CauseCount){.cause = cause, .kind = COUNT_OF_CAUSE, .value = ""},
                     summary->cause_count < LISTED_CAUSES_MAX, letter);
    if (!count) {
        summary->has_more_causes = true;
        return;
    }
    summary->cause_count += count->total == 1;
    summary->open_cause_count += is_open && count->open == 1;
    uint64_t splits = (uint64_t)g_tree_nnodes(groups->counts) - summary->cause_count;
    if (groups->split->kind != SPLIT_NONE)
        count_letter(groups, value_key(scratch, groups->split, cause, letter),
                     splits < LISTED_SPLITS_MAX, letter);
}

static int64_t sort_time_us(const CauseCount *count, CauseOrder order)
{
    return order == CAUSE_ORDER__CAUSE_ORDER_LAST_SEEN ? count->last_us
           : order == CAUSE_ORDER__CAUSE_ORDER_NEWEST  ? count->first_us
                                                       : 0;
}

static int order_causes(const void *left, const void *right, void *cause_order)
{
    CauseOrder wanted = *(const CauseOrder *)cause_order;
    const CauseCount *a = g_tree_node_key(*(GTreeNode *const *)left);
    const CauseCount *b = g_tree_node_key(*(GTreeNode *const *)right);
    int order = ORDER(sort_time_us(b, wanted), sort_time_us(a, wanted));
    order = order ? order : ORDER(b->open, a->open);
    order = order ? order : ORDER(b->total, a->total);
    return order ? order : compare_keys(a, b);
}

static int order_values(const void *left, const void *right)
{
    int order = ORDER(((const CauseCount *)right)->open, ((const CauseCount *)left)->open);
    return order ? order : compare_keys(left, right);
}

static bool is_value(GTreeNode *node)
{
    return node && ((const CauseCount *)g_tree_node_key(node))->kind != COUNT_OF_CAUSE;
}

CauseCounts cause_groups_sorted(const CauseGroups *groups, CauseOrder order, size_t limit)
{
    size_t size = (size_t)g_tree_nnodes(groups->counts);
    g_autofree GTreeNode **causes = g_new(GTreeNode *, size + 1);
    size_t cause_count = 0;
    for (GTreeNode *node = g_tree_node_first(groups->counts); node; node = g_tree_node_next(node))
        if (!is_value(node))
            causes[cause_count++] = node;
    qsort_r(causes, cause_count, sizeof(GTreeNode *), order_causes, &order);

    CauseCounts sorted = {ARENA_NEW(groups->arena, CauseCount, size), 0};
    for (size_t i = 0; i < MIN(cause_count, limit); i++) {
        size_t values = sorted.count + 1;
        GTreeNode *node = causes[i];
        do
            sorted.items[sorted.count++] = *(const CauseCount *)g_tree_node_key(node);
        while (is_value(node = g_tree_node_next(node)));
        if (groups->split->kind != SPLIT_BY_HOUR)
            qsort(sorted.items + values, sorted.count - values, sizeof(CauseCount), order_values);
    }
    return sorted;
}
