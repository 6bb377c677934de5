/* triage/erase.c: erasing the letters that match a query. First come the store's and then the
 * archive's, so that a letter which is archived meanwhile is still met. A run does the rest.
 * Under `approval`, the search only lists them, and erasing begins once the whole list is weighed.
 */
#include "triage/triage.h"

#include "archive/scan.h"
#include "base/clock.h"
#include "base/digest.h"
#include "letter/erasure/match.h"
#include "store/archive/erasure.h"
#include "store/archive/erasure_quotes.h"
#include "store/archive/runs.h"
#include "store/jobs/unapproved.h"
#include "store/letters/letters.h"
#include "store/letters/months.h"
#include "triage/erase_listed.h"

enum {
    STEP_LETTERS = 1000,
    STEP_BYTES = 8 << 20,
    /* A step that ends within a file has the next read it again. */
    ARCHIVE_STEP_BYTES = 16 << 20,
    /* A call goes on for this many times as long as it took to load the recorded queries. */
    WORK_PER_LOAD = 4,
};

/* A page's offset holds these, and above them the time of the cutoff. */
enum {
    IN_ARCHIVE = 1,
    HAS_LEFT_SOME = 2,
    OFFSET_FLAG_BITS = 2
};

typedef struct {
    Reader *reader;
    const EraseLettersRequest *request;
    Page page;
    Erasure erasure;
    bool has_fragments;
    ErasedCounts counts;
    RunReceipt receipt; /* Only for what is left. */
    ErasureList list;   /* Without an id unless it is under `approval`. */
} Eraser;

static bool find(Eraser *eraser, Arena *arena, Found *found, Error *err)
{
    Page *page = &eraser->page;
    Search *search = &page->search;
    if (page->offset & IN_ARCHIVE)
        return reader_search_archive(eraser->reader, search, SIZE_MAX, ARCHIVE_STEP_BYTES, arena,
                                     found, err);
    if (!reader_search(eraser->reader, search, STEP_LETTERS, STEP_BYTES, arena, found, err))
        return false;
    if (search->finished) {
        page->offset |= IN_ARCHIVE;
        search->finished = false;
        search->cursor = (Id){0};
    }
    return true;
}

/* The search also gives the letters that may be the customer's. Only a person can tell. */
static void leave_out_unsure(Eraser *eraser, Arena *arena, Found *found)
{
    const Query *query = eraser->page.search.query;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        Letter *letter = found->letters[i];
        g_auto(BodyView) view = query_view(query, letter);
        const char *doubt = letter_is_damaged(letter)
                                ? "is damaged, so it could not be searched"
                                : "seems to have the value, though not where the query looks";
        if (query_decide_either_half(query, &view) == TRUTH_YES)
            found->letters[kept++] = letter;
        else
            receipt_add_left(&eraser->receipt, LEFT_LETTER, letter->id,
                             arena_printf(arena, "letter %s %s: dlo erase id:%s removes it",
                                          letter->id, doubt, letter->id));
    }
    found->count = kept;
}

static bool load_fragments(Eraser *eraser, Error *err)
{
    Reader *reader = eraser->reader;
    int64_t start_us = clock_steady_us();
    if (eraser->has_fragments)
        return true;
    if (!quotes_load_fragments(reader->db, reader->arena, &eraser->erasure.fragments, err))
        return false;
    eraser->has_fragments = true;
    reader->budget_us += WORK_PER_LOAD * (clock_steady_us() - start_us);
    return true;
}

static bool has_left_some(const Eraser *eraser)
{
    return eraser->receipt.fields->n_left > 0 || eraser->page.search.unknown_count > 0 ||
           eraser->list.has_left_some;
}

