/* archive/owner.c: the file holds the store's id, on one line. */
#include "archive/owner.h"

#include "store/pg/health.h"

#define BOM "\xef\xbb\xbf"
enum {
    OWNER_BYTES_MAX = 1024
};

bool owner_read(Backend *backend, Id *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes content;
    *out = (Id){0};
    if (!backend->driver->get(backend, OWNER_NAME, OWNER_BYTES_MAX, arena, &content, err))
        return err->code == ERROR_NOT_FOUND || error_wrap(err, "reading " OWNER_NAME);
    char *text = arena_copy(arena, content.data, content.len);
    text += g_str_has_prefix(text, BOM) ? sizeof BOM - 1 : 0;
    return id_parse(g_strstrip(text), out, err) ||
           error_set(err, ERROR_CORRUPT, OWNER_NAME " was altered: it holds no id");
}

bool owner_record(const Archive *archive, bool take_over, Error *err)
{
    Backend *backend = archive->backend;
    Id own;
    Id named;
    if (!backend)
        return true;
    if (!store_identity(archive->db, &own, err) ||
        (!owner_read(backend, &named, err) && !(take_over && err->code == ERROR_CORRUPT)))
        return false;
    if (id_equal(named, own) || (id_is_set(named) && !take_over))
        return true;
    g_autoptr(Arena) arena = arena_new();
    const char *line = arena_printf(arena, "%s\n", id_format(arena, own));
    return backend->driver->put(backend, OWNER_NAME, bytes_of_string(line), err) ||
           error_wrap(err, "writing " OWNER_NAME);
}
