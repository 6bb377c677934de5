/* archive/tombstones.c: erased/SHA256.keys holds keys of 16 bytes, one after another. */
#include "archive/tombstones.h"

#include "archive/files.h"
#include "store/archive/erasure_leftovers.h"

#define FOLDER "erased"
enum {
    LETTERS_PER_LIST = 50000,
    LIST_BYTES_MAX = sizeof(Id) * 2 * LETTERS_PER_LIST
};

static const char *name_of(Arena *arena, Bytes keys)
{
    return arena_printf(arena, "%s.keys", object_describe(arena, "", keys)->sha256);
}

bool tombstones_publish(const Archive *archive, Error *err)
{
    Backend *backend = archive->backend;
    for (Id cursor = {0}; backend;) {
        g_autoptr(Arena) arena = arena_new();
        Id *keys = NULL;
        size_t count = 0;
        if (!leftovers_keys(archive->db, &cursor, LETTERS_PER_LIST, arena, &keys, &count, err))
            return false;
        if (count == 0)
            break;
        Bytes content = bytes_of(keys, count * sizeof(Id));
        const char *path = arena_printf(arena, FOLDER "/%s", name_of(arena, content));
        if (!backend->driver->put(backend, path, content, err))
            return error_wrap(err, "writing %s", path);
    }
    /* This reads them back. */
    return tombstones_discover(archive, err);
}

static bool load_list(const Archive *archive, const char *name, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const char *path = arena_printf(arena, FOLDER "/%s", name);
    Bytes content;
    if (!archive->backend->driver->get(archive->backend, path, LIST_BYTES_MAX, arena, &content,
                                       err))
        return error_wrap(err, "reading %s", path);
    if (!g_str_equal(name, name_of(arena, content)))
        return error_set(err, ERROR_CORRUPT, "%s was altered: its name is not its SHA-256", path);
    return erased_list_load(archive->db, name, (const Id *)content.data, content.len / sizeof(Id),
                            err);
}

bool tombstones_discover(const Archive *archive, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    TextList names = {0};
    if (archive->backend &&
        !archive->backend->driver->list(archive->backend, FOLDER, arena, &names, err))
        return error_wrap(err, "listing the archive");
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++)
        if (g_str_is_ascii(names.items[i]) && g_str_has_suffix(names.items[i], ".keys"))
            names.items[count++] = names.items[i];
    if (count > 0 && !erased_lists_keep_unknown(archive->db, arena, names.items, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!load_list(archive, names.items[i], err))
            return false;
    return true;
}
