/* triage/discard.c: discarding the letters that match a query, and reopening them. */
#include "triage/triage.h"

#include "base/thread.h"

#include <string.h>

enum {
    CHUNK_LETTERS = 1000,
};

static const char *const pass_texts[PASS_REASONS] = {
    [PASS_REASON__PASS_REASON_OPEN] = "already open",
    [PASS_REASON__PASS_REASON_REPLAYING] = "being sent by a job or a compensation",
    [PASS_REASON__PASS_REASON_REPLAYED] =
        "already replayed (dlo replay --include replayed sends them again)",
    [PASS_REASON__PASS_REASON_DIED_AGAIN] = "died again, so a newer letter has each message",
    [PASS_REASON__PASS_REASON_LATER] = "received after the count, or by a clock that is ahead",
    [PASS_REASON__PASS_REASON_CHANGED] = "changed by someone else meanwhile",
    [PASS_REASON__PASS_REASON_RETURNED] = "returned to their dead-letter queue",
    [PASS_REASON__PASS_REASON_SUCCEEDED] =
        "succeeded (dlo reopen with is:succeeded in the query withdraws that)",
    [PASS_REASON__PASS_REASON_DISCARDED_AGAIN] = "discarded again or compensated since",
    [PASS_REASON__PASS_REASON_GONE] = "archived, erased or deleted since",
};

PassReason triage_pass_reason(const TriageKind *kind, const Letter *letter, Id cutoff)
{
    LetterStatus status = {.state = letter->state, .success = letter_success(letter)};
    if (letter_allows(&status, kind->event))
        return id_compare(id_of(letter->id), cutoff) < 0 ? PASS_REASON__PASS_REASON_UNSPECIFIED
                                                         : PASS_REASON__PASS_REASON_LATER;
    if (letter->confirmation)
        return PASS_REASON__PASS_REASON_SUCCEEDED;
    switch (letter->state) {
    case STATE__STATE_OPEN:
        return PASS_REASON__PASS_REASON_OPEN;
    case STATE__STATE_REPLAYING:
        return PASS_REASON__PASS_REASON_REPLAYING;
    case STATE__STATE_REPLAYED:
        return PASS_REASON__PASS_REASON_REPLAYED;
    case STATE__STATE_DIED_AGAIN:
        return PASS_REASON__PASS_REASON_DIED_AGAIN;
    case STATE__STATE_RETURNED:
        return PASS_REASON__PASS_REASON_RETURNED;
    default:
        return PASS_REASON__PASS_REASON_CHANGED;
    }
}

static const Query *query_in_state(Arena *arena, const Query *query, State state)
{
    Query *narrower = arena_copy(arena, query, sizeof *query);
    TermValue *value = ARENA_NEW(arena, TermValue, 1);
    value->number = state;
    narrower->terms = ARENA_NEW(arena, Term, query->term_count + 1);
    for (size_t i = 0; i < query->term_count; i++)
        narrower->terms[i] = query->terms[i];
    narrower->terms[narrower->term_count++] =
        (Term){.kind = TERM_STATE, .values = value, .value_count = 1};
    return narrower;
}

bool triage_open_page(Reader *reader, const TriageRequest *request, Page *page, Id *cutoff,
                      Error *err)
{
    if (!triage_check_note("note", request->note, err) ||
        !page_open(0, request->page_token, page, err))
        return false;
    if (*request->cutoff != '\0' && !id_parse(request->cutoff, cutoff, err))
        return error_wrap(err, "cutoff");
    if (!id_is_set(*cutoff))
        *cutoff = id_floor(page->now_us + 1);
    return page_set_query(reader, page, request->query, id_time_us(*cutoff), err);
}

static bool open_triage(Reader *reader, const TriageKind *kind, const TriageRequest *request,
                        Page *page, Id *cutoff, Error *err)
{
    if (request->query[strspn(request->query, " \t\r\n")] == '\0')
        return error_set(err, ERROR_INVALID, "query is required: to %s every letter, say state:%s",
                         kind->action,
                         proto_enum_word(reader->arena, &state__descriptor, kind->from));
    if (!triage_open_page(reader, request, page, cutoff, err))
        return false;
    /* Nobody expects a discard to touch handled letters, and they are most of the store. */
    if (kind->from == STATE__STATE_OPEN)
        page->search.query = query_in_state(reader->arena, page->search.query, kind->from);
    return true;
}

void triage_answer_passed_over(Arena *arena, const uint64_t *counts, TriageAnswer answer)
{
    for (PassReason reason = PASS_REASON__PASS_REASON_OPEN; (int)reason < PASS_REASONS; reason++) {
        if (counts[reason] == 0)
            continue;
        PassedOver *passed = PROTO_NEW(arena, passed_over);
        passed->reason = reason;
        passed->count = counts[reason];
        passed->text = pass_texts[reason];
        ARENA_APPEND(arena, *answer.passed_over, *answer.reason_count, passed);
    }
}

