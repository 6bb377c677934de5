/* search/letters.c: getting, searching, counting and exporting letters. */
#include "search/search.h"

#include "archive/files.h"
#include "base/clock.h"
#include "letter/cause/trace/trace.h"
#include "letter/header.h"
#include "schemas/carried.h"
#include "search/export/content.h"
#include "search/export/csv.h"
#include "search/export/rows.h"
#include "store/causes/causes.h"
#include "store/letters/letters.h"
#include "store/letters/months.h"

enum {
    READING_BYTES_MAX = 1 << 20
};

static BodyReading *describe_body(Arena *arena, BodyView *view)
{
    const DecodedBody *body = body_view_decode(view);
    BodyReading *reading = PROTO_NEW(arena, body_reading);
    reading->format = body->format           ? body->format->name
                      : body->problem        ? ""
                      : body->fields.len > 0 ? "json"
                                             : "text";
    for (size_t i = 0; i < body->compression_count; i++)
        ARENA_APPEND(arena, reading->compressions, reading->n_compressions,
                     compression_name(body->compressions[i]));
    if (body->input.is_framed || body->awaits_schema) {
        reading->schema_id_value_case = BODY_READING__SCHEMA_ID_VALUE_SCHEMA_ID;
        reading->schema_id = body->schema_id;
    }
    reading->problem = body->problem ? arena_strdup(arena, body->problem) : "";
    Bytes text = body->format ? body->fields : body->input.bytes;
    if (body->problem || bytes_equal(text, message_body(view->letter->message)))
        return reading;
    reading->cut = text.len > READING_BYTES_MAX;
    reading->text = bytes_of_string(bytes_to_text(arena, bytes_slice(text, 0, READING_BYTES_MAX)));
    return reading;
}

static void add_keys(Reader *reader, BodyView *view, GetLetterResponse *response)
{
    const BusinessKeys *keys = &reader->config->keys;
    for (size_t i = 0; i < keys->count; i++) {
        Bytes value;
        if (field_find(reader->arena, &keys->items[i].field, view, &value) != TRUTH_YES)
            continue;
        GetLetterResponse__KeysEntry *entry =
            PROTO_NEW(reader->arena, get_letter_response__keys_entry);
        entry->key = keys->items[i].name;
        entry->value = bytes_to_text(reader->arena, value);
        ARENA_APPEND(reader->arena, response->keys, response->n_keys, entry);
    }
}

static const char *trace_url_of(Reader *reader, const Letter *letter)
{
    const char *template = reader->config->trace_url;
    if (!template || *letter->trace_id == '\0')
        return "";
    g_autofree char *trace = g_uri_escape_string(letter->trace_id, NULL, false);
    g_autoptr(GString) url = g_string_new(template);
    g_string_replace(url, "{trace}", trace, 0);
    return arena_strdup(reader->arena, url->str);
}

static HeaderTexts *header_texts_of(Arena *arena, const Message *message)
{
    HeaderTexts *all = PROTO_NEW(arena, header_texts);
    for (size_t i = 0; message && i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        const char *text =
            header_bytes(header).len > 0 ? "" : bytes_to_text(arena, header_to_text(arena, header));
        ARENA_APPEND(arena, all->texts, all->n_texts, text);
    }
    return all;
}

bool search_get(Reader *reader, const GetLetterRequest *request, GetLetterResponse *out, Error *err)
{
    Id id;
    if (!id_parse(request->id, &id, err))
        return error_wrap(err, "id");
    if (!reader_get(reader, id, &out->letter, &out->cause, err))
        return false;
    g_auto(BodyView) view = {&reader->config->decoders, out->letter, .may_wait = true};
    if (message_has_body(out->letter->message) ||
        out->letter->masking == MASKING__MASKING_BODY_WITHHELD)
        out->body_reading = describe_body(reader->arena, &view);
    add_keys(reader, &view, out);
    out->letter->body_schema = NULL;
    out->failed_time = timestamp_new(reader->arena, letter_failed_at_us(out->letter));
    out->trace_url = trace_url_of(reader, out->letter);
    letter_make_presentable(reader->arena, out->letter);
    out->header_texts = header_texts_of(reader->arena, out->letter->message);
    for (size_t i = 0; i < out->letter->n_timeline; i++)
        ARENA_APPEND(reader->arena, out->sent_header_texts, out->n_sent_header_texts,
                     header_texts_of(reader->arena, out->letter->timeline[i]->sent_message));
    out->framework_lines =
        failure_framework_lines(reader->arena, out->letter->failure, &out->n_framework_lines);
    return true;
}

