/* archive/verify.c: manifests first, then every file that they list. */
#include "archive/verify.h"

#include "archive/files.h"
#include "archive/format/lines.h"
#include "archive/format/manifest.h"
#include "archive/writer.h"
#include "base/clock.h"
#include "protobuf/proto.h"
#include "store/archive/catalog.h"
#include "store/archive/due.h"

#define STEP_US (2 * SECOND_US)

typedef struct {
    const Archive *archive;
    Arena *arena;
    VerifyArchiveResponse *out;
} Verifier;

/* Takes damage for a fault, and passes any other error on. */
static bool note_fault(Verifier *verifier, const ArchiveManifest *manifest, const char *name,
                       const Error *err)
{
    if (err->code != ERROR_CORRUPT && err->code != ERROR_NOT_FOUND)
        return false;
    ArchiveFault *fault = PROTO_NEW(verifier->arena, archive_fault);
    fault->file = file_path(verifier->arena, manifest, name);
    fault->problem = arena_strdup(verifier->arena, err->message);
    ARENA_APPEND(verifier->arena, verifier->out->faults, verifier->out->n_faults, fault);
    return true;
}

static bool has_letters(const Archive *archive, const ArchiveManifest *manifest, bool *has,
                        Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    TextList names = {0};
    *has = manifest->n_files > 0;
    if (manifest->generation == 0 &&
        !archive->backend->driver->list(archive->backend, month_folder(arena, manifest), arena,
                                        &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        *has |= writer_generation_of(names.items[i]) > 0;
    return true;
}

/* The archive's copy may be a generation behind the store's while a run is at work. */
static bool check_manifest(Verifier *verifier, int month, bool unsettled, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Archive *archive = verifier->archive;
    ArchiveManifest *stored = NULL;
    ArchiveManifest *copy = NULL;
    bool needed = false;
    if (!catalog_get(archive->db, month, arena, &stored, err) ||
        !has_letters(archive, stored, &needed, err))
        return false;
    if (!manifest_fetch(archive, month, arena, &copy, err))
        return (err->code == ERROR_NOT_FOUND && !needed) ||
               note_fault(verifier, stored, MANIFEST_NAME, err);
    if (copy->generation > stored->generation)
        return catalog_adopt(archive->db, month, copy, err);
    if (manifest_equal(copy, stored) || (unsettled && copy->generation + 1 == stored->generation))
        return true;
    error_set(err, ERROR_CORRUPT, "%s was altered: it is not the one that the store recorded",
              file_path(arena, stored, MANIFEST_NAME));
    return note_fault(verifier, stored, MANIFEST_NAME, err);
}

static bool check_manifests(Verifier *verifier, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Months listed;
    CatalogMonths known;
    if (!manifests_list(verifier->archive, arena, &listed, err) ||
        !catalog_months(verifier->archive->db, arena, &known, err))
        return false;
    for (size_t i = 0; i < known.count; i++)
        if (known.items[i].has_manifest &&
            !check_manifest(verifier, known.items[i].month, known.items[i].unsettled, err))
            return false;
    for (size_t i = 0; i < listed.count; i++) {
        bool checked = false;
        for (size_t k = 0; k < known.count; k++)
            checked |= known.items[k].has_manifest && known.items[k].month == listed.items[i];
        if (!checked && !check_manifest(verifier, listed.items[i], false, err))
            return false;
    }
    return true;
}

static bool find_in_store(Db *db, Bytes content, Arena *arena, DueLetters *out, Error *err)
{
    g_autoptr(LineReader) reader = line_reader_of(content);
    Id *ids = NULL;
    size_t count = 0;
    for (Line line; line_reader_next(reader, &line, err);) {
        if (line.number == 0)
            return stored_revisions(db, ids, count, arena, out, err);
        ARENA_APPEND(arena, ids, count, line_id(line.text));
    }
    return false;
}

/* Parses only the lines whose letters the store has too, which are few. */
static bool count_outdated(Bytes content, DueLetters stored, size_t *outdated, Error *err)
{
    g_autoptr(LineReader) reader = line_reader_of(content);
    for (const DueLetter *next = stored.items; next < stored.items + stored.count;) {
        g_autoptr(Arena) arena = arena_new();
        Line line;
        Letter *archived = NULL;
        if (!line_reader_next(reader, &line, err))
            return false;
        g_assert(line.number > 0);
        if (!id_equal(line_id(line.text), next->id))
            continue;
        if (!line_parse(arena, line.text, &archived, err))
            return false;
        *outdated += archived->revision > next++->revision;
    }
    return true;
}

/* Fails with ERROR_CORRUPT when the store has a letter of this verified file at an earlier
 * revision, as after restoring a backup. Such a letter may be open although it was replayed. */
static bool check_store_is_current(const Archive *archive, const ArchiveManifest *manifest,
                                   const ArchiveFile *file, Bytes content, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DueLetters stored;
    size_t outdated = 0;
    if (!find_in_store(archive->db, content, arena, &stored, err) ||
        !count_outdated(content, stored, &outdated, err))
        return false;
    return outdated == 0 ||
           error_set(err, ERROR_CORRUPT,
                     "%s is ahead of the store in %zu of its letters, as after restoring a backup: "
                     "before any replay, bring them up to date with dlo archive restore",
                     file_path(arena, manifest, file->letters->name), outdated);
}

static bool check_file(Verifier *verifier, const ArchiveManifest *manifest, const ArchiveFile *file,
                       Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes content;
    Bytes filter;
    verifier->out->file_count++;
    verifier->out->letter_count += file->letter_count;
    return ((file_verify(verifier->archive, manifest, file, arena, &content, err) &&
             check_store_is_current(verifier->archive, manifest, file, content, err)) ||
            note_fault(verifier, manifest, file->letters->name, err)) &&
           (object_read(verifier->archive, manifest, file->filter, arena, &filter, err) ||
            note_fault(verifier, manifest, file->filter->name, err));
}

bool verify_step(const Archive *archive, Id *cursor, Arena *arena, VerifyArchiveResponse *out,
                 Error *err)
{
    Verifier verifier = {archive, arena, out};
    CatalogMonths known;
    if (!archive_require(archive, err) ||
        (!id_is_set(*cursor) && !check_manifests(&verifier, err)) ||
        !catalog_months(archive->db, arena, &known, err))
        return false;
    int64_t deadline_us = clock_steady_us() + STEP_US;
    for (size_t m = 0; m < known.count; m++) {
        g_autoptr(Arena) scratch = arena_new();
        ArchiveManifest *manifest = NULL;
        if (!catalog_get(archive->db, known.items[m].month, scratch, &manifest, err))
            return false;
        for (size_t i = 0; i < manifest->n_files; i++) {
            Id last = id_of(manifest->files[i]->last_id);
            if (id_compare(last, *cursor) <= 0)
                continue;
            if (!check_file(&verifier, manifest, manifest->files[i], err))
                return false;
            *cursor = last;
            if (clock_steady_us() > deadline_us)
                return true;
        }
    }
    *cursor = (Id){0};
    return true;
}
