/* fuzz/block_fuzz.c: the columns of a block. A checksum stops nearly any change to a frame, so the
 * input is also read as what a frame holds. */
#include "store/blocks/cut_trace.h"
#include "store/blocks/directory.h"
#include "store/blocks/numbers.h"

#include <zstd.h>

#define DICTIONARY BYTES("\tat a.b(C.java:1)\n\tat d.e(F.java:2)\n")

static void check_part(Arena *arena, const SplitPart *part)
{
    Letter *letter = NULL;
    Letter *again = NULL;
    Error err;
    if (!part_join(arena, part, PIECES_ALL, DICTIONARY, &letter, &err))
        return;
    SplitPart split = part_split(arena, letter, DICTIONARY);
    g_assert(part_join(arena, &split, PIECES_ALL, DICTIONARY, &again, &err));
    g_assert(bytes_equal(message_body(letter->message), message_body(again->message)));
    g_assert(bytes_equal(letter->failure->stack_trace, again->failure->stack_trace));
}

static void check_content(Arena *arena, Bytes content, size_t count)
{
    g_autoptr(Codec) codec = codec_new();
    g_autoptr(Codec) other = codec_new();
    SplitPart parts[BLOCK_PARTS_MAX] = {0};
    SplitPart again[BLOCK_PARTS_MAX];
    Letter *letter = NULL;
    Error err;
    if (content_read_format_1(codec, arena, content, 0, DICTIONARY, &letter, &err))
        g_assert(letter->origin && letter->failure);
    Pieces filled = content_unpack(codec, content, 0, PIECES_ALL, parts, count);
    size_t size = 0;
    for (size_t i = 0; i < count && filled == PIECES_ALL; i++) {
        size += part_size(&parts[i]);
        parts[i].has_cut_headers = i % 2;
        check_part(arena, &parts[i]);
    }
    g_assert(size <= BLOCK_BYTES_MAX + 2048);
    Bytes rewritten = content_pack(other, arena, parts, count, filled);
    g_assert(content_unpack(other, rewritten, 0, PIECES_ALL, again, count) == filled);
    for (size_t i = 0; i < count; i++)
        for (Piece piece = 0; piece < PIECE_COUNT; piece++)
            g_assert(!(filled & PIECES_OF(piece)) ||
                     bytes_equal(parts[i].pieces[piece], again[i].pieces[piece]));
}

static Bytes as_one_frame(Arena *arena, Bytes plain)
{
    size_t bound = ZSTD_compressBound(plain.len);
    uint8_t *frame = arena_alloc(arena, bound, 1);
    size_t size = ZSTD_compress(frame, bound, plain.data, plain.len, 1);
    g_autoptr(GByteArray) content = g_byte_array_new();
    number_append(content, 2);
    number_append(content, size);
    g_byte_array_append(content, frame, (guint)size);
    return bytes_copy(arena, bytes_of(content->data, content->len));
}

static void check_directory(Arena *arena, Bytes listings)
{
    int64_t numbers[] = {1, 2, 3};
    PackedDirectory packed = {{numbers, 3}, {numbers, 3}, listings};
    Directory read;
    Directory again;
    directory_unpack(&packed, &read);
    packed = directory_pack(arena, &read);
    directory_unpack(&packed, &again);
    g_assert(again.count == read.count && packed.hashes.count <= 3);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autoptr(Arena) arena = arena_new();
    size_t count = data[0] % (BLOCK_PARTS_MAX + 1);
    Bytes rest = bytes_of(data + 1, size - 1);
    check_content(arena, rest, count);
    check_content(arena, as_one_frame(arena, rest), count);
    check_directory(arena, rest);
    Bytes trace;
    g_assert(trace_restore(arena, trace_cut(arena, rest, DICTIONARY), DICTIONARY, &trace));
    g_assert(bytes_equal(trace, rest));
    return 0;
}