/* An exported letter has its timeline and its schema. */
static bool complete_for_export(Reader *reader, const Found *found, uint64_t *schemaless_count,
                                Error *err)
{
    const Letter *previous = NULL;
    *schemaless_count = 0;
    for (size_t i = 0; i < found->count; i++) {
        Letter *letter = found->letters[i];
        *schemaless_count += letter_add_schema(reader->arena, &reader->config->decoders, letter,
                                               previous) != SCHEMA_SETTLED;
        previous = letter->body_schema ? letter : previous;
    }
    return reader_load_timelines(reader, found->letters, found->count, reader->arena, err);
}

/* `export` is NULL for a search. */
static bool fill_page(Reader *reader, Page *page, ExportLettersResponse *export, Found *out,
                      Error *err)
{
    page->search.whole = true;
    Search start = page->search;
    if (!reader_search(reader, &page->search, page->size, PAGE_BYTES_MAX, reader->arena, out,
                       err) ||
        (export && !complete_for_export(reader, out, &export->schemaless_count, err)))
        return false;
    for (size_t i = 0; i < out->count; i++) {
        out->letters[i]->body_schema = export ? out->letters[i]->body_schema : NULL;
        letter_make_presentable(reader->arena, out->letters[i]);
    }
    /* Schemas, and text that is not UTF-8, may have overfilled the page. It is then searched for
     * again, so that its counts are those of the letters that fit. */
    size_t fitting = page_fit(page, (void **)out->letters, out->count);
    if (fitting == out->count)
        return true;
    read_log_clear(reader->reads);
    page->search = start;
    page->size = fitting;
    return fill_page(reader, page, export, out, err);
}

/* A query about content has whole letters loaded, so this copies what may be shown. */
static bool fill_page_with_states(Reader *reader, Page *page, Found *out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Found found;
    if (!reader_search(reader, &page->search, page->size, PAGE_BYTES_MAX, scratch, &found, err))
        return false;
    *out = found;
    out->letters = ARENA_NEW(reader->arena, Letter *, found.count);
    for (size_t i = 0; i < found.count; i++) {
        Letter *letter = out->letters[i] = PROTO_NEW(reader->arena, letter);
        letter->id = arena_strdup(reader->arena, found.letters[i]->id);
        letter->state = found.letters[i]->state;
        letter->doubt = found.letters[i]->doubt;
        letter->revision = found.letters[i]->revision;
    }
    return true;
}

bool search_letters(Reader *reader, const SearchLettersRequest *request, SearchLettersResponse *out,
                    Error *err)
{
    Page page;
    Found found;
    if (!page_open_search(reader, request->query, request->page_size, request->page_token, &page,
                          err))
        return false;
    page.search.may_skip_unknown = true;
    if (request->only_states ? !fill_page_with_states(reader, &page, &found, err)
                             : !fill_page(reader, &page, NULL, &found, err))
        return false;
    out->letters = found.letters;
    out->n_letters = found.count;
    out->unknown_count = page.search.unknown_count;
    out->has_more_unknown = found.has_more_unknown;
    out->next_page_token = page_next_token(reader->arena, &page);
    return reader_archived_months(reader, page.search.query, &out->archived_months,
                                  &out->n_archived_months, err);
}

