/* search/totals/pages.c: the pages of ListTotals. As with causes, the list is counted once, and
 * kept in the store if it takes more than one call. */
#include "search/causes/groups.h"
#include "search/search.h"
#include "search/totals/list.h"

#include <malloc.h>
#include <string.h>

/* The caller's query with more terms. Empty without any, or if it would be too long to run. */
static const char *query_with(const TotalsList *list, const char *terms)
{
    const char *query = list->request->query;
    const char *joined = terms ? arena_printf(list->reader->arena, "%s%s%s", query,
                                              *query && *terms ? " " : "", terms)
                               : "";
    return strlen(joined) <= QUERY_BYTES_MAX ? joined : "";
}

static const char *group_terms(const TotalsList *list, const Total *total)
{
    if (total->kind == TOTAL_OF_OTHERS || split_value_is_hashed(total->value))
        return NULL;
    if (total->kind == TOTAL_OF_UNDECODED)
        return "is:undecoded";
    return totals_by_terms(list->arena, &list->by,
                           total->kind == TOTAL_OF_VALUE ? total->value : NULL);
}

static const char *amount_query(const TotalsList *list, AmountKind kind)
{
    if (list->all.amount_counts[kind] == 0)
        return "";
    if (kind != AMOUNT_OUT_OF_RANGE)
        return query_with(list, amount_terms(list->arena, list->amount, kind));
    g_autoptr(GString) ids = g_string_new("id");
    for (size_t i = 0; i < list->progress->n_out_of_range_ids; i++)
        g_string_append_printf(ids, "%c%s", i ? ',' : ':', list->progress->out_of_range_ids[i]);
    return arena_strdup(list->reader->arena, ids->str);
}

static void fill_page(TotalsList *list, ListTotalsResponse *out)
{
    Arena *arena = list->reader->arena;
    Page *page = &list->page;
    size_t first = page->offset % CHUNK_GROUPS;
    size_t end = MIN(MIN(list->group_count, CHUNK_GROUPS), first + page->size);
    for (size_t i = first; i < end; i++) {
        TotalGroup *group = total_to_group(arena, list->groups[i], list->amount != NULL);
        group->value = arena_strdup(arena, group->value);
        group->query = query_with(list, group_terms(list, list->groups[i]));
        ARENA_APPEND(arena, out->groups, out->n_groups, group);
    }
    out->n_groups = page_fit(page, (void **)out->groups, out->n_groups);
    page->offset += out->n_groups;
    page->search.finished = page->offset == list->progress->group_count;

    TotalsSummary *summary = out->summary = proto_copy(arena, list->progress->summary);
    summary->all->query = query_with(list, "");
    summary->sum_missing_query = amount_query(list, AMOUNT_MISSING);
    summary->sum_not_number_query = amount_query(list, AMOUNT_NOT_A_NUMBER);
    summary->sum_undecoded_query = amount_query(list, AMOUNT_UNDECODED);
    summary->sum_out_of_range_query = amount_query(list, AMOUNT_OUT_OF_RANGE);
}

static bool count_and_fill(TotalsList *list, ListTotalsResponse *out, Error *err)
{
    if (!totals_list_count(list, err))
        return false;
    if (list->progress->is_counted)
        fill_page(list, out);
    else
        out->counted_so_far = list->all.count + list->all.folded_count;
    if (list->page.search.finished)
        return true;
    bool is_saved = false;
    if (!totals_list_save(list, &is_saved, err))
        return false;
    /* A retry of this call was faster. Its list is the one that later pages come from. */
    if (!is_saved) {
        *out = (ListTotalsResponse)LIST_TOTALS_RESPONSE__INIT;
        list->page.offset = 0;
    }
    return true;
}

static bool read_request(TotalsList *list, Error *err)
{
    const ListTotalsRequest *request = list->request;
    const BusinessKeys *keys = &list->reader->config->keys;
    if (request->limit > TOTAL_VALUES_MAX)
        return error_set(err, ERROR_INVALID, "limit is at most %d", TOTAL_VALUES_MAX);
    Field *amount = *request->sum ? ARENA_NEW(list->arena, Field, 1) : NULL;
    if (amount && !field_parse(list->arena, request->sum, keys, amount, err))
        return error_wrap(err, "sum");
    list->amount = amount;
    Visibility visibility = reader_visibility(list->reader);
    return totals_by_parse(list->arena, request->by, keys, &list->by, err) &&
           (!amount || visibility_check_field(visibility, amount, err)) &&
           (list->by.kind != BY_FIELD ||
            visibility_check_field(visibility, &list->by.field, err)) &&
           page_open_search(list->reader, request->query, request->page_size, request->page_token,
                            &list->page, err);
}

static bool answer(TotalsList *list, ListTotalsResponse *out, Error *err)
{
    Reader *reader = list->reader;
    if (!read_request(list, err) || !reader_connect(reader, err))
        return false;
    if (*list->request->page_token == '\0')
        list->page.search.cursor = id_new(list->page.now_us);
    else if (!totals_list_load(list, err))
        return false;
    if (list->progress->is_counted)
        fill_page(list, out);
    else if (!count_and_fill(list, out, err))
        return false;
    out->next_page_token = page_next_token(reader->arena, &list->page);
    return reader_archived_months(reader, list->page.search.query, &out->archived_months,
                                  &out->n_archived_months, err);
}

bool search_totals(Reader *reader, const ListTotalsRequest *request, ListTotalsResponse *out,
                   Error *err)
{
    TotalsList list = {.reader = reader,
                       .request = request,
                       .arena = arena_new(),
                       .totals = totals_new(TOTAL_VALUES_MAX),
                       .all.value = ""};
    list.progress = PROTO_NEW(list.arena, kept_totals);
    list.progress->summary = PROTO_NEW(list.arena, totals_summary);
    bool done = answer(&list, out, err);
    bool was_large = list.group_count > (size_t)10 * CHUNK_GROUPS || list.chains.walk > 10000;
    chains_clear(&list.chains);
    totals_free(list.totals);
    arena_free(list.arena);
    /* Or every worker that has had a turn at a long list would keep its memory. */
    if (was_large)
        malloc_trim(0);
    return done;
}
