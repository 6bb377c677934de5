/* letter/body/codecs/lz4.c: the standard frames, lz4-java's own stream, and a single block with or
 * without its size before it. */
#include "base/wire.h"
#include "letter/body/codecs/codec.h"

#include <lz4.h>
#include <lz4frame.h>
#include <string.h>
#include <xxhash.h>

#define JAVA_MAGIC "LZ4Block"
#define JAVA_CHECKSUM_SEED 0x9747b28cU

enum {
    /* No block holds more than so many times its own size. */
    RATIO_MAX = 255,
    SMALL_BYTES = 64 << 10,
    JAVA_STORED = 0x10,
    JAVA_COMPRESSED = 0x20,
    /* A block holds at most 1 kB, doubled so many times. */
    JAVA_SIZE_STEPS = 6,
    JAVA_BLOCK_BYTES = 1024 << JAVA_SIZE_STEPS
};

static int capped(size_t size)
{
    return (int)MIN(size, INT_MAX);
}

/* The library fails alike for damage and for lack of room, so it is asked to stop when full. */
static UndoOutcome undo_raw(Bytes packed, Room *room)
{
    const char *from = (const char *)packed.data;
    char *to = (char *)room->data;
    int capacity = capped(room->size);
    int size = LZ4_decompress_safe(from, to, capped(packed.len), capacity);
    if (size >= 0)
        return room_fill(room, (size_t)size);
    size = LZ4_decompress_safe_partial(from, to, capped(packed.len), capacity, capacity);
    return size == capacity ? UNDO_NO_ROOM : UNDO_DAMAGED;
}

static void redo_raw(Bytes plain, GString *out)
{
    size_t start = out->len;
    int bound = LZ4_compressBound(capped(plain.len));
    int size = LZ4_compress_default((const char *)plain.data, codec_extend(out, (size_t)bound),
                                    capped(plain.len), bound);
    g_assert(size > 0);
    g_string_truncate(out, start + (size_t)size);
}

static UndoOutcome undo_block_of_size(Bytes packed, size_t size, Room *room)
{
    if (size > packed.len * RATIO_MAX)
        return UNDO_DAMAGED;
    size_t before = room->size;
    UndoOutcome outcome = undo_raw(packed, room);
    return outcome == UNDO_DONE && before - room->size != size ? UNDO_DAMAGED : outcome;
}

static UndoOutcome undo_sized(Bytes packed, Room *room)
{
    WireReader in = {.rest = packed};
    size_t size = wire_read_little_endian(&in, 4);
    return in.failed ? UNDO_DAMAGED : undo_block_of_size(in.rest, size, room);
}

static void redo_sized(Bytes plain, GString *out)
{
    wire_put_little_endian(out, 4, plain.len);
    redo_raw(plain, out);
}

static bool has_frame_magic(Bytes bytes)
{
    return bytes_has_prefix(bytes, "\x04\x22\x4d\x18");
}

static UndoOutcome take_frames(LZ4F_dctx *context, Bytes packed, Room *room)
{
    do {
        size_t size = room->size;
        size_t taken = packed.len;
        size_t wanted = LZ4F_decompress(context, room->data, &size, packed.data, &taken, NULL);
        if (LZ4F_isError(wanted))
            return UNDO_DAMAGED;
        room_fill(room, size);
        if (wanted > 0)
            return room->size == 0 ? UNDO_NO_ROOM : UNDO_DAMAGED;
        packed = bytes_slice(packed, taken, packed.len);
    } while (packed.len > 0);
    return UNDO_DONE;
}

static void free_context(void *context)
{
    LZ4F_freeDecompressionContext(context);
}

/* A context takes ten times as long to set up as a small body to read, so each thread keeps one. It
 * is dropped when it may have filled its buffers, or has stopped within a frame. */
static UndoOutcome undo_frames(Bytes packed, Room *room)
{
    static GPrivate kept = G_PRIVATE_INIT(free_context);
    LZ4F_dctx *context = g_private_get(&kept);
    if (!context) {
        LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
        g_assert(context);
        g_private_set(&kept, context);
    }
    size_t before = room->size;
    UndoOutcome outcome = take_frames(context, packed, room);
    if (outcome != UNDO_DONE || before - room->size > SMALL_BYTES)
        g_private_replace(&kept, NULL);
    return outcome;
}

