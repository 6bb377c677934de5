/* letter/body/codecs/snappy.c: the standard framing, snappy-java's own, and a bare block. The
 * library knows only the last. */
#include "base/crc32c.h"
#include "base/wire.h"
#include "letter/body/codecs/codec.h"

#include <snappy-c.h>

#define FRAMED_MAGIC BYTES("\xff\x06\0\0sNaPpY")
#define JAVA_MAGIC BYTES("\x82SNAPPY\0")
#define JAVA_VERSIONS BYTES("\0\0\0\1\0\0\0\1")

enum {
    BLOCK_BYTES = 32 << 10,
    CHUNK_COMPRESSED = 0,
    CHUNK_STORED = 1,
    CHUNK_FIRST_SKIPPABLE = 0x80
};

static bool begins_with(Bytes bytes, Bytes magic)
{
    return bytes_equal(bytes_slice(bytes, 0, magic.len), magic);
}

/* Any bytes can begin with a huge length, so it counts only if the rest bears it out. */
static UndoOutcome undo_raw(Bytes packed, Room *room)
{
    const char *from = (const char *)packed.data;
    size_t size = room->size;
    snappy_status status = snappy_uncompress(from, packed.len, (char *)room->data, &size);
    if (status == SNAPPY_OK)
        return room_fill(room, size);
    return snappy_validate_compressed_buffer(from, packed.len) == SNAPPY_OK ? UNDO_NO_ROOM
                                                                            : UNDO_DAMAGED;
}

static void redo_raw(Bytes plain, GString *out)
{
    size_t start = out->len;
    size_t size = snappy_max_compressed_length(plain.len);
    snappy_compress((const char *)plain.data, plain.len, codec_extend(out, size), &size);
    g_string_truncate(out, start + size);
}

/* CRC-32C, masked as the framing asks. */
static uint32_t chunk_checksum(Bytes plain)
{
    uint32_t crc = crc32c_of(plain);
    return (crc >> 15 | crc << 17) + 0xa282ead8;
}

static bool has_framed_magic(Bytes bytes)
{
    return begins_with(bytes, FRAMED_MAGIC);
}

static UndoOutcome undo_chunk(WireReader *in, Room *room)
{
    uint64_t kind = wire_read_number(in, 1);
    WireReader chunk = {.rest = wire_read(in, wire_read_little_endian(in, 3))};
    if (!in->failed && kind >= CHUNK_FIRST_SKIPPABLE)
        return UNDO_DONE;
    uint64_t checksum = wire_read_little_endian(&chunk, 4);
    if (chunk.failed || kind > CHUNK_STORED)
        return UNDO_DAMAGED;
    const uint8_t *start = room->data;
    UndoOutcome outcome =
        kind == CHUNK_STORED ? room_copy(room, chunk.rest) : undo_raw(chunk.rest, room);
    Bytes plain = bytes_of(start, (size_t)(room->data - start));
    return outcome == UNDO_DONE && chunk_checksum(plain) != checksum ? UNDO_DAMAGED : outcome;
}

static UndoOutcome undo_framed(Bytes packed, Room *room)
{
    WireReader in = {.rest = packed};
    UndoOutcome outcome = has_framed_magic(packed) ? UNDO_DONE : UNDO_DAMAGED;
    while (outcome == UNDO_DONE && in.rest.len > 0)
        outcome = undo_chunk(&in, room);
    return outcome;
}

static void redo_framed(Bytes plain, GString *out)
{
    g_autoptr(GString) chunk = g_string_new(NULL);
    wire_put(out, FRAMED_MAGIC);
    for (size_t at = 0; at < plain.len; at += BLOCK_BYTES) {
        Bytes block = bytes_slice(plain, at, at + BLOCK_BYTES);
        wire_put_little_endian(g_string_truncate(chunk, 0), 4, chunk_checksum(block));
        redo_raw(block, chunk);
        wire_put_number(out, 1, CHUNK_COMPRESSED);
        wire_put_little_endian(out, 3, chunk->len);
        wire_put(out, bytes_of(chunk->str, chunk->len));
    }
}

static bool has_java_magic(Bytes bytes)
{
    return begins_with(bytes, JAVA_MAGIC);
}

/* One stream may follow another. */
static UndoOutcome undo_java(Bytes packed, Room *room)
{
    WireReader in = {.rest = packed};
    UndoOutcome outcome = has_java_magic(packed) ? UNDO_DONE : UNDO_DAMAGED;
    while (outcome == UNDO_DONE && !in.failed && in.rest.len > 0)
        if (has_java_magic(in.rest))
            wire_read(&in, JAVA_MAGIC.len + JAVA_VERSIONS.len);
        else
            outcome = undo_raw(wire_read_sized(&in, 4), room);
    return in.failed ? UNDO_DAMAGED : outcome;
}

static void redo_java(Bytes plain, GString *out)
{
    wire_put(out, JAVA_MAGIC);
    wire_put(out, JAVA_VERSIONS);
    for (size_t at = 0; at < plain.len; at += BLOCK_BYTES) {
        size_t begin = wire_begin_sized(out);
        redo_raw(bytes_slice(plain, at, at + BLOCK_BYTES), out);
        wire_end_sized(out, begin);
    }
}

const Compression compression_snappy = {"snappy", has_framed_magic, undo_framed, redo_framed,
                                        &compression_snappy_java};
const Compression compression_snappy_java = {"snappy-java", has_java_magic, undo_java, redo_java,
                                             &compression_snappy_raw};
const Compression compression_snappy_raw = {"snappy-raw", NULL, undo_raw, redo_raw, NULL};
