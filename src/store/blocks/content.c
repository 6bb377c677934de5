/* store/blocks/content.c: a format byte, then one zstd frame for all pieces, or a second one for
 * the bodies. They are the largest piece, and the others repeat each other's ids and texts. */
#include "store/blocks/content.h"

#include "store/blocks/numbers.h"

#include <zstd.h>

enum {
    FORMAT_ONE_PART = 1,
    FORMAT_ONE_FRAME = 2,
    FORMAT_TWO_FRAMES = 3,
    /* Below this, what each frame spends on its tables outweighs what a scan could skip. */
    ONE_FRAME_BYTES = 8 << 10,
    COMPRESSION_LEVEL = 1,
    LENGTHS_BYTES_MAX = PIECE_COUNT * BLOCK_PARTS_MAX * NUMBER_BYTES_MAX
};

enum {
    FRAMES_MAX = 2
};

/* What each frame of a format holds. */
static const Pieces frames_of[][FRAMES_MAX] = {
    [FORMAT_ONE_FRAME] = {PIECES_ALL},
    [FORMAT_TWO_FRAMES] = {PIECES_ALL & ~PIECES_OF(PIECE_BODY), PIECES_OF(PIECE_BODY)},
};

struct Codec {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    uint8_t *unpacked[FRAMES_MAX];
};

Codec *codec_new(void)
{
    return g_new0(Codec, 1);
}

void codec_free(Codec *codec)
{
    if (!codec)
        return;
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    for (size_t i = 0; i < FRAMES_MAX; i++)
        g_free(codec->unpacked[i]);
    g_free(codec);
}

static void append_pieces(GByteArray *plain, const SplitPart *parts, size_t count, Piece piece)
{
    for (size_t i = 0; i < count; i++)
        number_append(plain, parts[i].pieces[piece].len);
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(plain, parts[i].pieces[piece].data, (guint)parts[i].pieces[piece].len);
}

static void append_frame(Codec *codec, GByteArray *content, GByteArray *plain)
{
    if (!codec->compressor) {
        codec->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_checksumFlag, 1);
    }
    size_t bound = ZSTD_compressBound(plain->len);
    g_autofree uint8_t *frame = g_malloc(bound);
    size_t size = ZSTD_compress2(codec->compressor, frame, bound, plain->data, plain->len);
    if (ZSTD_isError(size))
        g_error("compressing a block: %s", ZSTD_getErrorName(size));
    number_append(content, size);
    g_byte_array_append(content, frame, (guint)size);
    g_byte_array_set_size(plain, 0);
}

Bytes content_pack(Codec *codec, Arena *arena, const SplitPart *parts, size_t count, Pieces intact)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += part_size(&parts[i]);
    g_assert(count == 1 || (count <= BLOCK_PARTS_MAX && size <= BLOCK_BYTES_MAX));
    uint8_t format =
        size < ONE_FRAME_BYTES && intact == PIECES_ALL ? FORMAT_ONE_FRAME : FORMAT_TWO_FRAMES;
    g_autoptr(GByteArray) plain = g_byte_array_sized_new((guint)size + LENGTHS_BYTES_MAX);
    g_autoptr(GByteArray) content = g_byte_array_new();
    g_byte_array_append(content, &format, 1);
    for (size_t i = 0; i < FRAMES_MAX && frames_of[format][i]; i++) {
        Pieces pieces = frames_of[format][i];
        for (Piece piece = 0; piece < PIECE_COUNT && (intact & pieces) == pieces; piece++)
            if (pieces & PIECES_OF(piece))
                append_pieces(plain, parts, count, piece);
        append_frame(codec, content, plain);
    }
    return bytes_copy(arena, bytes_of(content->data, content->len));
}

/* Takes what it unpacks off `*allowance`. */
static bool unpack_frame(Codec *codec, Bytes frame, Bytes prefix, size_t *allowance,
                         uint8_t **buffer, Bytes *out)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.len);
    if (size > *allowance)
        return false;
    *allowance -= size;
    if (!codec->decompressor)
        codec->decompressor = ZSTD_createDCtx();
    g_free(*buffer);
    *buffer = g_malloc(size + 1);
    ZSTD_DCtx_reset(codec->decompressor, ZSTD_reset_session_only);
    ZSTD_DCtx_refPrefix(codec->decompressor, prefix.data, prefix.len);
    *out = bytes_of(*buffer, size);
    return ZSTD_decompressDCtx(codec->decompressor, *buffer, size, frame.data, frame.len) == size;
}

static bool take_pieces(Bytes *plain, SplitPart *parts, size_t count, Piece piece)
{
    size_t sizes[BLOCK_PARTS_MAX];
    for (size_t i = 0; i < count; i++)
        if (!number_take(plain, &sizes[i]))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!bytes_take(plain, sizes[i], &parts[i].pieces[piece]))
            return false;
    return true;
}

static bool take_frame(Bytes *frames, Bytes *frame)
{
    size_t size = 0;
    return number_take(frames, &size) && bytes_take(frames, size, frame);
}

Pieces content_unpack(Codec *codec, Bytes content, size_t size, Pieces wanted, SplitPart *parts,
                      size_t count)
{
    g_assert(count <= BLOCK_PARTS_MAX);
    size_t format =
        content.len > 0 && content.data[0] < G_N_ELEMENTS(frames_of) ? content.data[0] : 0;
    size_t allowance = BLOCK_BYTES_MAX + LENGTHS_BYTES_MAX + (count == 1 ? size : 0);
    Bytes frames = bytes_slice(content, 1, content.len);
    Bytes frame;
    Pieces filled = 0;
    for (size_t i = 0; i < FRAMES_MAX && count > 0 && take_frame(&frames, &frame); i++) {
        Pieces pieces = frames_of[format][i];
        Bytes plain;
        bool is_intact = wanted & pieces && unpack_frame(codec, frame, BYTES(""), &allowance,
                                                         &codec->unpacked[i], &plain);
        for (Piece piece = 0; piece < PIECE_COUNT && is_intact; piece++)
            is_intact = !(pieces & PIECES_OF(piece)) || take_pieces(&plain, parts, count, piece);
        filled |= is_intact && plain.len == 0 ? wanted & pieces : 0;
    }
    return filled;
}

bool content_is_format_1(Bytes content)
{
    return content.len > 0 && content.data[0] == FORMAT_ONE_PART;
}

bool content_read_format_1(Codec *codec, Arena *arena, Bytes content, size_t size, Bytes dictionary,
                           Letter **out, Error *err)
{
    size_t allowance = BLOCK_BYTES_MAX + size;
    Bytes packed;
    if (!content_is_format_1(content) ||
        !unpack_frame(codec, bytes_slice(content, 1, content.len), dictionary, &allowance,
                      codec->unpacked, &packed))
        return error_set(err, ERROR_CORRUPT, "it cannot be decompressed");
    Letter *letter = proto_unpack_own(arena, &letter__descriptor, packed);
    if (!letter || !letter->origin || !letter->failure)
        return error_set(err, ERROR_CORRUPT, "it is not a letter");
    *out = letter;
    return true;
}
