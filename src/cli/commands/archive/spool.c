/* cli/commands/archive/spool.c: each record follows its number and size. */
#include "cli/commands/archive/spool.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

enum {
    MEMORY_BYTES = 16 << 20
};

typedef struct {
    uint64_t number;
    size_t size;
} Heading;

struct Spool {
    GString *unwritten;
    GString *record;
    FILE *file;
    bool is_reading;
};

Spool *spool_new(void)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.unwritten = g_string_new(NULL), .record = g_string_new(NULL)};
    return spool;
}

void spool_free(Spool *spool)
{
    if (!spool)
        return;
    if (spool->file)
        (void)fclose(spool->file);
    g_string_free(spool->unwritten, true);
    g_string_free(spool->record, true);
    g_free(spool);
}

static bool fail(const char *why, Error *err)
{
    return error_set(err, ERROR_UNAVAILABLE,
                     "cannot use a temporary file in %s: %s; TMPDIR names another folder",
                     g_get_tmp_dir(), why);
}

static bool write_out(Spool *spool, Error *err)
{
    if (!spool->file) {
        g_autofree char *path = NULL;
        g_autoptr(GError) error = NULL;
        int descriptor = g_file_open_tmp("dlo-XXXXXX", &path, &error);
        if (descriptor < 0)
            return fail(error->message, err);
        g_unlink(path);
        spool->file = fdopen(descriptor, "w+b");
        g_assert(spool->file);
    }
    if (fwrite(spool->unwritten->str, 1, spool->unwritten->len, spool->file) <
        spool->unwritten->len)
        return fail(g_strerror(errno), err);
    g_string_truncate(spool->unwritten, 0);
    return true;
}

bool spool_add(Spool *spool, uint64_t number, Bytes record, Error *err)
{
    Heading heading = {number, record.len};
    g_string_append_len(spool->unwritten, (const char *)&heading, sizeof heading);
    g_string_append_len(spool->unwritten, (const char *)record.data, (gssize)record.len);
    return spool->unwritten->len < MEMORY_BYTES || write_out(spool, err);
}

static bool start_reading(Spool *spool, Error *err)
{
    spool->is_reading = true;
    if (spool->file)
        return write_out(spool, err) &&
               (fseek(spool->file, 0, SEEK_SET) == 0 || fail(g_strerror(errno), err));
    spool->file = fmemopen(spool->unwritten->str, spool->unwritten->len, "r");
    g_assert(spool->file);
    return true;
}

bool spool_next(Spool *spool, uint64_t *number, Bytes *record, Error *err)
{
    Heading heading = {0};
    if (!spool->is_reading && !start_reading(spool, err))
        return false;
    if (fread(&heading, sizeof heading, 1, spool->file) == 0 && ferror(spool->file))
        return fail(g_strerror(errno), err);
    g_string_set_size(spool->record, heading.size);
    if (heading.size > 0 && fread(spool->record->str, heading.size, 1, spool->file) == 0)
        return fail("it is cut short", err);
    *number = heading.number;
    *record = bytes_of(spool->record->str, heading.size);
    return true;
}
