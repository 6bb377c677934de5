/* archive/backends/folder.c: an archive in a folder. */
#include "archive/backends/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static char *path_of(const Backend *backend, const char *name)
{
    return g_build_filename(backend->config->folder, name, NULL);
}

static bool explain(const GError *error, Error *err)
{
    bool missing = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    return error_set(err, missing ? ERROR_NOT_FOUND : ERROR_UNAVAILABLE, "%s", error->message);
}

/* A new folder survives a power cut only once its parent is synced. */
static bool make_folder(const char *path, Error *err)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *parent_path = g_path_get_dirname(path);
    if (!make_folder(parent_path, err))
        return false;
    int parent = open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool made = parent >= 0 && mkdir(path, 0750) == 0 && fsync(parent) == 0;
    if (!made)
        error_set(err, ERROR_UNAVAILABLE, "cannot make the folder %s: %s", path, g_strerror(errno));
    if (parent >= 0)
        close(parent);
    return made;
}

static bool folder_put(Backend *backend, const char *name, Bytes content, Error *err)
{
    g_autofree char *path = path_of(backend, name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    return make_folder(folder, err) &&
           (g_file_set_contents_full(path, (const char *)content.data, (gssize)content.len,
                                     G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                     0640, &error) ||
            explain(error, err));
}

static bool folder_get(Backend *backend, const char *name, size_t limit, Arena *arena, Bytes *out,
                       Error *err)
{
    g_autofree char *path = path_of(backend, name);
    g_autofree char *content = NULL;
    g_autoptr(GError) error = NULL;
    GStatBuf facts;
    size_t size = 0;
    if (g_stat(path, &facts) == 0 && (size_t)facts.st_size > limit)
        return error_set(err, ERROR_TOO_LARGE, "it is larger than %zu bytes", limit);
    if (!g_file_get_contents(path, &content, &size, &error))
        return explain(error, err);
    *out = bytes_copy(arena, bytes_of(content, size));
    return true;
}

static bool folder_remove(Backend *backend, const char *name, Error *err)
{
    g_autofree char *path = path_of(backend, name);
    return g_unlink(path) == 0 || errno == ENOENT ||
           error_set(err, ERROR_UNAVAILABLE, "cannot delete %s: %s", path, g_strerror(errno));
}

static bool folder_list(Backend *backend, const char *folder, Arena *arena, TextList *out,
                        Error *err)
{
    g_autofree char *path = path_of(backend, folder);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) entries = g_dir_open(path, 0, &error);
    *out = (TextList){0};
    if (!entries)
        return error->code == G_FILE_ERROR_NOENT || explain(error, err);
    for (const char *name; (name = g_dir_read_name(entries));)
        ARENA_APPEND(arena, out->items, out->count, arena_strdup(arena, name));
    return true;
}

static void folder_close(Backend *backend)
{
    g_free(backend);
}

Backend *folder_open(const ArchiveConfig *config)
{
    static const BackendDriver driver = {folder_put, folder_get, folder_remove, folder_list,
                                         folder_close};
    Backend *backend = g_new0(Backend, 1);
    backend->driver = &driver;
    backend->config = config;
    return backend;
}
