/* api/handlers/archive.c: listing, running and verifying the archive. */
#include "api/handlers/handlers.h"

#include "access/shared_answers.h"
#include "api/services.h"
#include "archive/files.h"
#include "archive/format/manifest.h"
#include "archive/run.h"
#include "archive/verify.h"
#include "base/clock.h"
#include "base/log.h"
#include "triage/triage.h"

bool handle_list_archived_months(Call *call, Error *err)
{
    ListArchivedMonthsResponse *response = call->response;
    const Archive *archive = &call->reader.archive;
    if (!reader_connect(&call->reader, err) ||
        !run_get(call->reader.db, (Id){0}, call->arena, &response->last_run, err))
        return false;
    response->configured = archive->backend != NULL;
    /* A store that has done a run knows every month, and answers while the archive is down. */
    bool knows_all = response->last_run && response->last_run->state == RUN_STATE__RUN_STATE_DONE;
    if (!knows_all && !manifests_discover(archive, err)) {
        if (!response->last_run)
            return false;
        log_warn("the archive was not listed", LOG_TEXT("error", err->message));
    }
    if (!archived_months(call->reader.db, call->arena, &response->months, &response->n_months, err))
        return false;
    scope_trim_months(call->reader.caller.scope, response);
    return true;
}

bool handle_run_archive(Call *call, Error *err)
{
    const RunArchiveRequest *request = call->request;
    RunArchiveResponse *response = call->response;
    const Archive *archive = &call->reader.archive;
    uint64_t total = 0;
    if (!triage_check_note("note", request->note, err) || !reader_connect(&call->reader, err) ||
        !archive_require(archive, err))
        return false;
    RunOrder order = {
        .id = id_new(clock_now_us()), .actor = call->reader.caller.actor, .note = request->note};
    run_set_times(&order, &archive->config->archive,
                  request->before ? MAX(timestamp_to_us(request->before), 1) : 0);
    if (!run_preview(archive, &order, call->arena, response, &total, err))
        return false;
    if (request->dry_run)
        return true;
    if (!run_add(call->reader.db, &order, total, err))
        return false;
    archiver_wake(call->services->archiver);
    return run_get(call->reader.db, order.id, call->arena, &response->run, err);
}

bool handle_get_archive_run(Call *call, Error *err)
{
    const GetArchiveRunRequest *request = call->request;
    GetArchiveRunResponse *response = call->response;
    Id id;
    if (!id_parse(request->id, &id, err))
        return error_wrap(err, "id");
    if (!reader_connect(&call->reader, err) ||
        !run_get(call->reader.db, id, call->arena, &response->run, err))
        return false;
    scope_trim_run(call->reader.caller.scope, response->run);
    return true;
}

bool handle_verify_archive(Call *call, Error *err)
{
    const VerifyArchiveRequest *request = call->request;
    VerifyArchiveResponse *response = call->response;
    const Archive *archive = &call->reader.archive;
    Page page;
    if (!page_open(0, request->page_token, &page, err) || !reader_connect(&call->reader, err) ||
        !verify_step(archive, &page.search.cursor, call->arena, response, err))
        return false;
    if (id_is_set(page.search.cursor))
        response->next_page_token = page_next_token(call->arena, &page);
    return true;
}
