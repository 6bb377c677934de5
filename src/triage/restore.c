/* triage/restore.c: copying archived letters back into the store. */
#include "triage/triage.h"

#include "archive/files.h"

enum {
    ATTEMPTS = 8,
    RESTORE_LETTERS = 5000,
    RESTORE_BYTES = 8 << 20,
};

static bool restore_step(Reader *reader, const ImportOptions *options, Search *scan,
                         RestoreLettersResponse *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Found found;
    if (!reader_search_archive(reader, scan, RESTORE_LETTERS, RESTORE_BYTES, arena, &found, err))
        return false;
    ImportItem *items = ARENA_NEW(arena, ImportItem, found.count);
    for (size_t i = 0; i < found.count; i++)
        items[i] = (ImportItem){.id = id_of(found.letters[i]->id),
                                .letter = found.letters[i],
                                .generation = found.generation};
    if (!import_store(reader->db, options, items, found.count, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        ImportOutcome outcome = items[i].outcome;
        out->present_count += outcome == IMPORT_OUTCOME__IMPORT_OUTCOME_KNOWN;
        out->restored_count += outcome == IMPORT_OUTCOME__IMPORT_OUTCOME_STORED ||
                               outcome == IMPORT_OUTCOME__IMPORT_OUTCOME_UPDATED;
    }
    return true;
}

static bool restore_with_retries(Reader *reader, const ImportOptions *options, Search *scan,
                                 RestoreLettersResponse *out, Error *err)
{
    for (int attempt = 1;; attempt++) {
        Search moved = *scan;
        if (restore_step(reader, options, &moved, out, err)) {
            *scan = moved;
            return true;
        }
        if (err->code != ERROR_CONFLICT || attempt == ATTEMPTS)
            return false;
    }
}

static bool count_step(Reader *reader, Search *scan, uint64_t *count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Found found;
    if (!reader_search_archive(reader, scan, COUNT_LETTERS_MAX, (size_t)4 * PAGE_BYTES_MAX, arena,
                               &found, err))
        return false;
    *count += found.count;
    return true;
}

bool triage_restore(Reader *reader, const RestoreLettersRequest *request,
                    RestoreLettersResponse *out, Error *err)
{
    Page page;
    if (!triage_check_note("note", request->note, err) ||
        !page_open_search(reader, request->query, 0, request->page_token, &page, err) ||
        !reader_connect(reader, err) || !archive_require(&reader->archive, err))
        return false;
    ImportOptions options = triage_import_options(
        reader, triage_audit_id(reader, &page, "restore", ""), "restore", request->note);
    options.restoring = true;
    options.audit.query = request->query;
    while (!page.search.finished && reader_has_time(reader))
        if (request->dry_run ? !count_step(reader, &page.search, &out->restored_count, err)
                             : !restore_with_retries(reader, &options, &page.search, out, err))
            return false;
    out->unknown_count = page.search.unknown_count;
    out->next_page_token = page_next_token(reader->arena, &page);
    return true;
}
