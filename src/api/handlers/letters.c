/* api/handlers/letters.c: the methods that read letters and causes, and those that change them. */
#include "api/handlers/handlers.h"

#include "access/shared_answers.h"
#include "search/explain/explain.h"
#include "search/search.h"
#include "store/audit.h"
#include "store/causes/causes.h"
#include "triage/triage.h"

bool handle_get_letter(Call *call, Error *err)
{
    return search_get(&call->reader, call->request, call->response, err);
}

bool handle_search_letters(Call *call, Error *err)
{
    return search_letters(&call->reader, call->request, call->response, err);
}

bool handle_count_letters(Call *call, Error *err)
{
    return search_count(&call->reader, call->request, call->response, err);
}

bool handle_suggest_queries(Call *call, Error *err)
{
    return search_suggest(&call->reader, call->request, call->response, err);
}

bool handle_list_totals(Call *call, Error *err)
{
    return search_totals(&call->reader, call->request, call->response, err);
}

bool handle_export_letters(Call *call, Error *err)
{
    return search_export(&call->reader, call->request, call->response, err);
}

bool handle_search_archive(Call *call, Error *err)
{
    return search_archive(&call->reader, call->request, call->response, err);
}

bool handle_list_causes(Call *call, Error *err)
{
    return search_causes(&call->reader, call->request, call->response, err);
}

bool handle_explain_letters(Call *call, Error *err)
{
    return search_explain(&call->reader, call->request, call->response, err);
}

bool handle_get_trends(Call *call, Error *err)
{
    return search_trends(&call->reader, call->request, call->response, err);
}

bool handle_import_letters(Call *call, Error *err)
{
    const ImportLettersRequest *request = call->request;
    return (request->lines ? triage_import_lines : triage_import)(&call->reader, request,
                                                                  call->response, err);
}

bool handle_restore_letters(Call *call, Error *err)
{
    return triage_restore(&call->reader, call->request, call->response, err);
}

bool handle_erase_letters(Call *call, Error *err)
{
    EraseLettersResponse *response = call->response;
    if (!triage_erase(&call->reader, call->request, response, err))
        return false;
    scope_trim_run(call->reader.caller.scope, response->run);
    return true;
}

bool handle_regroup_letters(Call *call, Error *err)
{
    return triage_regroup(&call->reader, call->request, call->response, err);
}

bool handle_discard_letters(Call *call, Error *err)
{
    const DiscardLettersRequest *in = call->request;
    DiscardLettersResponse *out = call->response;
    return triage_change_state(
        &call->reader, &triage_discard,
        (TriageRequest){in->query, in->note, in->dry_run, in->cutoff, in->page_token},
        (TriageAnswer){&out->count, &out->unknown_count, &out->cutoff, &out->next_page_token,
                       &out->passed_over, &out->n_passed_over, NULL, NULL, &out->discard_id},
        err);
}

bool handle_reopen_letters(Call *call, Error *err)
{
    const ReopenLettersRequest *in = call->request;
    ReopenLettersResponse *out = call->response;
    return triage_change_state(
        &call->reader, &triage_reopen,
        (TriageRequest){in->query, in->note, in->dry_run, in->cutoff, in->page_token},
        (TriageAnswer){&out->count, &out->unknown_count, &out->cutoff, &out->next_page_token,
                       &out->passed_over, &out->n_passed_over, &out->archived_months,
                       &out->n_archived_months, NULL},
        err);
}

bool handle_undo_discard(Call *call, Error *err)
{
    return triage_undo_discard(&call->reader, call->request, call->response, err);
}

bool handle_parse_value_file(Call *call, Error *err)
{
    return triage_parse_value_file(&call->reader, call->request, call->response, err);
}

bool handle_confirm_letters(Call *call, Error *err)
{
    return triage_confirm_letters(&call->reader, call->request, call->response, err);
}

bool handle_confirm_replays(Call *call, Error *err)
{
    return triage_confirm_replays(&call->reader, call->request, call->response, err);
}

bool handle_update_cause(Call *call, Error *err)
{
    const UpdateCauseRequest *request = call->request;
    UpdateCauseResponse *response = call->response;
    bool notes = request->cause_note_value_case != UPDATE_CAUSE_REQUEST__CAUSE_NOTE_VALUE__NOT_SET;
    int64_t id = 0;
    return triage_check_note("note", request->note, err) &&
           (!notes || triage_check_note("cause_note", request->cause_note, err)) &&
           cause_id_parse(request->id, &id, err) &&
           reader_get_cause(&call->reader, id, &response->cause, err) &&
           cause_update(call->reader.db, request, call->reader.caller.actor, err) &&
           reader_get_cause(&call->reader, id, &response->cause, err);
}

bool handle_list_audit_entries(Call *call, Error *err)
{
    const ListAuditEntriesRequest *request = call->request;
    ListAuditEntriesResponse *response = call->response;
    Page page;
    size_t found = 0;
    const Numbers *origins = NULL;
    if (!page_open(request->page_size, request->page_token, &page, err) ||
        !reader_origins(&call->reader, &origins, err) ||
        !audit_list(call->reader.db, request, origins, page.search.cursor, page.size + 1,
                    call->arena, &response->entries, &found, err))
        return false;
    response->n_entries = page_fit(&page, (void **)response->entries, found);
    if (response->n_entries < found)
        response->next_page_token =
            page_token_after(call->arena, page, response->entries[response->n_entries - 1]->id);
    return true;
}

bool handle_list_audit_actions(Call *call, Error *err)
{
    ListAuditActionsResponse *response = call->response;
    const Numbers *origins = NULL;
    TextList actions;
    if (!reader_origins(&call->reader, &origins, err) ||
        !audit_actions(call->reader.db, origins, call->arena, &actions, err))
        return false;
    response->actions = actions.items;
    response->n_actions = actions.count;
    return true;
}
