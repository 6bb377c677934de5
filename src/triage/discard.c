/* triage/discard.c: discarding the letters that match a query, and reopening them. */
#include "triage/triage.h"

#include <string.h>

enum {
    CHUNK_LETTERS = 1000,
    PASS_REASONS = PASS_REASON__PASS_REASON_CHANGED + 1,
};

static const char *const pass_texts[PASS_REASONS] = {
    [PASS_REASON__PASS_REASON_OPEN] = "already open",
    [PASS_REASON__PASS_REASON_REPLAYING] = "being sent by a job or a compensation",
    [PASS_REASON__PASS_REASON_REPLAYED] =
        "already replayed (dlo replay --include replayed sends them again)",
    [PASS_REASON__PASS_REASON_DIED_AGAIN] = "died again, so a newer letter has each message",
    [PASS_REASON__PASS_REASON_LATER] = "received after the count, or by a clock that is ahead",
    [PASS_REASON__PASS_REASON_CHANGED] = "changed by someone else meanwhile",
};

/* Unspecified for a letter that is to be changed. */
static PassReason pass_reason(const TriageKind *kind, const Letter *letter, Id cutoff)
{
    if (letter->state == kind->from)
        return id_compare(id_of(letter->id), cutoff) < 0 ? PASS_REASON__PASS_REASON_UNSPECIFIED
                                                         : PASS_REASON__PASS_REASON_LATER;
    switch (letter->state) {
    case STATE__STATE_OPEN:
        return PASS_REASON__PASS_REASON_OPEN;
    case STATE__STATE_REPLAYING:
        return PASS_REASON__PASS_REASON_REPLAYING;
    case STATE__STATE_REPLAYED:
        return PASS_REASON__PASS_REASON_REPLAYED;
    case STATE__STATE_DIED_AGAIN:
        return PASS_REASON__PASS_REASON_DIED_AGAIN;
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

/* The cutoff is the time of the preview: "since:2h" then means what it meant, and letters that
 * came later are passed over. */
static bool open_triage(Reader *reader, const TriageKind *kind, const TriageRequest *request,
                        Page *page, Id *cutoff, Error *err)
{
    if (request->query[strspn(request->query, " \t\r\n")] == '\0')
        return error_set(err, ERROR_INVALID, "query is required: to %s every letter, say state:%s",
                         kind->action,
                         proto_enum_word(reader->arena, &state__descriptor, kind->from));
    if (!triage_check_note("note", request->note, err) ||
        !page_open(0, request->page_token, page, err))
        return false;
    if (*request->cutoff != '\0' && !id_parse(request->cutoff, cutoff, err))
        return error_wrap(err, "cutoff");
    if (!id_is_set(*cutoff))
        *cutoff = id_floor(page->now_us + 1);
    if (!page_set_query(reader, page, request->query, id_time_us(*cutoff), err))
        return false;
    /* Nobody expects a discard to touch handled letters, and they are most of the store. */
    if (kind->from == STATE__STATE_OPEN)
        page->search.query = query_in_state(reader->arena, page->search.query, kind->from);
    return true;
}

static void answer_passed_over(Arena *arena, const uint64_t *counts, TriageAnswer answer)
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

bool triage_change_state(Reader *reader, const TriageKind *kind, TriageRequest request,
                         TriageAnswer answer, Error *err)
{
    Page page = {0};
    Id cutoff = {0};
    if (!open_triage(reader, kind, &request, &page, &cutoff, err))
        return false;
    Triage triage = {kind, triage_audit_id(reader, &page, kind->action, request.query),
                     reader->caller.actor, request.query, request.note};
    uint64_t passed[PASS_REASONS] = {0};
    do {
        g_autoptr(Arena) scratch = arena_new();
        Found found;
        if (!reader_search(reader, &page.search, CHUNK_LETTERS, SIZE_MAX, scratch, &found, err))
            return false;
        Id *ids = ARENA_NEW(scratch, Id, found.count);
        size_t chosen = 0;
        for (size_t i = 0; i < found.count; i++) {
            PassReason reason = pass_reason(kind, found.letters[i], cutoff);
            if (reason)
                passed[reason]++;
            else
                ids[chosen++] = id_of(found.letters[i]->id);
        }
        size_t changed = chosen;
        if (!request.dry_run && chosen > 0 &&
            !triage_apply(reader->db, &triage, ids, chosen, &changed, err))
            return false;
        *answer.count += changed;
        passed[PASS_REASON__PASS_REASON_CHANGED] += chosen - changed;
    } while (!page.search.finished && reader_has_time(reader));
    answer_passed_over(reader->arena, passed, answer);
    *answer.cutoff = id_format(reader->arena, cutoff);
    *answer.next_page_token = page_next_token(reader->arena, &page);
    return !page.search.finished || !answer.archived_months ||
           reader_archived_months(reader, page.search.query, answer.archived_months,
                                  answer.month_count, err);
}
