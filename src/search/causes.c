/* search/causes.c: causes and their trends. Where the counters cannot answer, it tallies letters by
 * cause and value, for a bounded time and number of groups. */
#include "search/search.h"

#include "base/clock.h"
#include "store/causes/causes.h"
#include "store/causes/trends.h"

#include <stdlib.h>
#include <string.h>

/* Each letter of a step may be a new group, and all groups must fit a page. */
enum {
    STEP_LETTERS = 500,
    STEP_BYTES = 4 << 20,
    GROUPS_ENOUGH = 1000,
    VALUE_BYTES_MAX = 200
};
#define SCAN_BUDGET_US SECOND_US

enum {
    BUCKET_HOURS_MAX = 31 * 24,
    BUCKETS_DEFAULT = 24,
    BUCKETS_MAX = 200,
    CAUSES_MAX = 1000,
};

typedef struct {
    enum {
        SPLIT_NONE,
        SPLIT_BY_HOUR,
        SPLIT_BY_CONSUMER,
        SPLIT_BY_FIELD
    } kind;
    Field field;
} Split;

static bool split_parse(Reader *reader, const char *by, Split *out, Error *err)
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
    return field_parse_besides(reader->arena, by, words, &reader->config->keys, &out->field, err) ||
           error_wrap(err, "by");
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
        group.missing = !field_read_canonical(arena, &split->field, letter, &value);
        group.value = bytes_to_text(arena, bytes_slice(value, 0, VALUE_BYTES_MAX));
    }
    return group;
}

typedef struct {
    CauseSplit counts;
    int64_t first_us;
    int64_t last_us;
} Group;

static void count_letter(Reader *reader, GTree *groups, const CauseSplit *key, const Letter *letter)
{
    int64_t failed_at_us = letter_failed_at_us(letter);
    Group *group = g_tree_lookup(groups, key);
    if (!group) {
        group = ARENA_NEW(reader->arena, Group, 1);
        *group = (Group){*(CauseSplit *)proto_copy(reader->arena, key), failed_at_us, failed_at_us};
        g_tree_insert(groups, group, group);
    }
    group->counts.total_count++;
    group->counts.open_count += letter->state == STATE__STATE_OPEN;
    group->first_us = MIN(group->first_us, failed_at_us);
    group->last_us = MAX(group->last_us, failed_at_us);
}

static bool scan(Reader *reader, Search *search, const Split *split, GTree *groups, Error *err)
{
    reader->budget_us = MIN(reader->budget_us, SCAN_BUDGET_US);
    search->whole = split->kind == SPLIT_BY_FIELD || split->kind == SPLIT_BY_CONSUMER;
    do {
        g_autoptr(Arena) scratch = arena_new();
        Found found;
        if (!reader_search(reader, search, STEP_LETTERS, STEP_BYTES, scratch, &found, err))
            return false;
        for (size_t i = 0; i < found.count; i++) {
            CauseSplit key = group_of(scratch, split, found.letters[i]);
            count_letter(reader, groups, &key, found.letters[i]);
        }
    } while (!search->finished && g_tree_nnodes(groups) < GROUPS_ENOUGH && reader_has_time(reader));
    return true;
}

/* Replaces the counts and times of all of a cause's letters by those of the letters found. */
static void sum_groups(Reader *reader, GTree *groups, Cause *cause)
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
    cause->first_time = timestamp_new(reader->arena, first_us);
    cause->last_time = timestamp_new(reader->arena, last_us);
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

static bool list_from_letters(Reader *reader, Search *search, const Split *split,
                              ListCausesResponse *out, Error *err)
{
    g_autoptr(GTree) groups = g_tree_new(compare_groups);
    if (!scan(reader, search, split, groups, err))
        return false;
    int64_t *ids = NULL;
    size_t id_count = 0;
    for (GTreeNode *node = g_tree_node_first(groups); node; node = g_tree_node_next(node)) {
        Group *group = g_tree_node_value(node);
        ARENA_APPEND(reader->arena, ids, id_count, cause_id_of(group->counts.cause_id));
        if (split->kind != SPLIT_NONE)
            ARENA_APPEND(reader->arena, out->splits, out->n_splits, &group->counts);
    }
    Causes causes = {0};
    if (!causes_get(reader->db, ids, id_count, reader->arena, &causes, err))
        return false;
    for (size_t i = 0; i < causes.count; i++)
        sum_groups(reader, groups, causes.items[i]);
    qsort(causes.items, causes.count, sizeof(Cause *), most_open_first);
    out->causes = causes.items;
    out->n_causes = causes.count;
    return true;
}

static bool list_from_counters(Reader *reader, Page *page, ListCausesResponse *out, Error *err)
{
    Causes causes = {0};
    if (!reader_connect(reader, err) || !causes_list(reader->db, page->search.query, page->offset,
                                                     page->size + 1, reader->arena, &causes, err))
        return false;
    out->causes = causes.items;
    out->n_causes = page_fit(page, (void **)causes.items, causes.count);
    page->offset += out->n_causes;
    page->search.finished = out->n_causes == causes.count;
    return true;
}

bool search_causes(Reader *reader, const ListCausesRequest *request, ListCausesResponse *out,
                   Error *err)
{
    Page page;
    Split split;
    if (!page_open_search(reader, request->query, request->page_size, request->page_token, &page,
                          err) ||
        !split_parse(reader, request->by, &split, err))
        return false;
    bool counted = split.kind == SPLIT_NONE && causes_can_count(page.search.query);
    if (counted ? !list_from_counters(reader, &page, out, err)
                : !list_from_letters(reader, &page.search, &split, out, err))
        return false;
    out->next_page_token = page_next_token(reader->arena, &page);
    return reader_archived_months(reader, page.search.query, &out->archived_months,
                                  &out->n_archived_months, err);
}

bool search_trends(Reader *reader, const GetTrendsRequest *request, GetTrendsResponse *out,
                   Error *err)
{
    if (request->bucket_hours > BUCKET_HOURS_MAX)
        return error_set(err, ERROR_INVALID, "bucket_hours is at most %d", BUCKET_HOURS_MAX);
    if (request->bucket_count > BUCKETS_MAX)
        return error_set(err, ERROR_INVALID, "bucket_count is at most %d", BUCKETS_MAX);
    if (request->n_cause_ids > CAUSES_MAX)
        return error_set(err, ERROR_INVALID, "cause_ids holds at most %d ids", CAUSES_MAX);
    int64_t *causes = ARENA_NEW(reader->arena, int64_t, request->n_cause_ids);
    for (size_t i = 0; i < request->n_cause_ids; i++)
        if (!cause_id_parse(request->cause_ids[i], &causes[i], err))
            return error_wrap(err, "cause_ids[%zu]", i);

    Buckets buckets = {.hours = MAX(request->bucket_hours, 1),
                       .count = request->bucket_count ? request->bucket_count : BUCKETS_DEFAULT};
    int64_t next_hour = clock_now_us() / HOUR_US + 1;
    buckets.start_us = (next_hour - (int64_t)buckets.hours * buckets.count) * HOUR_US;
    return reader_connect(reader, err) &&
           trends_read(reader->db, buckets, causes, request->n_cause_ids, reader->arena, out, err);
}
