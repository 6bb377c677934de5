/* letter/body/codecs/zstd.c: any number of frames, read in one step. The output is then the window,
 * so a frame that asks for a huge one costs nothing. */
#include "letter/body/codecs/codec.h"

#include <zstd.h>
#include <zstd_errors.h>

static void free_context(void *context)
{
    ZSTD_freeDCtx(context);
}

/* Making one takes longer than reading a small body. */
static ZSTD_DCtx *context_of_thread(void)
{
    static GPrivate context = G_PRIVATE_INIT(free_context);
    if (!g_private_get(&context))
        g_private_set(&context, ZSTD_createDCtx());
    g_assert(g_private_get(&context));
    return g_private_get(&context);
}

static bool has_magic(Bytes bytes)
{
    return bytes_has_prefix(bytes, "\x28\xb5\x2f\xfd");
}

static UndoOutcome undo(Bytes packed, Room *room)
{
    size_t size =
        ZSTD_decompressDCtx(context_of_thread(), room->data, room->size, packed.data, packed.len);
    if (ZSTD_isError(size))
        return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? UNDO_NO_ROOM : UNDO_DAMAGED;
    return room_fill(room, size);
}

static void redo(Bytes plain, GString *out)
{
    size_t start = out->len;
    size_t bound = ZSTD_compressBound(plain.len);
    size_t size =
        ZSTD_compress(codec_extend(out, bound), bound, plain.data, plain.len, ZSTD_CLEVEL_DEFAULT);
    g_assert(!ZSTD_isError(size));
    g_string_truncate(out, start + size);
}

const Compression compression_zstd = {"zstd", has_magic, undo, redo, NULL};
