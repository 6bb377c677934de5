/* archive/format/manifest.c: manifest.json, which anybody may have edited, and so is checked on
 * reading. */
#include "archive/format/manifest.h"

#include "archive/files.h"
#include "base/clock.h"
#include "protobuf/json.h"
#include "store/archive/catalog.h"

#include <string.h>

enum {
    MANIFEST_BYTES_MAX = 64 << 20
};

static bool object_is_sound(const ArchiveObject *object)
{
    return object && object->size > 0 && object->size <= UINT32_MAX &&
           g_ascii_isalnum(object->name[0]) && !strchr(object->name, '/');
}

static bool files_are_sound(const ArchiveManifest *manifest, int month)
{
    Id previous = {0};
    uint64_t letters = 0;
    for (size_t i = 0; i < manifest->n_files; i++) {
        const ArchiveFile *file = manifest->files[i];
        Id first;
        Id last;
        Error ignored;
        if (!object_is_sound(file->letters) || !object_is_sound(file->filter) ||
            !file->first_receive_time || !file->last_receive_time || !file->first_failure_time ||
            !file->last_failure_time || !id_parse(file->first_id, &first, &ignored) ||
            !id_parse(file->last_id, &last, &ignored) || id_compare(previous, first) >= 0 ||
            id_compare(first, last) > 0 || id_compare(first, id_floor(month_start_us(month))) < 0 ||
            id_compare(last, id_floor(month_start_us(month + 1))) >= 0)
            return false;
        previous = last;
        letters += file->letter_count;
    }
    return letters == manifest->letter_count;
}

bool manifest_fetch(const Archive *archive, int month, Arena *arena, ArchiveManifest **out,
                    Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    ArchiveManifest named = {.month = month_format(scratch, month)};
    const char *path = file_path(scratch, &named, MANIFEST_NAME);
    Bytes json;
    if (!archive->backend->driver->get(archive->backend, path, MANIFEST_BYTES_MAX, scratch, &json,
                                       err))
        return err->code == ERROR_NOT_FOUND ? error_set(err, err->code, "%s is missing", path)
                                            : error_wrap(err, "reading %s", path);
    ArchiveManifest *manifest = NULL;
    if (!proto_json_parse(arena, &archive_manifest__descriptor, json, &manifest, err)) {
        err->code = ERROR_CORRUPT;
        return error_wrap(err, "%s is damaged, or from a newer dlo", path);
    }
    if (manifest->format_version > MANIFEST_FORMAT)
        return error_set(err, ERROR_CONFLICT, "%s has format %u, and this dlo knows %d: upgrade it",
                         path, manifest->format_version, MANIFEST_FORMAT);
    if (manifest->generation == 0 || !g_str_equal(manifest->month, named.month) ||
        !files_are_sound(manifest, month))
        return error_set(err, ERROR_CORRUPT, "%s was altered: it does not add up", path);
    *out = manifest;
    return true;
}

bool manifest_publish(const Archive *archive, const ArchiveManifest *manifest, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) json = g_string_new(NULL);
    proto_json_append(json, manifest, (ProtoJsonStyle){.numbers = true});
    g_string_append_c(json, '\n');
    Bytes content = bytes_of(json->str, json->len);
    return object_write(archive, manifest, object_describe(arena, MANIFEST_NAME, content), content,
                        err);
}

bool manifest_equal(const ArchiveManifest *a, const ArchiveManifest *b)
{
    g_autoptr(Arena) arena = arena_new();
    return bytes_equal(proto_pack(arena, a), proto_pack(arena, b));
}

bool manifest_refresh(const Archive *archive, int month, Arena *arena, ArchiveManifest **out,
                      bool *published, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    ArchiveManifest *copy = NULL;
    Error trouble = {0};
    if (archive->backend && !manifest_fetch(archive, month, scratch, &copy, &trouble) &&
        trouble.code != ERROR_NOT_FOUND && trouble.code != ERROR_CORRUPT) {
        *err = trouble;
        return false;
    }
    if (!catalog_get(archive->db, month, arena, out, err))
        return false;
    /* The store's copy stands in for a damaged one, if it has a copy. */
    if (trouble.code == ERROR_CORRUPT && (*out)->generation == 0) {
        *err = trouble;
        return false;
    }
    if (copy && copy->generation > (*out)->generation &&
        (!catalog_adopt(archive->db, month, copy, err) ||
         !catalog_get(archive->db, month, arena, out, err)))
        return false;
    if (published)
        *published = copy ? manifest_equal(copy, *out) : (*out)->n_files == 0;
    return true;
}

bool manifests_list(const Archive *archive, Arena *arena, Months *out, Error *err)
{
    TextList names = {0};
    if (archive->backend &&
        !archive->backend->driver->list(archive->backend, "", arena, &names, err))
        return error_wrap(err, "listing the archive");
    *out = (Months){ARENA_NEW(arena, int, names.count), 0};
    for (size_t i = 0; i < names.count; i++) {
        int64_t start_us = 0;
        Error ignored;
        if (g_regex_match_simple("^month=2\\d{3}-\\d{2}$", names.items[i], 0, 0) &&
            time_parse(arena_printf(arena, "%s-01", names.items[i] + strlen("month=")), &start_us,
                       &ignored))
            out->items[out->count++] = month_of(start_us);
    }
    return true;
}

bool manifests_discover(const Archive *archive, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Months months;
    if (!manifests_list(archive, arena, &months, err))
        return false;
    bool all_sound = true;
    for (size_t i = 0; i < months.count; i++) {
        g_autoptr(Arena) scratch = arena_new();
        ArchiveManifest *manifest = NULL;
        Error failure;
        if (manifest_refresh(archive, months.items[i], scratch, &manifest, NULL, &failure))
            continue;
        *err = failure;
        if (err->code != ERROR_CORRUPT)
            return false;
        all_sound = false;
    }
    return all_sound;
}

size_t manifest_seek(const ArchiveManifest *manifest, Id id)
{
    size_t low = 0;
    for (size_t high = manifest->n_files; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (id_compare(id_of(manifest->files[middle]->last_id), id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
