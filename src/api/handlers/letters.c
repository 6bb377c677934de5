/* api/handlers/letters.c: getting, searching and counting letters. */
#include "api/handlers/dead_letter_service.h"

#include "api/paged_search.h"
#include "api/services.h"
#include "archive/scan.h"
#include "letter/cause/trace/trace.h"
#include "store/causes/causes.h"
#include "store/letters/letters.h"

static void add_keys(Call *call, GetLetterResponse *response)
{
    const BusinessKeys *keys = &call->services->config->keys;
    for (size_t i = 0; i < keys->count; i++) {
        Bytes value;
        if (!field_read(call->arena, &keys->items[i].field, response->letter, &value))
            continue;
        GetLetterResponse__KeysEntry *entry =
            PROTO_NEW(call->arena, get_letter_response__keys_entry);
        entry->key = keys->items[i].name;
        entry->value = bytes_to_text(call->arena, value);
        ARENA_APPEND(call->arena, response->keys, response->n_keys, entry);
    }
}

static const char *trace_url_of(Call *call, const Letter *letter)
{
    const char *template = call->services->config->trace_url;
    if (!template || *letter->trace_id == '\0')
        return "";
    g_autofree char *trace = g_uri_escape_string(letter->trace_id, NULL, false);
    g_autoptr(GString) url = g_string_new(template);
    g_string_replace(url, "{trace}", trace, 0);
    return arena_strdup(call->arena, url->str);
}

static bool find_letter(Call *call, Db *db, Id id, GetLetterResponse *out, Error *err)
{
    if (letter_get(db, id, call->arena, &out->letter, err))
        return cause_get(db, cause_id_of(out->letter->cause_id), call->arena, &out->cause, err);
    Archive archive = archiver_archive(call->services->archiver, db);
    return err->code == ERROR_NOT_FOUND &&
           archive_get(&archive, id, call->arena, &out->letter, &out->cause, err);
}

bool handle_get_letter(Call *call, Error *err)
{
    const GetLetterRequest *request = call->request;
    GetLetterResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    Id id;
    if (!id_parse(request->id, &id, err))
        return error_wrap(err, "id");
    if (!call_acquire_db(call, &db, err) || !find_letter(call, db, id, response, err))
        return false;
    add_keys(call, response);
    response->trace_url = trace_url_of(call, response->letter);
    letter_make_presentable(call->arena, response->letter);
    response->framework_lines = failure_framework_lines(call->arena, response->letter->failure,
                                                        &response->n_framework_lines);
    return true;
}

bool handle_search_letters(Call *call, Error *err)
{
    const SearchLettersRequest *request = call->request;
    SearchLettersResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    PagedSearch paged;
    size_t page_size = 0;
    Found found;
    if (!request_page_size(request->page_size, &page_size, err) ||
        !paged_search_open(call, request->query, request->page_token, &paged, err))
        return false;
    paged.search.whole = true;
    if (!call_acquire_db(call, &db, err) ||
        !search_step(db, &paged.search, page_size, PAGE_BYTES_MAX, call->arena, &found, err))
        return false;
    response->letters = found.letters;
    response->n_letters = paged_search_present(call, &paged, found);
    response->next_page_token = paged_search_next_token(call, &paged);
    return search_archived_months(db, paged.search.query, call->arena, &response->archived_months,
                                  &response->n_archived_months, err);
}

bool handle_count_letters(Call *call, Error *err)
{
    const CountLettersRequest *request = call->request;
    CountLettersResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    PagedSearch paged;
    if (!paged_search_open(call, request->query, request->page_token, &paged, err) ||
        !call_acquire_db(call, &db, err) ||
        !search_archived_months(db, paged.search.query, call->arena, &response->archived_months,
                                &response->n_archived_months, err))
        return false;
    if (causes_can_count(paged.search.query))
        return causes_count_letters(db, paged.search.query, &response->count, err);

    g_autoptr(Arena) scratch = arena_new();
    Found found;
    if (!search_step(db, &paged.search, SCAN_LETTERS_MAX, SIZE_MAX, scratch, &found, err))
        return false;
    response->count = found.count;
    response->next_page_token = paged_search_next_token(call, &paged);
    return true;
}
