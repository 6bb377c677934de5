/* triage/discard.c: discarding the letters that match a query, and reopening them. */
#include "triage/triage.h"

#include <string.h>

enum {
    CHUNK_LETTERS = 1000
};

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
 * came later are left out. */
static bool open_triage(Reader *reader, const TriageKind *kind, const TriageRequest *request,
                        Page *page, Error *err)
{
    if (request->query[strspn(request->query, " \t\r\n")] == '\0')
        return error_set(err, ERROR_INVALID, "query is required: to %s every letter, say state:%s",
                         kind->action,
                         proto_enum_word(reader->arena, &state__descriptor, kind->from));
    Id *cutoff = &page->search.before;
    if (!triage_check_note("note", request->note, err) ||
        !page_open(0, request->page_token, page, err))
        return false;
    if (*request->cutoff != '\0' && !id_parse(request->cutoff, cutoff, err))
        return error_wrap(err, "cutoff");
    if (!id_is_set(*cutoff))
        *cutoff = id_floor(page->now_us + 1);
    if (!page_set_query(reader, page, request->query, id_time_us(*cutoff), err))
        return false;
    page->search.query = query_in_state(reader->arena, page->search.query, kind->from);
    return true;
}

static bool change_chunk(Db *db, const Triage *triage, const Found *found, Arena *arena,
                         size_t *changed, Error *err)
{
    Id *ids = ARENA_NEW(arena, Id, found->count);
    for (size_t i = 0; i < found->count; i++)
        ids[i] = id_of(found->letters[i]->id);
    return found->count == 0 || triage_apply(db, triage, ids, found->count, changed, err);
}

bool triage_change_state(Reader *reader, const TriageKind *kind, TriageRequest request,
                         TriageAnswer answer, Error *err)
{
    Page page = {0};
    if (!open_triage(reader, kind, &request, &page, err))
        return false;
    Triage triage = {kind, triage_audit_id(reader, &page, kind->action, request.query),
                     reader->caller.actor, request.query, request.note};
    do {
        g_autoptr(Arena) scratch = arena_new();
        Found found;
        if (!reader_search(reader, &page.search, CHUNK_LETTERS, SIZE_MAX, scratch, &found, err))
            return false;
        size_t changed = found.count;
        if (!request.dry_run && !change_chunk(reader->db, &triage, &found, scratch, &changed, err))
            return false;
        *answer.count += changed;
    } while (!page.search.finished && reader_has_time(reader));
    *answer.cutoff = id_format(reader->arena, page.search.before);
    *answer.next_page_token = page_next_token(reader->arena, &page);
    return true;
}
