/* search/causes/count.c: counting a list of causes, from the counters or else by a scan. */
#include "archive/files.h"
#include "base/clock.h"
#include "search/causes/list.h"

enum {
    STEP_LETTERS = 2000,
    STEP_BYTES = 4 << 20
};

static size_t limit_of(const CauseList *list)
{
    return list->request->limit > 0 ? list->request->limit : LISTED_CAUSES_MAX;
}

/* What is left out is all that was counted, less what the rows hold. */
static void finish(CauseList *list)
{
    CauseSummary *summary = list->progress->summary;
    uint64_t open = 0;
    uint64_t total = 0;
    uint64_t in_splits = 0;
    for (size_t i = 0; i < list->rows.count; i++) {
        const CauseCount *row = &list->rows.items[i];
        if (row->kind == COUNT_OF_CAUSE) {
            summary->listed_cause_count++;
            open += row->open;
            total += row->total;
        } else {
            in_splits += row->total;
        }
    }
    summary->left_out_open_count = summary->open_count - open;
    summary->left_out_count = summary->total_count - total;
    summary->unsplit_count = list->split.kind == SPLIT_NONE ? 0 : total - in_splits;
    list->progress->row_count = list->rows.count;
    list->progress->is_counted = true;
}

/* A letter that was restored is in both places, and counts as it is in the store. */
static bool leave_out_stored(Reader *reader, Found *found, Arena *arena, Error *err)
{
    Id *ids = ARENA_NEW(arena, Id, found->count);
    Letter **stored = ARENA_NEW(arena, Letter *, found->count);
    for (size_t i = 0; i < found->count; i++)
        ids[i] = id_of(found->letters[i]->id);
    size_t kept = 0;
    for (size_t at = 0, loaded = 0; at < found->count; at += loaded) {
        g_autoptr(Arena) scratch = arena_new();
        if (!reader_load(reader, ids + at, found->count - at, STEP_BYTES, scratch, stored, &loaded,
                         err))
            return false;
        for (size_t i = 0; i < loaded; i++)
            if (!stored[i])
                found->letters[kept++] = found->letters[at + i];
    }
    found->count = kept;
    return true;
}

static bool scan_some(CauseList *list, Search *search, CauseGroups *groups, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Reader *reader = list->reader;
    Found found;
    if (list->progress->is_in_archive
            ? !reader_search_archive(reader, search, COUNT_LETTERS_MAX, STEP_BYTES, arena, &found,
                                     err) ||
                  !leave_out_stored(reader, &found, arena, err)
            : !reader_search(reader, search, STEP_LETTERS, STEP_BYTES, arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        int64_t cause = 0;
        if (!cause_id_parse(found.letters[i]->cause_id, &cause, err))
            return error_wrap(err, "letter %s", found.letters[i]->id);
        cause_groups_add(groups, arena, cause, found.letters[i]);
    }
    list->progress->summary->unknown_count += search->unknown_count;
    search->unknown_count = 0;
    if (search->finished && list->request->archive && !list->progress->is_in_archive) {
        list->progress->is_in_archive = true;
        *search = (Search){.query = search->query};
    }
    return true;
}

/* A letter that moved between the two scans would be counted twice, or not at all. */
static bool check_none_moved(CauseList *list, Error *err)
{
    uint64_t past_letters = 0;
    return causes_count_past_letters(list->reader->db, list->page.now_us, &past_letters, err) &&
           (past_letters == list->progress->past_letters ||
            error_set(err, ERROR_CONFLICT,
                      "letters moved to or from the archive while they were counted; "
                      "list the causes again"));
}

/* Newest first, so letters that keep arriving do not keep it from ending. */
static bool scan(CauseList *list, Error *err)
{
    Reader *reader = list->reader;
    KeptProgress *progress = list->progress;
    g_autoptr(CauseGroups) groups =
        cause_groups_new(list->arena, &list->split, list->rows, progress->summary);
    /* However large the list has grown, most of a call's time goes to letters. */
    if (list->saves > 0)
        reader->budget_us += 4 * (clock_steady_us() - reader->connected_us);
    Search search = {.query = list->page.search.query,
                     .whole = list->split.kind == SPLIT_BY_FIELD ||
                              list->split.kind == SPLIT_BY_CONSUMER,
                     .cursor = id_of(progress->cursor)};
    do {
        if (!scan_some(list, &search, groups, err))
            return false;
    } while (!search.finished && reader_has_time(reader));
    progress->cursor = id_format(list->arena, search.cursor);
    list->rows = cause_groups_sorted(groups, list->request->order,
                                     search.finished ? limit_of(list) : SIZE_MAX);
    if (!search.finished)
        return true;
    finish(list);
    return !list->request->archive || check_none_moved(list, err);
}

bool cause_list_count(CauseList *list, Error *err)
{
    Reader *reader = list->reader;
    KeptProgress *progress = list->progress;
    if (list->saves > 0)
        return scan(list, err);
    if (list->request->archive)
        return archive_require(&reader->archive, err) &&
               causes_count_past_letters(reader->db, list->page.now_us, &progress->past_letters,
                                         err) &&
               scan(list, err);
    bool is_counted = false;
    if (list->split.kind == SPLIT_NONE &&
        !causes_rank(reader->db, list->page.search.query, reader->caller.scope,
                     list->request->order, limit_of(list), list->arena, &is_counted, &list->rows,
                     progress->summary, err))
        return false;
    if (is_counted)
        finish(list);
    return is_counted || scan(list, err);
}
