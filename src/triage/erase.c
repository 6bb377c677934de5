/* triage/erase.c: erasing the letters that match a query, and taking their values out of recorded
 * queries. First come the store's and then the archive's, so that a letter which is archived
 * meanwhile is still met. */
#include "triage/triage.h"

#include "base/clock.h"
#include "store/archive/erasure.h"
#include "store/archive/runs.h"

#include <string.h>

enum {
    STEP_LETTERS = 1000,
    STEP_BYTES = 8 << 20
};

static void append_term(GString *text, const Term *term, bool with_values)
{
    if (text->len > 0)
        g_string_append_c(text, ' ');
    if (with_values)
        g_string_append(text, term->text);
    else if (term->kind == TERM_TEXT)
        g_string_append(text, term->negated ? "-?" : "?");
    else
        g_string_append_printf(text, "%.*s:?", (int)strcspn(term->text, ":"), term->text);
}

/* With a question mark for each. */
static const char *query_without_values(Arena *arena, const Query *query)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < query->term_count; i++)
        append_term(text, &query->terms[i], false);
    return arena_strdup(arena, text->str);
}

typedef struct {
    const Query *erasing;
    Letter *const *letters;
    size_t count;
} Censor;

/* A word of a failure's text, such as "timeout", is kept unless the erasure itself asked for it. */
static bool quotes_a_letter(const Censor *censor, const Query *query, const Term *term)
{
    Term positive = *term;
    positive.negated = false;
    switch (term->kind) {
    case TERM_TEXT:
        for (size_t i = 0; i < censor->erasing->term_count; i++)
            if (g_str_equal(censor->erasing->terms[i].text, term->text))
                return true;
        return false;
    case TERM_MESSAGE_ID:
    case TERM_CORRELATION_ID:
    case TERM_TRACE:
    case TERM_KEY:
    case TERM_LABEL:
    case TERM_HEADER:
    case TERM_BODY_POINTER:
    case TERM_BODY:
    case TERM_MENTIONS:
        for (size_t i = 0; i < censor->count; i++)
            if (term_matches(query, &positive, censor->letters[i]))
                return true;
        return false;
    default:
        return false;
    }
}

static const char *censor_query(Arena *arena, const char *recorded, void *context)
{
    const Censor *censor = context;
    Query *query = NULL;
    Error ignored;
    if (!query_parse_recorded(arena, recorded, censor->erasing->keys, clock_now_us(), &query,
                              &ignored))
        return recorded;
    g_autoptr(GString) text = g_string_new(NULL);
    bool changed = false;
    for (size_t i = 0; i < query->term_count; i++) {
        bool quotes = quotes_a_letter(censor, query, &query->terms[i]);
        append_term(text, &query->terms[i], !quotes);
        changed |= quotes;
    }
    return changed ? arena_strdup(arena, text->str) : recorded;
}

/* The page's offset says where the erasure has got to. */
enum {
    IN_STORE,
    IN_ARCHIVE
};

static bool find(Reader *reader, Page *page, Arena *arena, Found *found, Error *err)
{
    Search *search = &page->search;
    if (page->offset == IN_ARCHIVE)
        return reader_search_archive(reader, search, STEP_LETTERS, STEP_BYTES, arena, found, err);
    if (!reader_search(reader, search, STEP_LETTERS, STEP_BYTES, arena, found, err))
        return false;
    page->offset = search->finished ? IN_ARCHIVE : IN_STORE;
    if (search->finished)
        *search = (Search){.query = search->query, .before = search->before};
    return true;
}

static bool erase_step(Reader *reader, const EraseLettersRequest *request, Page *page,
                       ErasedCounts *counts, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    bool archived = page->offset == IN_ARCHIVE;
    Found found;
    if (!find(reader, page, arena, &found, err))
        return false;
    if (found.count == 0)
        return true;
    if (request->dry_run) {
        uint64_t counted = 0;
        if (archived &&
            !letters_count_stored(reader->db, found.letters, found.count, &counted, err))
            return false;
        *(archived ? &counts->archived : &counts->stored) += found.count - counted;
        return true;
    }
    /* The query stays out of the id, from which an erased value could otherwise be guessed. */
    Id audit_id = triage_audit_id(reader, page, "erase", "");
    AuditEntry audit = AUDIT_ENTRY__INIT;
    audit.actor = reader->caller.actor;
    audit.action = "erase";
    audit.query = query_without_values(arena, page->search.query);
    audit.note = request->note;
    /* The queries come first: afterwards nothing could tell which of them quote these letters. */
    Censor censor = {page->search.query, found.letters, found.count};
    return queries_censor(reader->db, censor_query, &censor, err) &&
           letters_erase(reader->db, audit_id, &audit, found.letters, found.count, counts, err);
}

static bool open_erase(Reader *reader, const EraseLettersRequest *request, Page *page, Error *err)
{
    Search *search = &page->search;
    if (!triage_check_note("note", request->note, err) ||
        !page_open(0, request->page_token, page, err))
        return false;
    search->oldest_first = true;
    search->whole = !request->dry_run;
    search->before = id_floor(page->now_us + 1);
    if (*request->cutoff != '\0' && !id_parse(request->cutoff, &search->before, err))
        return error_wrap(err, "cutoff");
    return page_set_query(reader, page, request->query, id_time_us(search->before), err) &&
           (search->query->term_count > 0 ||
            error_set(err, ERROR_INVALID, "query is required: say which letters to erase"));
}

bool triage_erase(Reader *reader, const EraseLettersRequest *request, EraseLettersResponse *out,
                  Error *err)
{
    Page page = {0};
    ErasedCounts counts = {0};
    if (!open_erase(reader, request, &page, err))
        return false;
    do {
        if (!erase_step(reader, request, &page, &counts, err))
            return false;
    } while (!page.search.finished && reader_has_time(reader));
    out->stored_count = counts.stored;
    out->archived_count = counts.archived;
    out->replaying_count = counts.replaying;
    out->cutoff = id_format(reader->arena, page.search.before);
    out->next_page_token = page_next_token(reader->arena, &page);
    if (!page.search.finished || request->dry_run)
        return true;

    RunOrder order = {
        .id = id_new(clock_now_us()), .actor = reader->caller.actor, .note = request->note};
    if (!run_add(reader->db, &order, 0, err))
        return false;
    archiver_wake(reader->archiver);
    return run_get(reader->db, order.id, reader->arena, &out->run, err);
}