/* A broad reopen must not bring back what was paid, so it takes these very words. */
static bool asks_for_succeeded(const Query *query)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind == TERM_IS && !term->negated && term->value_count == 1 &&
            term->values[0].number == IS_SUCCEEDED)
            return true;
    return false;
}

/* One page of a request. Two threads may work on it, each with its own reader: while one finds the
 * next letters, the other changes those that it found. */
typedef struct {
    Triage triage;
    Id cutoff;
    bool dry_run;
    Reader *readers[SHARES];

    pthread_mutex_t mutex; /* For the rest. */
    Search *search;
    uint64_t changed;
    uint64_t passed[PASS_REASONS];
    Error failure;
} Changing;

static bool has_more(Changing *changing, const Reader *reader)
{
    return !changing->search->finished && !changing->failure.code && reader_has_time(reader);
}

static bool choose_letters(Changing *changing, Reader *reader, Arena *arena, IdList *out,
                           Error *err)
{
    Found found;
    if (!reader_search(reader, changing->search, CHUNK_LETTERS, SIZE_MAX, arena, &found, err))
        return false;
    out->items = ARENA_NEW(arena, Id, found.count);
    for (size_t i = 0; i < found.count; i++) {
        PassReason reason =
            triage_pass_reason(changing->triage.kind, found.letters[i], changing->cutoff);
        if (reason)
            changing->passed[reason]++;
        else
            out->items[out->count++] = id_of(found.letters[i]->id);
    }
    return true;
}

/* Lets go of the mutex while it changes them. */
static void change_chunk(Changing *changing, Reader *reader)
{
    g_autoptr(Arena) arena = arena_new();
    IdList chosen = {0};
    Error err;
    bool is_done = choose_letters(changing, reader, arena, &chosen, &err);
    size_t changed = chosen.count;
    if (is_done && chosen.count > 0 && !changing->dry_run) {
        pthread_mutex_unlock(&changing->mutex);
        is_done =
            triage_apply(reader->db, &changing->triage, chosen.items, chosen.count, &changed, &err);
        db_rollback(reader->db); /* After a failure, the other thread may wait for its locks. */
        pthread_mutex_lock(&changing->mutex);
    }
    if (!is_done) {
        changing->failure = err;
        return;
    }
    changing->changed += changed;
    changing->passed[PASS_REASON__PASS_REASON_CHANGED] += chosen.count - changed;
}

static void change_chunks(void *context, G_GNUC_UNUSED size_t share, size_t index)
{
    Changing *changing = context;
    LOCK(&changing->mutex);
    while (has_more(changing, changing->readers[index]))
        change_chunk(changing, changing->readers[index]);
}

static bool change_page(Changing *changing, Reader *reader, Error *err)
{
    Reader second = {0};
    changing->readers[0] = reader;
    changing->readers[1] = &second;
    pthread_mutex_lock(&changing->mutex);
    change_chunk(changing, reader);
    pthread_mutex_unlock(&changing->mutex);
    bool is_shared =
        has_more(changing, reader) && !changing->dry_run && reader_fork(reader, &second);
    threads_share(change_chunks, changing, is_shared ? SHARES : 1, SHARES);
    reader_disconnect(&second);
    if (changing->failure.code)
        *err = changing->failure;
    return !changing->failure.code;
}

bool triage_change_state(Reader *reader, const TriageKind *kind, TriageRequest request,
                         TriageAnswer answer, Error *err)
{
    Page page = {0};
    Id cutoff = {0};
    if (!open_triage(reader, kind, &request, &page, &cutoff, err))
        return false;
    if (kind == &triage_reopen && asks_for_succeeded(page.search.query))
        kind = &triage_withdraw;
    Changing changing = {.triage = {kind,
                                    triage_audit_id(reader, &page, kind->action, request.query),
                                    reader->caller.actor, request.query, .note = request.note},
                         .cutoff = cutoff,
                         .dry_run = request.dry_run,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .search = &page.search};
    if (!change_page(&changing, reader, err))
        return false;
    *answer.count += changing.changed;
    if (answer.audit_id && changing.changed > 0 && !request.dry_run)
        *answer.audit_id = id_format(reader->arena, changing.triage.audit_id);
    *answer.unknown_count = page.search.unknown_count;
    triage_answer_passed_over(reader->arena, changing.passed, answer);
    *answer.cutoff = id_format(reader->arena, cutoff);
    *answer.next_page_token = page_next_token(reader->arena, &page);
    return !page.search.finished || !answer.archived_months ||
           reader_archived_months(reader, page.search.query, answer.archived_months,
                                  answer.month_count, err);
}
