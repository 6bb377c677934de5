/* api/handlers/triage.c: discarding and reopening, and the audit log that records them. */
#include "api/handlers/dead_letter_service.h"

#include "api/paged_search.h"
#include "base/clock.h"
#include "base/digest.h"
#include "store/audit.h"
#include "store/letters/triage.h"

#include <string.h>

enum {
    CHUNK_LETTERS = 1000
};
/* A call goes on from chunk to chunk for about this long. */
#define PAGE_US (2 * SECOND_US)

/* The two methods' requests and responses have the same fields. */
typedef struct {
    const char *query;
    const char *note;
    bool dry_run;
    const char *cutoff;
    const char *page_token;
} TriageRequest;

typedef struct {
    uint64_t *count;
    const char **cutoff;
    const char **next_page_token;
} TriageAnswer;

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
static bool open_triage(Call *call, const TriageKind *kind, const TriageRequest *request,
                        PagedSearch *paged, Error *err)
{
    if (request->query[strspn(request->query, " \t\r\n")] == '\0')
        return error_set(err, ERROR_INVALID, "query is required: to %s every letter, say state:%s",
                         kind->action,
                         proto_enum_word(call->arena, &state__descriptor, kind->from));
    PageToken *token = &paged->token;
    Id cutoff = {0};
    if (!request_note("note", request->note, err) ||
        !page_token_parse(request->page_token, token, err))
        return false;
    if (*request->cutoff != '\0' && !id_parse(request->cutoff, &cutoff, err))
        return error_wrap(err, "cutoff");
    if (!id_is_set(cutoff))
        cutoff = id_floor(token->now_us + 1);

    Query *query = NULL;
    if (!request_query(call, request->query, id_time_us(cutoff), &query, err))
        return false;
    paged->search = (Search){.query = query_in_state(call->arena, query, kind->from),
                             .before = cutoff,
                             .cursor = token->cursor};
    return true;
}

/* One audit entry covers all pages of a request, so its id is made from what they share. */
static Id audit_id_of(const Call *call, const TriageKind *kind, const PagedSearch *paged)
{
    Digest request = DIGEST_OF(bytes_of_string(kind->action), bytes_of_string(call->actor),
                               bytes_of_string(paged->search.query->text));
    Id id = id_new(paged->token.now_us);
    id.bytes[8] = 0x80;
    memcpy(id.bytes + 9, request.bytes, sizeof id.bytes - 9);
    return id;
}

static bool change_chunk(Db *db, const Triage *triage, const Found *found, Arena *arena,
                         size_t *changed, Error *err)
{
    Id *ids = ARENA_NEW(arena, Id, found->count);
    for (size_t i = 0; i < found->count; i++)
        ids[i] = id_of(found->letters[i]->id);
    return found->count == 0 || triage_apply(db, triage, ids, found->count, changed, err);
}

static bool run_triage(Call *call, const TriageKind *kind, TriageRequest request,
                       TriageAnswer answer, Error *err)
{
    g_autoptr(Db) db = NULL;
    PagedSearch paged = {0};
    if (!open_triage(call, kind, &request, &paged, err) || !call_acquire_db(call, &db, err))
        return false;
    Triage triage = {kind, audit_id_of(call, kind, &paged), call->actor, request.query,
                     request.note};
    int64_t deadline_us = clock_steady_us() + PAGE_US;
    do {
        g_autoptr(Arena) scratch = arena_new();
        Found found;
        if (!call_is_wanted(call, err) ||
            !search_step(db, &paged.search, CHUNK_LETTERS, SIZE_MAX, scratch, &found, err))
            return false;
        size_t changed = found.count;
        if (!request.dry_run && !change_chunk(db, &triage, &found, scratch, &changed, err))
            return false;
        *answer.count += changed;
    } while (!paged.search.finished && clock_steady_us() < deadline_us);
    *answer.cutoff = id_format(call->arena, paged.search.before);
    *answer.next_page_token = paged_search_next_token(call, &paged);
    return true;
}

bool handle_discard_letters(Call *call, Error *err)
{
    const DiscardLettersRequest *in = call->request;
    DiscardLettersResponse *out = call->response;
    return run_triage(call, &triage_discard,
                      (TriageRequest){in->query, in->note, in->dry_run, in->cutoff, in->page_token},
                      (TriageAnswer){&out->count, &out->cutoff, &out->next_page_token}, err);
}

bool handle_reopen_letters(Call *call, Error *err)
{
    const ReopenLettersRequest *in = call->request;
    ReopenLettersResponse *out = call->response;
    return run_triage(call, &triage_reopen,
                      (TriageRequest){in->query, in->note, in->dry_run, in->cutoff, in->page_token},
                      (TriageAnswer){&out->count, &out->cutoff, &out->next_page_token}, err);
}

bool handle_list_audit_entries(Call *call, Error *err)
{
    const ListAuditEntriesRequest *request = call->request;
    ListAuditEntriesResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    PageToken token;
    size_t page_size = 0;
    size_t found = 0;
    if (!request_page_size(request->page_size, &page_size, err) ||
        !page_token_parse(request->page_token, &token, err) || !call_acquire_db(call, &db, err) ||
        !audit_list(db, request, token.cursor, page_size + 1, call->arena, &response->entries,
                    &found, err))
        return false;
    response->n_entries = page_that_fits((void **)response->entries, MIN(found, page_size));
    if (response->n_entries < found) {
        token.cursor = id_of(response->entries[response->n_entries - 1]->id);
        response->next_page_token = page_token_format(call->arena, &token);
    }
    return true;
}
