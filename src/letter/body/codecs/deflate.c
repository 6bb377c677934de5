/* letter/body/codecs/deflate.c: gzip, zlib and bare deflate. libdeflate reads a small body several
 * times as fast as zlib does. */
#include "letter/body/codecs/codec.h"

#include <libdeflate.h>

enum {
    LEVEL = 6,
    ZLIB_CHECKSUM_BYTES = 4
};

typedef struct libdeflate_decompressor Inflater;
typedef struct libdeflate_compressor Deflater;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inflater, libdeflate_free_decompressor)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deflater, libdeflate_free_compressor)

typedef enum libdeflate_result Inflate(Inflater *, const void *, size_t, void *, size_t, size_t *,
                                       size_t *);
typedef size_t Deflate(Deflater *, const void *, size_t, void *, size_t);

/* Leaves in `packed` what follows the stream. */
static UndoOutcome take_stream(Inflate *inflate, Bytes *packed, Room *room)
{
    g_autoptr(Inflater) inflater = libdeflate_alloc_decompressor();
    g_assert(inflater);
    size_t taken = 0;
    size_t size = 0;
    enum libdeflate_result result =
        inflate(inflater, packed->data, packed->len, room->data, room->size, &taken, &size);
    if (result != LIBDEFLATE_SUCCESS)
        return result == LIBDEFLATE_INSUFFICIENT_SPACE ? UNDO_NO_ROOM : UNDO_DAMAGED;
    *packed = bytes_slice(*packed, taken, packed->len);
    return room_fill(room, size);
}

static void put_stream(Deflate *deflate, Bytes plain, GString *out)
{
    g_autoptr(Deflater) deflater = libdeflate_alloc_compressor(LEVEL);
    g_assert(deflater);
    size_t start = out->len;
    size_t bound = libdeflate_gzip_compress_bound(deflater, plain.len);
    size_t size = deflate(deflater, plain.data, plain.len, codec_extend(out, bound), bound);
    g_string_truncate(out, start + size);
}

/* Senders in .NET often publish the whole of a MemoryStream's buffer. */
static bool is_padding(Bytes rest)
{
    for (size_t i = 0; i < rest.len; i++)
        if (rest.data[i] != 0)
            return false;
    return true;
}

static bool has_gzip_magic(Bytes bytes)
{
    return bytes_has_prefix(bytes, "\x1f\x8b\x08");
}

static UndoOutcome undo_gzip(Bytes packed, Room *room)
{
    UndoOutcome outcome;
    do
        outcome = take_stream(libdeflate_gzip_decompress_ex, &packed, room);
    while (outcome == UNDO_DONE && !is_padding(packed));
    return outcome;
}

static void redo_gzip(Bytes plain, GString *out)
{
    put_stream(libdeflate_gzip_compress, plain, out);
}

/* Only the usual window, since the others begin as much text does. So does "x^". */
static bool has_zlib_magic(Bytes bytes)
{
    return bytes_has_prefix(bytes, "x") &&
           (bytes_has_prefix(bytes, "x\x9c") || bytes_has_prefix(bytes, "x\x01") ||
            bytes_has_prefix(bytes, "x\xda") || bytes_has_prefix(bytes, "x^")) &&
           !bytes_are_utf8(bytes);
}

static UndoOutcome undo_zlib(Bytes packed, Room *room)
{
    UndoOutcome outcome = take_stream(libdeflate_zlib_decompress_ex, &packed, room);
    return outcome == UNDO_DONE && !is_padding(packed) ? UNDO_DAMAGED : outcome;
}

static void redo_zlib(Bytes plain, GString *out)
{
    put_stream(libdeflate_zlib_compress, plain, out);
}

/* Some senders make it by cutting the header off zlib's, and leave the checksum or a part of it. */
static UndoOutcome undo_raw(Bytes packed, Room *room)
{
    UndoOutcome outcome = take_stream(libdeflate_deflate_decompress_ex, &packed, room);
    bool has_more = packed.len > ZLIB_CHECKSUM_BYTES && !is_padding(packed);
    return outcome == UNDO_DONE && has_more ? UNDO_DAMAGED : outcome;
}

static void redo_raw(Bytes plain, GString *out)
{
    put_stream(libdeflate_deflate_compress, plain, out);
}

/* What Celery calls gzip is zlib. */
const Compression compression_gzip = {"gzip", has_gzip_magic, undo_gzip, redo_gzip,
                                      &compression_zlib};
const Compression compression_zlib = {"deflate", has_zlib_magic, undo_zlib, redo_zlib,
                                      &compression_deflate_raw};
const Compression compression_deflate_raw = {"deflate-raw", NULL, undo_raw, redo_raw, NULL};
