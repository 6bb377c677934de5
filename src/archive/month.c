/* archive/month.c: committing manifests, and deleting what they leave behind. */
#include "archive/month.h"

#include "archive/files.h"
#include "archive/format/manifest.h"
#include "archive/writer.h"
#include "base/clock.h"
#include "base/failpoint.h"
#include "protobuf/proto.h"
#include "store/archive/catalog.h"

static bool list_files(const MonthEdit *edit, Arena *arena, TextList *names, Error *err)
{
    Backend *backend = edit->archive->backend;
    const char *folder = month_folder(arena, edit->manifest);
    return backend->driver->list(backend, folder, arena, names, err) ||
           error_wrap(err, "listing %s", folder);
}

/* What a writer made and the manifest does not list. */
static bool list_strays(const MonthEdit *edit, Arena *arena, TextList *strays, Error *err)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    const ArchiveManifest *manifest = edit->manifest;
    TextList names;
    if (!list_files(edit, arena, &names, err))
        return false;
    for (size_t i = 0; i < manifest->n_files; i++) {
        g_hash_table_add(listed, (char *)manifest->files[i]->letters->name);
        g_hash_table_add(listed, (char *)manifest->files[i]->filter->name);
    }
    *strays = (TextList){names.items, 0};
    for (size_t i = 0; i < names.count; i++)
        if (writer_generation_of(names.items[i]) > 0 &&
            !g_hash_table_contains(listed, names.items[i]))
            strays->items[strays->count++] = names.items[i];
    return true;
}

/* A replica that had lost the lease may have left a stray in a month that is settled. */
bool month_edit_open(const Archive *archive, const RunOrder *order, int month, bool unsettled,
                     MonthEdit *out, Error *err)
{
    *out = (MonthEdit){.archive = archive, .order = order, .month = month, .arena = arena_new()};
    bool published = false;
    TextList strays = {0};
    if (!manifest_refresh(archive, month, out->arena, &out->manifest, &published, err) ||
        (archive->backend && !list_strays(out, out->arena, &strays, err)))
        return false;
    out->unsettled = unsettled || !published || strays.count > 0;
    return true;
}

void month_edit_clear(MonthEdit *edit)
{
    arena_free(edit->arena);
}

/* The new generation also turns the files of a lost run, one generation ahead, into old ones. */
bool month_claim(MonthEdit *edit, Error *err)
{
    if (edit->claimed)
        return true;
    g_autoptr(Arena) arena = arena_new();
    TextList names;
    if (!archive_require(edit->archive, err) || !list_strays(edit, arena, &names, err))
        return false;
    /* To go on would be to take the only copies of some letters for rubbish. */
    for (size_t i = 0; i < names.count; i++)
        if (writer_generation_of(names.items[i]) > (uint64_t)edit->manifest->generation + 1)
            return error_set(err, ERROR_CORRUPT,
                             "%s is newer than the month's manifest, which must have been lost: "
                             "put the manifest back, or import the month's files and delete them",
                             file_path(arena, edit->manifest, names.items[i]));
    edit->unsettled = edit->claimed = true;
    return month_splice(edit, 0, 0, NULL, 0, err);
}

bool month_splice(MonthEdit *edit, size_t index, size_t removed, ArchiveFile *const *files,
                  size_t count, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    const ArchiveManifest *old = edit->manifest;
    ArchiveManifest next = *old;
    next.format_version = MANIFEST_FORMAT;
    next.generation++;
    next.update_time = timestamp_new(scratch, clock_now_us());
    next.letter_count = 0;
    next.n_files = old->n_files - removed + count;
    next.files = ARENA_NEW(scratch, ArchiveFile *, next.n_files);
    for (size_t i = 0; i < next.n_files; i++) {
        bool is_new = i >= index && i < index + count;
        next.files[i] = is_new ? files[i - index] : old->files[i < index ? i : i - count + removed];
        next.letter_count += next.files[i]->letter_count;
    }
    if (!catalog_commit(edit->archive->db, edit->order->lease, edit->month, &next, edit->audit,
                        err))
        return false;
    g_autoptr(Arena) old_arena = edit->arena;
    edit->arena = arena_new();
    edit->manifest = proto_copy(edit->arena, &next);
    return WITH_FAILPOINTS("archive.manifest", manifest_publish(edit->archive, edit->manifest, err),
                           err);
}

static bool remove_file(const MonthEdit *edit, Arena *arena, const char *name, Error *err)
{
    Backend *backend = edit->archive->backend;
    const char *path = file_path(arena, edit->manifest, name);
    return WITH_FAILPOINTS("archive.delete", backend->driver->remove(backend, path, err), err) ||
           error_wrap(err, "deleting %s", path);
}

bool month_sweep(MonthEdit *edit, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    TextList strays;
    if (!list_strays(edit, arena, &strays, err))
        return false;
    /* A file of a later generation is the work of a replica that took the lease over. */
    for (size_t i = 0; i < strays.count; i++)
        if (writer_generation_of(strays.items[i]) <= edit->manifest->generation &&
            !remove_file(edit, arena, strays.items[i], err))
            return false;
    return edit->manifest->n_files > 0 || remove_file(edit, arena, MANIFEST_NAME, err);
}