static bool read_columns(Arena *arena, const ExportLettersRequest *request, TextList *out,
                         Error *err)
{
    *out = (TextList){request->columns, request->n_columns};
    if (request->format == EXPORT_FORMAT__EXPORT_FORMAT_CSV)
        return csv_read_columns(arena, *out, out, err);
    if (request->spreadsheet || (request->format && out->count > 0))
        return error_set(err, ERROR_INVALID, "%s needs the format CSV",
                         request->spreadsheet ? "spreadsheet" : "columns");
    return true;
}

static bool fill_export(Reader *reader, Page *page, const ExportLettersRequest *request,
                        TextList columns, ExportLettersResponse *out, Error *err)
{
    Search start = page->search;
    Found found = {0};
    if (columns.count > 0 ? !export_rows_fill(reader, page, columns, out, err)
                          : !fill_page(reader, page, out, &found, err))
        return false;
    out->letters = found.letters;
    out->n_letters = found.count;
    if (!request->format || export_write_content(reader->arena, request, columns, out, &page->size))
        return true;
    read_log_clear(reader->reads);
    page->search = start;
    return fill_export(reader, page, request, columns, out, err);
}

bool search_export(Reader *reader, const ExportLettersRequest *request, ExportLettersResponse *out,
                   Error *err)
{
    Page page;
    if (!page_open_search(reader, request->query, request->page_size, request->page_token, &page,
                          err))
        return false;
    if (*request->page_token == '\0' && *request->after_id != '\0' &&
        !id_parse(request->after_id, &page.search.cursor, err))
        return error_wrap(err, "after_id");
    /* Letters that keep arriving must not keep an export from ending. Its offset is its end. */
    int64_t end_us = (int64_t)page.offset;
    if (end_us == 0 &&
        (!reader_connect(reader, err) || !letters_end_time(reader->db, &end_us, err)))
        return false;
    page.offset = (uint64_t)MAX(end_us, page.now_us + SECOND_US);
    page.search.before = id_floor((int64_t)page.offset);
    page.search.oldest_first = true;
    TextList columns;
    if (!read_columns(reader->arena, request, &columns, err) ||
        !fill_export(reader, &page, request, columns, out, err))
        return false;
    out->unknown_count = page.search.unknown_count;
    out->next_page_token = page_next_token(reader->arena, &page);
    return reader_archived_months(reader, page.search.query, &out->archived_months,
                                  &out->n_archived_months, err);
}

bool search_count(Reader *reader, const CountLettersRequest *request, CountLettersResponse *out,
                  Error *err)
{
    Page page;
    if (!page_open_search(reader, request->query, 0, request->page_token, &page, err) ||
        !reader_archived_months(reader, page.search.query, &out->archived_months,
                                &out->n_archived_months, err))
        return false;
    bool is_counted = false;
    if (!causes_count_letters(reader->db, page.search.query, reader->caller.scope, &is_counted,
                              &out->count, err))
        return false;
    if (is_counted)
        return true;

    g_autoptr(Arena) scratch = arena_new();
    Found found;
    if (!reader_search(reader, &page.search, COUNT_LETTERS_MAX, SIZE_MAX, scratch, &found, err))
        return false;
    out->count = found.count;
    out->unknown_count = page.search.unknown_count;
    out->next_page_token = page_next_token(reader->arena, &page);
    return true;
}

bool search_archive(Reader *reader, const SearchArchiveRequest *request, SearchArchiveResponse *out,
                    Error *err)
{
    Page page;
    Found found;
    if (!page_open_search(reader, request->query, request->page_size, request->page_token, &page,
                          err) ||
        !reader_connect(reader, err) || !archive_require(&reader->archive, err) ||
        !reader_search_archive(reader, &page.search, page.size, PAGE_BYTES_MAX, reader->arena,
                               &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        letter_make_presentable(reader->arena, found.letters[i]);
    out->letters = found.letters;
    out->n_letters = found.count;
    out->unknown_count = page.search.unknown_count;
    out->skipped_file_count = found.skipped_files;
    out->next_page_token = page_next_token(reader->arena, &page);
    return true;
}