static bool erase_step(Eraser *eraser, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    ErasedCounts *counts = &eraser->counts;
    bool archived = eraser->page.offset & IN_ARCHIVE;
    Found found;
    if (!find(eraser, arena, &found, err))
        return false;
    scan_name_unread(&found, &eraser->receipt);
    leave_out_unsure(eraser, arena, &found);
    Db *db = eraser->reader->db;
    if (id_is_set(eraser->list.id))
        return erasure_list_add(db, &eraser->list, found.letters, found.count,
                                has_left_some(eraser), err);
    if (found.count == 0)
        return true;
    if (!eraser->request->dry_run)
        return load_fragments(eraser, err) &&
               letters_erase(db, &eraser->erasure, found.letters, found.count, counts, err);
    uint64_t counted = 0;
    if (archived && !letters_count_stored(db, found.letters, found.count, &counted, err))
        return false;
    *(archived ? &counts->archived : &counts->stored) += found.count - counted;
    return true;
}

/* The cutoff lies after every letter that there is, although a wrong clock may have put some in the
 * future. Durations count back from it only if it is past. */
static bool set_cutoff(Eraser *eraser, Error *err)
{
    Page *page = &eraser->page;
    const char *given = eraser->request->cutoff;
    if (*given != '\0')
        return id_parse(given, &page->search.before, err) || error_wrap(err, "cutoff");
    int64_t end_us = (int64_t)(page->offset >> OFFSET_FLAG_BITS);
    if (end_us == 0 && !letters_end_time(eraser->reader->db, &end_us, err))
        return false;
    end_us = MAX(end_us, page->now_us + 1);
    page->offset |= (uint64_t)end_us << OFFSET_FLAG_BITS;
    page->search.before = id_floor(end_us);
    return true;
}

static bool open_erase(Eraser *eraser, Error *err)
{
    Reader *reader = eraser->reader;
    const EraseLettersRequest *request = eraser->request;
    Page *page = &eraser->page;
    Search *search = &page->search;
    if (!triage_check_note("note", request->note, err) ||
        !page_open(0, request->page_token, page, err) || !reader_connect(reader, err) ||
        !set_cutoff(eraser, err) ||
        !page_set_query(reader, page, request->query, MIN(page->now_us, id_time_us(search->before)),
                        err))
        return false;
    if (search->query->term_count == 0)
        return error_set(err, ERROR_INVALID, "query is required: say which letters to erase");
    if (!query_refuse_plan(search->query, "to erase", err))
        return false;
    search->oldest_first = search->for_erasure = true;
    search->whole = true; /* A dry run too has to tell which letters are unsure. */

    Erasure *erasure = &eraser->erasure;
    /* The query stays out of the id, from which an erased value could otherwise be guessed. */
    erasure->audit_id = triage_audit_id(reader, page, "erase", "");
    erasure->decoders = &reader->config->decoders;
    erasure->audit.actor = reader->caller.actor;
    erasure->audit.action = "erase";
    erasure->audit.query = query_without_values(reader->arena, request->query);
    erasure->audit.note = request->note;
    query_add_words(request->query, &reader->config->keys, erasure->named);
    return true;
}

/* The note stays out of it: another run may be clearing notes already. */
static bool queue_run(const Eraser *eraser, ArchiveRun **run, Error *err)
{
    Reader *reader = eraser->reader;
    RunOrder order = {.id = id_new(clock_now_us()), .actor = reader->caller.actor, .note = ""};
    const char *failure = eraser->page.offset & HAS_LEFT_SOME
                              ? "an erasure is not complete: it could not search everything"
                              : NULL;
    if (!run_add_for_erasure(reader->db, &order, failure, err))
        return false;
    archiver_wake(reader->archiver);
    return run_get(reader->db, order.id, reader->arena, run, err);
}

static Numbers caller_keys(const Reader *reader)
{
    return person_keys(reader->arena, reader->caller.actor, reader->caller.subject);
}

static bool tell_allowance(const Reader *reader, EraseLettersResponse *out, Error *err)
{
    const ApprovalPolicy *policy = &reader->config->approval;
    Weight recent;
    if (!unapproved_sum(reader->db, policy, caller_keys(reader), true, &recent, err))
        return false;
    out->allowance_value_case = ERASE_LETTERS_RESPONSE__ALLOWANCE_VALUE_ALLOWANCE;
    out->allowance = approval_allowance(policy, &recent);
    return true;
}

