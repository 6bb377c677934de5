/* api/handlers/transfer.c: letters out of the store and into it: export, import, restore, erase. */
#include "api/handlers/archive_service.h"

#include "api/paged_search.h"
#include "api/services.h"
#include "archive/files.h"
#include "archive/tombstones.h"
#include "base/clock.h"
#include "base/digest.h"
#include "store/archive/runs.h"
#include "store/letters/letters.h"
#include "triage/erase.h"
#include "triage/import.h"

#include <string.h>

enum {
    IMPORT_LETTERS_MAX = 1000
};
/* A call goes on from step to step for about this long. */
#define PAGE_US (2 * SECOND_US)

/* One audit entry covers all pages of a request. The query stays out of its id, from which an
 * erased value could otherwise be guessed. */
static Id audit_id_for(const Call *call, const char *action, const PageToken *token)
{
    Digest digest = DIGEST_OF(bytes_of_string(action), bytes_of_string(call->actor));
    Id id = id_new(token->now_us);
    memcpy(id.bytes + 8, digest.bytes, sizeof id.bytes - 8);
    id.bytes[8] = 0x80;
    return id;
}

static ImportOptions import_options(const Call *call, Id audit_id, const char *action,
                                    const char *note)
{
    ImportOptions options = {
        .config = call->services->config, .audit_id = audit_id, .audit = AUDIT_ENTRY__INIT};
    options.audit.actor = call->actor;
    options.audit.action = action;
    options.audit.note = note;
    return options;
}

bool handle_export_letters(Call *call, Error *err)
{
    const ExportLettersRequest *request = call->request;
    ExportLettersResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    PagedSearch paged;
    size_t page_size = 0;
    Found found;
    if (!request_page_size(request->page_size, &page_size, err) ||
        !paged_search_open(call, request->query, request->page_token, &paged, err))
        return false;
    /* Letters that keep arriving must not keep an export from ending. */
    paged.search.before = id_floor(paged.token.now_us + SECOND_US);
    paged.search.whole = paged.search.oldest_first = true;
    if (!call_acquire_db(call, &db, err) ||
        !search_step(db, &paged.search, page_size, PAGE_BYTES_MAX, call->arena, &found, err) ||
        !letters_load_timelines(db, found.letters, found.count, call->arena, err))
        return false;
    response->letters = found.letters;
    response->n_letters = paged_search_present(call, &paged, found);
    response->next_page_token = paged_search_next_token(call, &paged);
    return search_archived_months(db, paged.search.query, call->arena, &response->archived_months,
                                  &response->n_archived_months, err);
}

bool handle_import_letters(Call *call, Error *err)
{
    const ImportLettersRequest *request = call->request;
    ImportLettersResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Archive archive;
    Id import = id_new(clock_now_us());
    if (request->n_letters > IMPORT_LETTERS_MAX)
        return error_set(err, ERROR_TOO_LARGE, "letters: the limit is %d in one request",
                         IMPORT_LETTERS_MAX);
    if (*request->import_id != '\0' && !id_parse(request->import_id, &import, err))
        return error_wrap(err, "import_id");
    ImportOptions options = import_options(call, import, "import", request->note);
    response->import_id = id_format(call->arena, import);
    response->results = ARENA_NEW(call->arena, ImportResult *, request->n_letters);
    if (!request_note("note", request->note, err) || !call_open_archive(call, &db, &archive, err) ||
        (*request->import_id == '\0' && !tombstones_discover(&archive, err)) ||
        !letters_import(&archive, &options, request->letters, request->n_letters, call->arena,
                        response->results, err))
        return false;
    response->n_results = request->n_letters;
    return true;
}

static bool count_matches(const Archive *archive, Scan *scan, uint64_t *count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Scanned found;
    if (!scan_step(archive, scan, SCAN_LETTERS_MAX, (size_t)4 * PAGE_BYTES_MAX, arena, &found, err))
        return false;
    *count += found.count;
    return true;
}

bool handle_restore_letters(Call *call, Error *err)
{
    const RestoreLettersRequest *request = call->request;
    RestoreLettersResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Archive archive;
    PageToken token;
    Query *query = NULL;
    if (!request_note("note", request->note, err) ||
        !page_token_parse(request->page_token, &token, err) ||
        !request_query(call, request->query, token.now_us, &query, err) ||
        !call_open_archive(call, &db, &archive, err) || !archive_require(&archive, err))
        return false;
    ImportOptions options =
        import_options(call, audit_id_for(call, "restore", &token), "restore", request->note);
    options.restoring = true;
    options.audit.query = request->query;
    Scan scan = {.query = query, .cursor = token.cursor};
    int64_t deadline_us = clock_steady_us() + PAGE_US;
    while (!scan.finished && clock_steady_us() < deadline_us)
        if (request->dry_run ? !count_matches(&archive, &scan, &response->restored_count, err)
                             : !letters_restore(&archive, &options, &scan, response, err))
            return false;
    token.cursor = scan.cursor;
    response->next_page_token = scan.finished ? "" : page_token_format(call->arena, &token);
    return true;
}

/* The token's offset is 1 once the store is done and the archive's turn has come. */
static bool open_erase(Call *call, PageToken *token, Erase *erase, Error *err)
{
    const EraseLettersRequest *request = call->request;
    Query *query = NULL;
    if (!request_note("note", request->note, err) ||
        !page_token_parse(request->page_token, token, err))
        return false;
    Id cutoff = id_floor(token->now_us + 1);
    if (*request->cutoff != '\0' && !id_parse(request->cutoff, &cutoff, err))
        return error_wrap(err, "cutoff");
    if (!request_query(call, request->query, id_time_us(cutoff), &query, err))
        return false;
    *erase = (Erase){.query = query,
                     .before = cutoff,
                     .dry_run = request->dry_run,
                     .audit_id = audit_id_for(call, "erase", token),
                     .actor = call->actor,
                     .note = request->note,
                     .in_archive = token->offset == 1,
                     .cursor = token->cursor};
    return query->term_count > 0 ||
           error_set(err, ERROR_INVALID, "query is required: say which letters to erase");
}

bool handle_erase_letters(Call *call, Error *err)
{
    EraseLettersResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Archive archive;
    PageToken token;
    Erase erase = {0};
    if (!open_erase(call, &token, &erase, err) || !call_open_archive(call, &db, &archive, err))
        return false;
    int64_t deadline_us = clock_steady_us() + PAGE_US;
    while (!erase.finished && clock_steady_us() < deadline_us)
        if (!call_is_wanted(call, err) || !erase_step(&archive, &erase, err))
            return false;
    response->stored_count = erase.counts.stored;
    response->archived_count = erase.counts.archived;
    response->replaying_count = erase.counts.replaying;
    response->cutoff = id_format(call->arena, erase.before);
    token.offset = erase.in_archive;
    token.cursor = erase.cursor;
    response->next_page_token = erase.finished ? "" : page_token_format(call->arena, &token);
    if (!erase.finished || erase.dry_run)
        return true;

    RunOrder order = {.id = id_new(clock_now_us()), .actor = call->actor, .note = erase.note};
    if (!run_add(db, &order, 0, err))
        return false;
    archiver_wake(call->services->archiver);
    return run_get(db, order.id, call->arena, &response->run, err);
}
