/* api/handlers/causes.c: listing causes, and noting or muting one. */
#include "api/handlers/dead_letter_service.h"

#include "search/causes.h"
#include "store/causes/causes.h"

static bool list_from_counters(Call *call, Db *db, PagedSearch *paged, size_t page_size, Error *err)
{
    ListCausesResponse *response = call->response;
    Causes causes = {0};
    if (!causes_list(db, paged->search.query, paged->token.offset, page_size + 1, call->arena,
                     &causes, err))
        return false;
    response->causes = causes.items;
    response->n_causes = page_that_fits((void **)causes.items, MIN(causes.count, page_size));
    paged->token.offset += response->n_causes;
    paged->search.finished = response->n_causes == causes.count;
    return true;
}

bool handle_list_causes(Call *call, Error *err)
{
    const ListCausesRequest *request = call->request;
    ListCausesResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    PagedSearch paged;
    Split split;
    size_t page_size = 0;
    if (!request_page_size(request->page_size, &page_size, err) ||
        !paged_search_open(call, request->query, request->page_token, &paged, err) ||
        !split_parse(call, request->by, &split, err) || !call_acquire_db(call, &db, err))
        return false;
    bool counted = split.kind == SPLIT_NONE && causes_can_count(paged.search.query);
    if (counted ? !list_from_counters(call, db, &paged, page_size, err)
                : !cause_scan_page(call, db, &paged.search, &split, response, err))
        return false;
    response->next_page_token = paged_search_next_token(call, &paged);
    return search_archived_months(db, paged.search.query, call->arena, &response->archived_months,
                                  &response->n_archived_months, err);
}

bool handle_update_cause(Call *call, Error *err)
{
    const UpdateCauseRequest *request = call->request;
    UpdateCauseResponse *response = call->response;
    bool notes = request->cause_note_value_case != UPDATE_CAUSE_REQUEST__CAUSE_NOTE_VALUE__NOT_SET;
    g_autoptr(Db) db = NULL;
    return request_note("note", request->note, err) &&
           (!notes || request_note("cause_note", request->cause_note, err)) &&
           call_acquire_db(call, &db, err) && cause_update(db, request, call->actor, err) &&
           cause_get(db, cause_id_of(request->id), call->arena, &response->cause, err);
}
