/* archive/files.c: names, checksums and counts. */
#include "archive/files.h"

#include "archive/format/lines.h"

#include <inttypes.h>
#include <openssl/sha.h>
#include <string.h>

const char *month_folder(Arena *arena, const ArchiveManifest *manifest)
{
    return arena_printf(arena, "month=%s", manifest->month);
}

const char *file_path(Arena *arena, const ArchiveManifest *manifest, const char *name)
{
    return arena_printf(arena, "%s/%s", month_folder(arena, manifest), name);
}

bool archive_require(const Archive *archive, Error *err)
{
    return archive->backend ||
           error_set(err, ERROR_CONFLICT,
                     "this needs the archive, and the server's config has no archive.url");
}

ArchiveObject *object_describe(Arena *arena, const char *name, Bytes content)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(content.data, content.len, digest);
    ArchiveObject *object = PROTO_NEW(arena, archive_object);
    object->name = arena_strdup(arena, name);
    object->size = content.len;
    object->sha256 = bytes_to_hex(arena, bytes_of(digest, sizeof digest));
    return object;
}

bool object_read(const Archive *archive, const ArchiveManifest *manifest,
                 const ArchiveObject *object, Arena *arena, Bytes *out, Error *err)
{
    Backend *backend = archive->backend;
    const char *path = file_path(arena, manifest, object->name);
    if (!archive_require(archive, err))
        return false;
    if (backend->stopping)
        return error_set(err, ERROR_CANCELLED, "dlo is stopping");
    if (!backend->driver->get(backend, path, object->size, arena, out, err)) {
        if (err->code == ERROR_NOT_FOUND)
            return error_set(err, ERROR_CORRUPT, "%s is missing", path);
        if (err->code == ERROR_TOO_LARGE)
            return error_set(err, ERROR_CORRUPT, "%s was altered: it is over %" PRIu64 " bytes",
                             path, object->size);
        return error_wrap(err, "reading %s", path);
    }
    if (out->len < object->size)
        return error_set(err, ERROR_CORRUPT, "%s is cut short: it has %zu of %" PRIu64 " bytes",
                         path, out->len, object->size);
    return g_str_equal(object_describe(arena, object->name, *out)->sha256, object->sha256) ||
           error_set(err, ERROR_CORRUPT, "%s was altered: its SHA-256 is not the recorded one",
                     path);
}

const char *file_problem(Arena *arena, const char *path, const Error *failure)
{
    return strstr(failure->message, path) ? arena_strdup(arena, failure->message)
                                          : arena_printf(arena, "%s: %s", path, failure->message);
}

bool object_write(const Archive *archive, const ArchiveManifest *manifest,
                  const ArchiveObject *object, Bytes content, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const char *path = file_path(arena, manifest, object->name);
    Bytes copy;
    if (!archive->backend->driver->put(archive->backend, path, content, err))
        return error_wrap(err, "writing %s", path);
    return object_read(archive, manifest, object, arena, &copy, err) ||
           error_wrap(err, "reading back what was written");
}

bool file_verify(const Archive *archive, const ArchiveManifest *manifest, const ArchiveFile *file,
                 Arena *arena, Bytes *content, Error *err)
{
    const char *path = file_path(arena, manifest, file->letters->name);
    if (!object_read(archive, manifest, file->letters, arena, content, err))
        return false;
    g_autoptr(LineReader) reader = line_reader_of(*content);
    uint64_t count = 0;
    bool in_order = true;
    for (Id last = {0};; count++) {
        Line line;
        if (!line_reader_next(reader, &line, err))
            return error_wrap(err, "%s", path);
        if (line.number == 0) {
            in_order &= id_equal(last, id_of(file->last_id));
            break;
        }
        Id id = line_id(line.text);
        in_order &= count == 0 ? id_equal(id, id_of(file->first_id)) : id_compare(id, last) > 0;
        last = id;
    }
    if (count != file->letter_count)
        return error_set(err, ERROR_CORRUPT,
                         "%s has %" PRIu64 " letters, and its manifest says %" PRIu64, path, count,
                         file->letter_count);
    return in_order ||
           error_set(err, ERROR_CORRUPT, "%s does not have the ids that its manifest says", path);
}
