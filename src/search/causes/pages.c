/* search/causes/pages.c: the pages of ListCauses. The list is counted once, and kept in the store
 * if it takes more than one call, so no cause comes twice or is missed while counts move. */
#include "base/clock.h"
#include "search/causes/list.h"
#include "search/search.h"
#include "search/totals/by.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>

enum {
    /* A page has up to CHUNK_ROWS of them. */
    TERM_BYTES_MAX = 1024
};

static int compare_ids(const void *a, const void *b)
{
    return g_strcmp0(a, b);
}

/* Sets the causes of the answer from these rows, as many as fit. */
static bool describe_causes(CauseList *list, CauseCounts rows, ListCausesResponse *out, Error *err)
{
    Arena *arena = list->reader->arena;
    int64_t *ids = NULL;
    size_t id_count = 0;
    for (size_t i = 0; i < rows.count && id_count < list->page.size; i++)
        if (rows.items[i].kind == COUNT_OF_CAUSE)
            ARENA_APPEND(list->arena, ids, id_count, rows.items[i].cause);
    Causes stored = {0};
    if (id_count > 0 && !reader_get_causes(list->reader, (Numbers){ids, id_count}, &stored, err))
        return false;
    g_autoptr(GTree) by_id = g_tree_new(compare_ids);
    for (size_t i = 0; i < stored.count; i++)
        g_tree_insert(by_id, (char *)stored.items[i]->id, stored.items[i]);

    for (const CauseCount *row = rows.items; out->n_causes < id_count; row++) {
        if (row->kind != COUNT_OF_CAUSE)
            continue;
        const char *id = cause_id_format(arena, row->cause);
        Cause *cause = g_tree_lookup(by_id, id);
        if (!cause) { /* The archive may be older than the store. */
            cause = PROTO_NEW(arena, cause);
            cause->id = id;
            cause->title = "A cause that is not in the store";
            cause->origin = PROTO_NEW(arena, origin);
        }
        cause->open_count = row->open;
        cause->total_count = row->total;
        if (row->first_us != 0 || row->last_us != 0) {
            cause->first_time = timestamp_new(arena, row->first_us);
            cause->last_time = timestamp_new(arena, row->last_us);
        }
        ARENA_APPEND(arena, out->causes, out->n_causes, cause);
    }
    out->n_causes = page_fit(&list->page, (void **)out->causes, out->n_causes);
    return true;
}

static const char *term_of(Arena *arena, const Split *split, const CauseCount *row)
{
    if (row->kind == COUNT_OF_UNDECODED)
        return "is:undecoded";
    TotalsBy by = {split->kind == SPLIT_BY_HOUR       ? BY_HOUR
                   : split->kind == SPLIT_BY_CONSUMER ? BY_CONSUMER
                                                      : BY_FIELD,
                   split->field};
    const char *term =
        split_value_is_hashed(row->value)
            ? NULL
            : totals_by_terms(arena, &by, row->kind == COUNT_OF_VALUE ? row->value : NULL);
    return term && strlen(term) <= TERM_BYTES_MAX ? term : "";
}

static CauseSplit *split_of(const CauseList *list, const CauseCount *row)
{
    Arena *arena = list->reader->arena;
    CauseSplit *split = PROTO_NEW(arena, cause_split);
    split->term = term_of(arena, &list->split, row);
    split->cause_id = cause_id_format(arena, row->cause);
    split->value = arena_strdup(arena, row->value);
    split->missing = row->kind == COUNT_OF_MISSING;
    split->undecoded = row->kind == COUNT_OF_UNDECODED;
    split->open_count = row->open;
    split->total_count = row->total;
    return split;
}

/* A caller that set no limit wants all, and may not know of the summary. */
static bool must_refuse_the_rest(const CauseList *list)
{
    const CauseSummary *summary = list->progress->summary;
    return list->request->limit == 0 && summary->left_out_count + summary->unsplit_count > 0;
}

static bool fill_page(CauseList *list, ListCausesResponse *out, Error *err)
{
    Arena *arena = list->reader->arena;
    Page *page = &list->page;
    const CauseSummary *summary = list->progress->summary;
    if (page->offset == list->progress->row_count && must_refuse_the_rest(list))
        return error_set(err, ERROR_TOO_LARGE,
                         "a list holds at most %d causes and %d splits; letters left out: %" PRIu64
                         ". Narrow the query, or set a limit",
                         LISTED_CAUSES_MAX, LISTED_SPLITS_MAX,
                         summary->left_out_count + summary->unsplit_count);
    size_t end = MIN(list->rows.count, CHUNK_ROWS);
    size_t start = MIN(page->offset % CHUNK_ROWS, end);
    CauseCounts rows = {start < end ? list->rows.items + start : NULL, end - start};
    if (!describe_causes(list, rows, out, err))
        return false;
    for (size_t i = 0, causes = 0; i < rows.count; i++, page->offset++) {
        if (rows.items[i].kind != COUNT_OF_CAUSE)
            ARENA_APPEND(arena, out->splits, out->n_splits, split_of(list, &rows.items[i]));
        else if (causes++ == out->n_causes)
            break;
    }
    out->summary = proto_copy(arena, summary);
    page->search.finished =
        page->offset == list->progress->row_count && !must_refuse_the_rest(list);
    return true;
}

static bool count_and_fill(CauseList *list, ListCausesResponse *out, Error *err)
{
    if (!cause_list_count(list, err))
        return false;
    if (!list->progress->is_counted)
        out->counted_so_far = list->progress->summary->total_count;
    else if (!fill_page(list, out, err))
        return false;
    if (list->page.search.finished)
        return true;
    bool is_saved = false;
    if (!cause_list_save(list, &is_saved, err))
        return false;
    /* A retry of this call was faster. Its list is the one that later pages come from. */
    if (!is_saved) {
        *out = (ListCausesResponse)LIST_CAUSES_RESPONSE__INIT;
        list->page.offset = 0;
    }
    return true;
}

bool search_causes(Reader *reader, const ListCausesRequest *request, ListCausesResponse *out,
                   Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    CauseList list = {reader, request, arena, .progress = PROTO_NEW(arena, kept_progress)};
    list.progress->summary = PROTO_NEW(arena, cause_summary);
    if (request->limit > LISTED_CAUSES_MAX)
        return error_set(err, ERROR_INVALID, "limit is at most %d", LISTED_CAUSES_MAX);
    if (!page_open_search(reader, request->query, request->page_size, request->page_token,
                          &list.page, err) ||
        !split_parse(arena, request->by, &reader->config->keys, &list.split, err) ||
        (list.split.kind == SPLIT_BY_FIELD &&
         !visibility_check_field(reader_visibility(reader), &list.split.field, err)) ||
        !reader_connect(reader, err))
        return false;
    if (*request->page_token == '\0')
        list.page.search.cursor = id_new(list.page.now_us);
    else if (!cause_list_load(&list, err))
        return false;
    if (list.progress->is_counted ? !fill_page(&list, out, err) : !count_and_fill(&list, out, err))
        return false;
    if (list.split.kind != SPLIT_BY_FIELD)
        read_log_clear(reader->reads);
    out->next_page_token = page_next_token(reader->arena, &list.page);
    /* Or every worker that has had a turn at a long list would keep its memory. */
    if (list.rows.count > (size_t)10 * CHUNK_ROWS) {
        g_clear_pointer(&arena, arena_free);
        malloc_trim(0);
    }
    return request->archive ||
           reader_archived_months(reader, list.page.search.query, &out->archived_months,
                                  &out->n_archived_months, err);
}
