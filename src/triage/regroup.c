/* triage/regroup.c: one page of grouping stored letters again. */
#include "triage/triage.h"

#include "store/causes/regroup.h"

#include <string.h>

enum {
    CHUNK_LETTERS = 400,
    CHUNK_BYTES = 8 << 20,
    /* With the moves of one more chunk, a page still fits. */
    MOVES_BYTES_MAX = PAGE_BYTES_MAX / 4
};

static bool regroup_chunk(Reader *reader, Search *search, Regroup *regroup, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Found found;
    return reader_search(reader, search, CHUNK_LETTERS, CHUNK_BYTES, arena, &found, err) &&
           regroup_letters(reader->db, regroup, found.letters, found.count, err);
}

bool triage_regroup(Reader *reader, const RegroupLettersRequest *request,
                    RegroupLettersResponse *out, Error *err)
{
    if (request->query[strspn(request->query, " \t\r\n")] == '\0')
        return error_set(err, ERROR_INVALID,
                         "query is required: to regroup every letter, say 'queue:*'");
    Page page = {0};
    Id cutoff = {0};
    if (!triage_open_page(reader,
                          &(TriageRequest){request->query, request->note, request->dry_run,
                                           request->cutoff, request->page_token},
                          &page, &cutoff, err))
        return false;
    Search *search = &page.search;
    search->whole = true;
    search->before = cutoff;
    Regroup regroup = {reader->config,
                       request->dry_run,
                       triage_audit_id(reader, &page, "regroup", request->query),
                       AUDIT_ENTRY__INIT,
                       reader->arena,
                       .out = out};
    regroup.audit.actor = reader->caller.actor;
    regroup.audit.action = "regroup";
    regroup.audit.query = request->query;
    regroup.audit.note = request->note;
    do {
        if (!regroup_chunk(reader, search, &regroup, err))
            return false;
    } while (!search->finished && reader_has_time(reader) &&
             regroup_letters_response__get_packed_size(out) < MOVES_BYTES_MAX);
    out->unknown_count += search->unknown_count;
    out->cutoff = id_format(reader->arena, cutoff);
    out->next_page_token = page_next_token(reader->arena, &page);
    return !search->finished || reader_archived_months(reader, search->query, &out->archived_months,
                                                       &out->n_archived_months, err);
}
