/* search/totals/count.c: reading every matching letter, and adding it to its group. */
#include "base/clock.h"
#include "search/causes/groups.h"
#include "search/totals/later_success.h"
#include "search/totals/list.h"

enum {
    STEP_LETTERS = 2000,
    LOAD_BYTES = 6 << 20,
    OUT_OF_RANGE_IDS_MAX = 10
};

static void add_amount(TotalsList *list, Arena *scratch, BodyView *view, Total *one)
{
    KeptTotals *progress = list->progress;
    AmountKind kind = amount_find(scratch, list->amount, view, &one->sum);
    one->amount_counts[kind] = 1;
    if (one->doubtful_count > 0)
        sum_add(&list->doubtful_sum, &one->sum);
    if (kind == AMOUNT_OUT_OF_RANGE && progress->n_out_of_range_ids < OUT_OF_RANGE_IDS_MAX) {
        const char **ids = ARENA_NEW(list->arena, const char *, OUT_OF_RANGE_IDS_MAX);
        for (size_t i = 0; i < progress->n_out_of_range_ids; i++)
            ids[i] = progress->out_of_range_ids[i];
        ids[progress->n_out_of_range_ids++] = arena_strdup(list->arena, view->letter->id);
        progress->out_of_range_ids = ids;
    }
}

static void add_letter(TotalsList *list, const Letter *letter, bool is_folded)
{
    TotalsSummary *summary = list->progress->summary;
    g_autoptr(Arena) scratch = arena_new();
    g_auto(BodyView) view = query_view(list->page.search.query, letter);
    Bytes value;
    Truth present = totals_by_find(scratch, &list->by, &view, &value);
    Total one = {.kind = present == TRUTH_YES  ? TOTAL_OF_VALUE
                         : present == TRUTH_NO ? TOTAL_OF_MISSING
                                               : TOTAL_OF_UNDECODED,
                 .value = present == TRUTH_YES ? split_value_text(scratch, value) : "",
                 .count = !is_folded,
                 .doubtful_count = !is_folded && letter->doubt,
                 .folded_count = is_folded};
    if (list->amount && !is_folded)
        add_amount(list, scratch, &view, &one);
    summary->folded_open_count += is_folded && letter->state == STATE__STATE_OPEN;
    summary->has_too_many_values |= !totals_add(list->totals, &one);
    total_add(&list->all, &one);
}

static bool add_letters(TotalsList *list, Letter *const *letters, size_t count, Error *err)
{
    g_autofree bool *is_folded = g_new0(bool, count);
    if (!list->request->every_letter &&
        (!chains_fold(&list->chains, letters, count, is_folded, err) ||
         !later_success_fold(list->reader, list->page.search.query, letters, count, is_folded,
                             err)))
        return false;
    for (size_t i = 0; i < count; i++)
        add_letter(list, letters[i], is_folded[i]);
    return true;
}

/* A search for whole letters would read their stack traces too. */
static bool load_and_add(TotalsList *list, Found found, Arena *arena, Error *err)
{
    Id *ids = ARENA_NEW(arena, Id, found.count);
    Letter **letters = ARENA_NEW(arena, Letter *, found.count);
    for (size_t i = 0; i < found.count; i++)
        ids[i] = id_of(found.letters[i]->id);
    for (size_t at = 0, loaded = 0; at < found.count; at += loaded) {
        g_autoptr(Arena) scratch = arena_new();
        if (!reader_load_messages(list->reader, ids + at, found.count - at, LOAD_BYTES, scratch,
                                  letters, &loaded, err))
            return false;
        size_t stored = 0;
        for (size_t i = 0; i < loaded; i++)
            if (letters[i])
                letters[stored++] = letters[i];
        if (!add_letters(list, letters, stored, err))
            return false;
    }
    return true;
}

static bool scan_some(TotalsList *list, Search *search, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Found found;
    if (!reader_search(list->reader, search, STEP_LETTERS, SIZE_MAX, arena, &found, err))
        return false;
    return list->amount || totals_by_needs_content(&list->by)
               ? load_and_add(list, found, arena, err)
               : add_letters(list, found.letters, found.count, err);
}

static bool load_links(void *reader, IdList ids, Arena *arena, Letter **letters, Error *err)
{
    return reader_load_narrow(reader, ids, arena, letters, err);
}

static void list_groups(TotalsList *list)
{
    uint32_t limit = list->request->limit;
    bool is_counted = list->progress->is_counted;
    bool is_time = list->by.kind == BY_HOUR || list->by.kind == BY_DAY;
    list->groups =
        totals_list(list->totals, is_counted && !is_time ? TOTALS_LARGEST_FIRST : TOTALS_BY_VALUE,
                    is_counted && limit > 0 ? limit : TOTAL_VALUES_MAX, &list->group_count);
    /* No letters are a total too. */
    if (is_counted && list->by.kind == BY_NOTHING && list->group_count == 0)
        list->groups[list->group_count++] = &list->all;
    list->progress->group_count = list->group_count;
}

/* Newest first, so a chain is first met at its latest death, and letters that keep arriving do not
 * keep the count from ending. */
bool totals_list_count(TotalsList *list, Error *err)
{
    Reader *reader = list->reader;
    KeptTotals *progress = list->progress;
    Chains *chains = &list->chains;
    chains->load = load_links;
    chains->context = reader;
    chains->marks_max = CHAIN_MARKS_MAX;
    /* However large the list has grown, most of a call's time goes to letters. */
    if (list->saves > 0)
        reader->budget_us += 4 * (clock_steady_us() - reader->connected_us);
    Search search = {.query = list->page.search.query, .cursor = id_of(progress->cursor)};
    do {
        if (!scan_some(list, &search, err))
            return false;
    } while (!search.finished && reader_has_time(reader));

    progress->cursor = id_format(list->arena, search.cursor);
    progress->is_counted = search.finished;
    TotalsSummary *summary = progress->summary;
    summary->unknown_count += search.unknown_count;
    summary->unlinked_count = MIN(chains->gap_count, chains->continued_count);
    summary->all = total_to_group(list->arena, &list->all, list->amount != NULL);
    summary->doubtful_sum = list->amount ? sum_format(list->arena, &list->doubtful_sum) : "";
    list_groups(list);
    return true;
}
