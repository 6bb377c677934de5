/* archive/writer.c: a file is compressed in memory, then uploaded with its filter and read back. */
#include "archive/writer.h"

#include "archive/files.h"
#include "archive/format/filter.h"
#include "base/clock.h"
#include "base/failpoint.h"

#include <string.h>
#include <zstd.h>

enum {
    /* A file ends with the letter that takes it past either. */
    TEXT_BYTES_MAX = 128 << 20,
    COMPRESSED_BYTES_MAX = 8 << 20,
    ORIGINS_MAX = 64,
    COMPRESSION_LEVEL = 3,
};
#define NAME_PREFIX "letters-"

/* The file under way. */
typedef struct {
    ArchiveFile *file;
    Id first;
    Id last;
    int64_t first_failure_us;
    int64_t last_failure_us;
    size_t text_bytes;
    bool depends_on_decoders;
} OpenFile;

struct Writer {
    const Archive *archive;
    const ArchiveManifest *manifest;
    size_t file_letters;
    Arena *arena;
    ZSTD_CCtx *zstd;
    GByteArray *compressed;
    GArray *hashes;
    OpenFile current;
    ArchiveFile **files;
    size_t file_count;
};

Writer *writer_new(const Archive *archive, const ArchiveManifest *manifest, size_t file_letters,
                   Arena *arena)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.archive = archive,
                       .manifest = manifest,
                       .file_letters = file_letters,
                       .arena = arena,
                       .zstd = ZSTD_createCCtx(),
                       .compressed = g_byte_array_new(),
                       .hashes = g_array_new(false, false, sizeof(int64_t))};
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
    return writer;
}

void writer_free(Writer *writer)
{
    if (!writer)
        return;
    ZSTD_freeCCtx(writer->zstd);
    g_byte_array_unref(writer->compressed);
    g_array_unref(writer->hashes);
    g_free(writer);
}

static void compress(Writer *writer, Bytes text, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {text.data, text.len, 0};
    size_t unflushed = 0;
    do {
        uint8_t block[16 << 10];
        ZSTD_outBuffer output = {block, sizeof block, 0};
        unflushed = ZSTD_compressStream2(writer->zstd, &output, &input, directive);
        if (ZSTD_isError(unflushed))
            g_error("compressing an archive file: %s", ZSTD_getErrorName(unflushed));
        g_byte_array_append(writer->compressed, block, (guint)output.pos);
    } while (directive == ZSTD_e_end ? unflushed > 0 : input.pos < input.size);
}

/* Keeps one more than the most, to know that there were too many. */
static void note_origin(Arena *arena, ArchiveFile *file, const Origin *origin)
{
    if (file->n_origins > ORIGINS_MAX)
        return;
    for (size_t i = 0; i < file->n_origins; i++)
        if (g_str_equal(file->origins[i]->queue, origin->queue) &&
            g_str_equal(file->origins[i]->broker, origin->broker))
            return;
    Origin *names = PROTO_NEW(arena, origin);
    names->broker = arena_strdup(arena, origin->broker);
    names->queue = arena_strdup(arena, origin->queue);
    ARENA_APPEND(arena, file->origins, file->n_origins, names);
}

static void describe(const Writer *writer)
{
    Arena *arena = writer->arena;
    const OpenFile *current = &writer->current;
    const BusinessKeys *keys = &writer->archive->config->keys;
    ArchiveFile *file = current->file;
    file->first_id = id_format(arena, current->first);
    file->last_id = id_format(arena, current->last);
    file->first_receive_time = timestamp_new(arena, id_time_us(current->first));
    file->last_receive_time = timestamp_new(arena, id_time_us(current->last));
    file->first_failure_time = timestamp_new(arena, current->first_failure_us);
    file->last_failure_time = timestamp_new(arena, current->last_failure_us);
    if (file->n_origins > ORIGINS_MAX)
        file->n_origins = 0;
    file->decoders =
        current->depends_on_decoders ? keys->decoders->fingerprint : FILTER_ANY_DECODERS;
    for (size_t i = 0; i < keys->count; i++)
        ARENA_APPEND(arena, file->keys, file->n_keys, filter_key_name(arena, &keys->items[i]));
}

/* A name is never used twice, so nothing that a manifest lists is ever overwritten. */
static bool upload(Writer *writer, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    ArchiveFile *file = writer->current.file;
    compress(writer, BYTES(""), ZSTD_e_end);
    describe(writer);
    Bytes letters = bytes_of(writer->compressed->data, writer->compressed->len);
    Bytes filter = filter_build(scratch, writer->hashes);
    Id unique = id_new(clock_now_us());
    const char *stem =
        arena_printf(scratch, NAME_PREFIX "%06u-%s", writer->manifest->generation + 1,
                     bytes_to_hex(scratch, bytes_of(unique.bytes + 10, 6)));
    file->letters =
        object_describe(writer->arena, arena_printf(scratch, "%s.jsonl.zst", stem), letters);
    file->filter = object_describe(writer->arena, arena_printf(scratch, "%s.filter", stem), filter);

    Backend *backend = writer->archive->backend;
    const char *path = file_path(scratch, writer->manifest, file->letters->name);
    if (!WITH_FAILPOINTS("archive.upload", backend->driver->put(backend, path, letters, err), err))
        return error_wrap(err, "writing %s", path);
    Bytes copy;
    if (FAILPOINT("archive.verify", ERROR_CORRUPT, err) ||
        !file_verify(writer->archive, writer->manifest, file, scratch, &copy, err))
        return error_wrap(err, "reading back what was written");
    if (!object_write(writer->archive, writer->manifest, file->filter, filter, err))
        return false;
    ARENA_APPEND(writer->arena, writer->files, writer->file_count, file);
    writer->current = (OpenFile){0};
    g_byte_array_set_size(writer->compressed, 0);
    g_array_set_size(writer->hashes, 0);
    return true;
}

bool writer_add(Writer *writer, Bytes line, const Letter *letter, Error *err)
{
    OpenFile *current = &writer->current;
    int64_t failed_us = letter_failed_at_us(letter);
    Id id = id_of(letter->id);
    if (!current->file)
        *current = (OpenFile){
            PROTO_NEW(writer->arena, archive_file), id, id, failed_us, failed_us, 0, false};
    current->last = id;
    current->first_failure_us = MIN(current->first_failure_us, failed_us);
    current->last_failure_us = MAX(current->last_failure_us, failed_us);
    current->text_bytes += line.len;
    current->file->letter_count++;
    note_origin(writer->arena, current->file, letter->origin);
    current->depends_on_decoders |=
        filter_add_letter(writer->hashes, letter, &writer->archive->config->keys);
    compress(writer, line, ZSTD_e_continue);
    compress(writer, BYTES("\n"), ZSTD_e_continue);

    bool full = current->file->letter_count >= writer->file_letters ||
                current->text_bytes >= TEXT_BYTES_MAX ||
                writer->compressed->len >= COMPRESSED_BYTES_MAX;
    return !full || upload(writer, err);
}

bool writer_finish(Writer *writer, ArchiveFile ***files, size_t *count, Error *err)
{
    if (writer->current.file && !upload(writer, err))
        return false;
    *files = writer->files;
    *count = writer->file_count;
    return true;
}

uint64_t writer_generation_of(const char *name)
{
    return g_str_has_prefix(name, NAME_PREFIX)
               ? g_ascii_strtoull(name + strlen(NAME_PREFIX), NULL, 10)
               : 0;
}
