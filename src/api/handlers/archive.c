/* api/handlers/archive.c: listing, running, verifying and searching the archive. */
#include "api/handlers/archive_service.h"

#include "api/request.h"
#include "api/services.h"
#include "archive/files.h"
#include "archive/format/manifest.h"
#include "archive/run.h"
#include "archive/scan.h"
#include "archive/verify.h"
#include "base/clock.h"
#include "base/log.h"

bool call_open_archive(Call *call, Db **db, Archive *out, Error *err)
{
    if (!call_acquire_db(call, db, err))
        return false;
    *out = archiver_archive(call->services->archiver, *db);
    return true;
}

bool handle_list_archived_months(Call *call, Error *err)
{
    ListArchivedMonthsResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Archive archive;
    if (!call_open_archive(call, &db, &archive, err) ||
        !run_get(db, (Id){0}, call->arena, &response->last_run, err))
        return false;
    response->configured = archive.backend != NULL;
    /* A store that has done a run knows every month, and answers while the archive is down. */
    bool knows_all = response->last_run && response->last_run->state == RUN_STATE__RUN_STATE_DONE;
    if (!knows_all && !manifests_discover(&archive, err)) {
        if (!response->last_run)
            return false;
        log_warn("the archive was not listed", LOG_TEXT("error", err->message));
    }
    return archived_months(db, call->arena, &response->months, &response->n_months, err);
}

bool handle_run_archive(Call *call, Error *err)
{
    const RunArchiveRequest *request = call->request;
    RunArchiveResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Archive archive;
    uint64_t total = 0;
    if (!request_note("note", request->note, err) || !call_open_archive(call, &db, &archive, err) ||
        !archive_require(&archive, err))
        return false;
    RunOrder order = {.id = id_new(clock_now_us()), .actor = call->actor, .note = request->note};
    run_set_times(&order, &archive.config->archive,
                  request->before ? MAX(timestamp_to_us(request->before), 1) : 0);
    if (!run_preview(&archive, &order, call->arena, response, &total, err))
        return false;
    if (request->dry_run)
        return true;
    if (!run_add(db, &order, total, err))
        return false;
    archiver_wake(call->services->archiver);
    return run_get(db, order.id, call->arena, &response->run, err);
}

bool handle_get_archive_run(Call *call, Error *err)
{
    const GetArchiveRunRequest *request = call->request;
    GetArchiveRunResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Id id;
    return (id_parse(request->id, &id, err) || error_wrap(err, "id")) &&
           call_acquire_db(call, &db, err) && run_get(db, id, call->arena, &response->run, err);
}

bool handle_verify_archive(Call *call, Error *err)
{
    const VerifyArchiveRequest *request = call->request;
    VerifyArchiveResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Archive archive;
    PageToken token;
    if (!page_token_parse(request->page_token, &token, err) ||
        !call_open_archive(call, &db, &archive, err) ||
        !verify_step(&archive, &token.cursor, call->arena, response, err))
        return false;
    if (id_is_set(token.cursor))
        response->next_page_token = page_token_format(call->arena, &token);
    return true;
}

bool handle_search_archive(Call *call, Error *err)
{
    const SearchArchiveRequest *request = call->request;
    SearchArchiveResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Archive archive;
    PageToken token;
    Query *query = NULL;
    size_t page_size = 0;
    if (!request_page_size(request->page_size, &page_size, err) ||
        !page_token_parse(request->page_token, &token, err) ||
        !request_query(call, request->query, token.now_us, &query, err) ||
        !call_open_archive(call, &db, &archive, err) || !archive_require(&archive, err))
        return false;
    Scan scan = {.query = query, .cursor = token.cursor};
    Scanned found;
    if (!scan_step(&archive, &scan, page_size, PAGE_BYTES_MAX, call->arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        letter_make_presentable(call->arena, found.letters[i]);
    response->letters = found.letters;
    response->n_letters = found.count;
    response->skipped_file_count = found.skipped_files;
    token.cursor = scan.cursor;
    response->next_page_token = scan.finished ? "" : page_token_format(call->arena, &token);
    return true;
}