/* The list belongs to one query and cutoff, so that an approver reads the query that filled it. */
static bool open_list(Eraser *eraser, Error *err)
{
    const Reader *reader = eraser->reader;
    const Page *page = &eraser->page;
    Id id = digest_id(DIGEST_OF(bytes_of_string(reader->caller.actor),
                                bytes_of_string(eraser->request->query),
                                bytes_of(&page->now_us, sizeof page->now_us),
                                bytes_of(&page->search.before, sizeof page->search.before)));
    bool is_at_start = !id_is_set(page->search.cursor) && !(page->offset & IN_ARCHIVE);
    return erasure_list_open(reader->db, id, is_at_start, &eraser->list, err);
}

static bool close_list(Eraser *eraser, Error *err)
{
    const Reader *reader = eraser->reader;
    ErasureRequest request = {{.verb = JOB_START,
                               .actor = reader->caller.actor,
                               .note = eraser->request->note,
                               .person = caller_keys(reader),
                               .may_erase = true,
                               .policy = &reader->config->approval},
                              eraser->request->query,
                              eraser->request->may_wait};
    if (!erasure_list_close(reader->db, &eraser->list, &request, err))
        return false;
    /* From here on the list has the place. Should it be gone, the next page searches afresh. */
    eraser->page.search.finished = false;
    eraser->page.search.cursor = (Id){0};
    eraser->page.offset &= ~(uint64_t)IN_ARCHIVE;
    return true;
}

static bool erase_from_list(Eraser *eraser, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Reader *reader = eraser->reader;
    ListedStep step;
    if (!load_fragments(eraser, err) ||
        !erase_listed_step(&reader->archive, &eraser->erasure, eraser->list.id, arena,
                           &eraser->counts, &step, err))
        return false;
    if (step.unread)
        receipt_add_left(&eraser->receipt, LEFT_ARCHIVE, "", step.unread);
    eraser->page.search.finished = step.letters.count == 0;
    return step.letters.count == 0
               ? erasure_list_delete(reader->db, eraser->list.id, err)
               : erasure_list_strike(reader->db, eraser->list.id, step.letters, err);
}

static bool take_step(Eraser *eraser, Error *err)
{
    const ErasureList *list = &eraser->list;
    Search *search = &eraser->page.search;
    if (list->is_allowed)
        return erase_from_list(eraser, err);
    if (!id_is_set(list->job) &&
        (!erase_step(eraser, err) ||
         (id_is_set(list->id) && search->finished && !close_list(eraser, err))))
        return false;
    search->finished |= id_is_set(list->job);
    return true;
}

static bool tell_job(const Eraser *eraser, Job **out, Error *err)
{
    JobRecord record;
    if (!job_get(eraser->reader->db, eraser->list.job, eraser->reader->arena, &record, err))
        return false;
    *out = record.job;
    return true;
}

bool triage_erase(Reader *reader, const EraseLettersRequest *request, EraseLettersResponse *out,
                  Error *err)
{
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(Word));
    Eraser eraser = {.reader = reader,
                     .request = request,
                     .erasure = {.audit = AUDIT_ENTRY__INIT, .named = named},
                     .receipt = {.arena = reader->arena}};
    Page *page = &eraser.page;
    receipt_open(&eraser.receipt);
    if (!open_erase(&eraser, err))
        return false;
    if (approval_applies(&reader->config->approval, true) &&
        !(request->dry_run ? tell_allowance(reader, out, err) : open_list(&eraser, err)))
        return false;
    do {
        if (!take_step(&eraser, err))
            return false;
    } while (!page->search.finished && reader_has_time(reader));
    out->stored_count = eraser.counts.stored;
    out->archived_count = eraser.counts.archived;
    out->replaying_count = eraser.counts.replaying;
    out->left = eraser.receipt.fields->left;
    out->n_left = eraser.receipt.fields->n_left;
    out->unknown_count = page->search.unknown_count;
    if (has_left_some(&eraser))
        page->offset |= HAS_LEFT_SOME;
    out->cutoff = id_format(reader->arena, page->search.before);
    out->next_page_token = page_next_token(reader->arena, page);
    if (id_is_set(eraser.list.job))
        return tell_job(&eraser, &out->job, err);
    return !page->search.finished || request->dry_run || queue_run(&eraser, &out->run, err);
}