/* Java's readers take only independent blocks. */
static void redo_frame(Bytes plain, GString *out)
{
    LZ4F_preferences_t preferences = {
        .frameInfo = {.blockMode = LZ4F_blockIndependent, .contentSize = plain.len}};
    size_t start = out->len;
    size_t bound = LZ4F_compressFrameBound(plain.len, &preferences);
    size_t size =
        LZ4F_compressFrame(codec_extend(out, bound), bound, plain.data, plain.len, &preferences);
    g_assert(!LZ4F_isError(size));
    g_string_truncate(out, start + size);
}

static bool has_java_magic(Bytes bytes)
{
    size_t at = strlen(JAVA_MAGIC);
    return bytes_has_prefix(bytes, JAVA_MAGIC) && bytes.len > at &&
           memchr(bytes.data + at, 0, MIN(bytes.len - at, 5));
}

static uint32_t java_checksum(Bytes plain)
{
    return plain.len > 0 ? XXH32(plain.data, plain.len, JAVA_CHECKSUM_SEED) & 0xfffffff : 0;
}

static UndoOutcome undo_java_block(WireReader *in, Room *room)
{
    bool has_magic = bytes_is(wire_read(in, strlen(JAVA_MAGIC)), JAVA_MAGIC);
    uint64_t method = wire_read_number(in, 1) & 0xf0;
    size_t packed_size = wire_read_little_endian(in, 4);
    Bytes plain = {wire_read_little_endian(in, 4), room->data};
    uint64_t checksum = wire_read_little_endian(in, 4);
    Bytes packed = wire_read(in, packed_size);
    if (in->failed || !has_magic || (method == JAVA_STORED && packed.len != plain.len))
        return UNDO_DAMAGED;
    UndoOutcome outcome = method == JAVA_STORED ? room_copy(room, packed)
                                                : undo_block_of_size(packed, plain.len, room);
    return outcome == UNDO_DONE && java_checksum(plain) != checksum ? UNDO_DAMAGED : outcome;
}

static UndoOutcome undo_java(Bytes packed, Room *room)
{
    WireReader in = {.rest = packed};
    UndoOutcome outcome;
    do
        outcome = undo_java_block(&in, room);
    while (outcome == UNDO_DONE && in.rest.len > 0);
    return outcome;
}

static void put_java_block(Bytes plain, GString *out)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    if (plain.len > 0)
        redo_raw(plain, packed);
    /* lz4-java refuses a compressed block that is no smaller for it. */
    bool is_stored = packed->len >= plain.len;
    if (is_stored)
        wire_put(g_string_truncate(packed, 0), plain);
    g_string_append(out, JAVA_MAGIC);
    wire_put_number(out, 1, (is_stored ? JAVA_STORED : JAVA_COMPRESSED) | JAVA_SIZE_STEPS);
    wire_put_little_endian(out, 4, packed->len);
    wire_put_little_endian(out, 4, plain.len);
    wire_put_little_endian(out, 4, java_checksum(plain));
    wire_put(out, bytes_of(packed->str, packed->len));
}

/* An empty block ends the stream. */
static void redo_java(Bytes plain, GString *out)
{
    for (size_t at = 0; at < plain.len; at += JAVA_BLOCK_BYTES)
        put_java_block(bytes_slice(plain, at, at + JAVA_BLOCK_BYTES), out);
    put_java_block(BYTES(""), out);
}

const Compression compression_lz4 = {"lz4", has_frame_magic, undo_frames, redo_frame,
                                     &compression_lz4_java};
const Compression compression_lz4_java = {"lz4-java", has_java_magic, undo_java, redo_java,
                                          &compression_lz4_sized};
const Compression compression_lz4_sized = {"lz4-sized", NULL, undo_sized, redo_sized,
                                           &compression_lz4_raw};
const Compression compression_lz4_raw = {"lz4-raw", NULL, undo_raw, redo_raw, NULL};
