/* triage/erase.c: finding what to erase, and taking its values out of recorded queries. */
#include "triage/erase.h"

#include "archive/scan.h"
#include "base/clock.h"
#include "store/letters/search.h"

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
    if (!query_parse(arena, recorded, censor->erasing->keys, clock_now_us(), &query, &ignored))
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

static bool find(const Archive *archive, Erase *erase, Arena *arena, Found *found, Error *err)
{
    if (erase->in_archive) {
        Scan scan = {.query = erase->query, .before = erase->before, .cursor = erase->cursor};
        Scanned scanned;
        if (!scan_step(archive, &scan, STEP_LETTERS, STEP_BYTES, arena, &scanned, err))
            return false;
        *found = (Found){scanned.letters, scanned.count};
        erase->cursor = scan.cursor;
        erase->finished = scan.finished;
        return true;
    }
    Search search = {.query = erase->query,
                     .oldest_first = true,
                     .whole = !erase->dry_run,
                     .before = erase->before,
                     .cursor = erase->cursor};
    if (!search_step(archive->db, &search, STEP_LETTERS, STEP_BYTES, arena, found, err))
        return false;
    erase->in_archive = search.finished;
    erase->cursor = search.finished ? (Id){0} : search.cursor;
    return true;
}

bool erase_step(const Archive *archive, Erase *erase, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    bool archived = erase->in_archive;
    Found found;
    if (!find(archive, erase, arena, &found, err))
        return false;
    if (found.count == 0)
        return true;
    if (erase->dry_run) {
        uint64_t counted = 0;
        if (archived &&
            !letters_count_stored(archive->db, found.letters, found.count, &counted, err))
            return false;
        *(archived ? &erase->counts.archived : &erase->counts.stored) += found.count - counted;
        return true;
    }
    AuditEntry audit = AUDIT_ENTRY__INIT;
    audit.actor = erase->actor;
    audit.action = "erase";
    audit.query = query_without_values(arena, erase->query);
    audit.note = erase->note;
    /* The queries come first: afterwards nothing could tell which of them quote these letters. */
    Censor censor = {erase->query, found.letters, found.count};
    return queries_censor(archive->db, censor_query, &censor, err) &&
           letters_erase(archive->db, erase->audit_id, &audit, found.letters, found.count,
                         &erase->counts, err);
}
