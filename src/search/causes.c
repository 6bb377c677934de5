/* search/causes.c: tallies letters by cause and value, for a bounded time and number of groups. */
#include "search/causes.h"

#include "api/services.h"
#include "base/clock.h"
#include "store/causes/causes.h"

#include <stdlib.h>
#include <string.h>

/* Each letter of a step may be a new group, and all groups must fit a page. */
enum {
    STEP_LETTERS = 500,
    STEP_BYTES = 4 << 20,
    GROUPS_ENOUGH = 1000,
    VALUE_BYTES_MAX = 200
};
#define PAGE_US SECOND_US

bool split_parse(Call *call, const char *by, Split *out, Error *err)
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
    if (field_parse(call->arena, by, &call->services->config->keys, &out->field, err))
        return true;
    if (field_key_name(by))
        return error_set(err, ERROR_INVALID, "by: the config has no key \"%.64s\"",
                         field_key_name(by));
    return error_set(
        err, ERROR_INVALID,
        "by must be header.NAME, label.NAME, key.NAME, body./POINTER, consumer or hour");
}

static int compare_groups(const void *left, const void *right)
{
    const CauseSplit *a = left;
    const CauseSplit *b = right;
    int order = strcmp(a->cause_id, b->cause_id);
    if (order == 0)
        order = a->missing - b->missing;
    return order != 0 ? order : strcmp(a->value, b->value);
}

static CauseSplit group_of(Arena *arena, const Split *split, const Letter *letter)
{
    CauseSplit group = CAUSE_SPLIT__INIT;
    Bytes value = {0};
    group.cause_id = letter->cause_id;
    if (split->kind == SPLIT_BY_HOUR) {
        int64_t failed_at_us = letter_failed_at_us(letter);
        group.value =
            time_format(arena, failed_at_us - (failed_at_us % HOUR_US + HOUR_US) % HOUR_US);
    } else if (split->kind == SPLIT_BY_CONSUMER) {
        group.missing = letter->origin->consumer.len == 0;
        group.value =
            bytes_to_text(arena, bytes_slice(letter->origin->consumer, 0, VALUE_BYTES_MAX));
    } else if (split->kind == SPLIT_BY_FIELD) {
        group.missing = !field_read(arena, &split->field, letter, &value);
        group.value = bytes_to_text(arena, bytes_slice(value, 0, VALUE_BYTES_MAX));
    }
    return group;
}

typedef struct {
    CauseSplit counts;
    int64_t first_us;
    int64_t last_us;
} Group;

static void count_letter(Call *call, GTree *groups, const CauseSplit *key, const Letter *letter)
{
    int64_t failed_at_us = letter_failed_at_us(letter);
    Group *group = g_tree_lookup(groups, key);
    if (!group) {
        group = ARENA_NEW(call->arena, Group, 1);
        *group = (Group){*(CauseSplit *)proto_copy(call->arena, key), failed_at_us, failed_at_us};
        g_tree_insert(groups, group, group);
    }
    group->counts.total_count++;
    group->counts.open_count += letter->state == STATE__STATE_OPEN;
    group->first_us = MIN(group->first_us, failed_at_us);
    group->last_us = MAX(group->last_us, failed_at_us);
}

static bool scan(Call *call, Db *db, Search *search, const Split *split, GTree *groups, Error *err)
{
    int64_t deadline_us = clock_steady_us() + PAGE_US;
    search->whole = split->kind == SPLIT_BY_FIELD || split->kind == SPLIT_BY_CONSUMER;
    do {
        g_autoptr(Arena) scratch = arena_new();
        Found found;
        if (!call_is_wanted(call, err) ||
            !search_step(db, search, STEP_LETTERS, STEP_BYTES, scratch, &found, err))
            return false;
        for (size_t i = 0; i < found.count; i++) {
            CauseSplit key = group_of(scratch, split, found.letters[i]);
            count_letter(call, groups, &key, found.letters[i]);
        }
    } while (!search->finished && g_tree_nnodes(groups) < GROUPS_ENOUGH &&
             clock_steady_us() < deadline_us);
    return true;
}

/* Replaces the counts and times of all of a cause's letters by those of the letters found. */
static void sum_groups(Call *call, GTree *groups, Cause *cause)
{
    CauseSplit start = {.cause_id = cause->id, .value = ""};
    int64_t first_us = INT64_MAX;
    int64_t last_us = INT64_MIN;
    cause->open_count = cause->total_count = 0;
    for (GTreeNode *node = g_tree_lower_bound(groups, &start); node;
         node = g_tree_node_next(node)) {
        const Group *group = g_tree_node_value(node);
        if (strcmp(group->counts.cause_id, cause->id) != 0)
            break;
        cause->open_count += group->counts.open_count;
        cause->total_count += group->counts.total_count;
        first_us = MIN(first_us, group->first_us);
        last_us = MAX(last_us, group->last_us);
    }
    cause->first_time = timestamp_new(call->arena, first_us);
    cause->last_time = timestamp_new(call->arena, last_us);
}

static int most_open_first(const void *left, const void *right)
{
    const Cause *a = *(Cause *const *)left;
    const Cause *b = *(Cause *const *)right;
    if (a->open_count != b->open_count)
        return a->open_count > b->open_count ? -1 : 1;
    if (a->total_count != b->total_count)
        return a->total_count > b->total_count ? -1 : 1;
    return strcmp(a->id, b->id);
}

bool cause_scan_page(Call *call, Db *db, Search *search, const Split *split,
                     ListCausesResponse *page, Error *err)
{
    g_autoptr(GTree) groups = g_tree_new(compare_groups);
    if (!scan(call, db, search, split, groups, err))
        return false;
    int64_t *ids = NULL;
    size_t id_count = 0;
    for (GTreeNode *node = g_tree_node_first(groups); node; node = g_tree_node_next(node)) {
        Group *group = g_tree_node_value(node);
        ARENA_APPEND(call->arena, ids, id_count, cause_id_of(group->counts.cause_id));
        if (split->kind != SPLIT_NONE)
            ARENA_APPEND(call->arena, page->splits, page->n_splits, &group->counts);
    }
    Causes causes = {0};
    if (!causes_get(db, ids, id_count, call->arena, &causes, err))
        return false;
    for (size_t i = 0; i < causes.count; i++)
        sum_groups(call, groups, causes.items[i]);
    qsort(causes.items, causes.count, sizeof(Cause *), most_open_first);
    page->causes = causes.items;
    page->n_causes = causes.count;
    return true;
}
