/* letter/body/codecs/codec.h: what each algorithm must do, in each of its framings. */
#pragma once
#include "letter/body/compression.h"

#include <string.h>

typedef enum {
    UNDO_DONE,
    UNDO_DAMAGED,
    UNDO_NO_ROOM, /* It is tried again from the start, with more. */
} UndoOutcome;

/* The part of a buffer that is still to be filled. */
typedef struct {
    uint8_t *data;
    size_t size;
} Room;

static inline UndoOutcome room_fill(Room *room, size_t size)
{
    room->data += size;
    room->size -= size;
    return UNDO_DONE;
}

static inline UndoOutcome room_copy(Room *room, Bytes plain)
{
    if (plain.len > room->size)
        return UNDO_NO_ROOM;
    if (plain.len > 0)
        memcpy(room->data, plain.data, plain.len);
    return room_fill(room, plain.len);
}

struct Compression {
    const char *name;
    /* Optional: whether bytes surely begin as this framing. */
    bool (*has_magic)(Bytes bytes);
    /* Takes all of `packed`. */
    UndoOutcome (*undo)(Bytes packed, Room *room);
    void (*redo)(Bytes plain, GString *out);
    /* The next framing that senders call by the same name, or NULL. */
    const Compression *otherwise;
};

extern const Compression compression_gzip, compression_zlib, compression_deflate_raw;
extern const Compression compression_zstd;
extern const Compression compression_lz4, compression_lz4_java, compression_lz4_sized,
    compression_lz4_raw;
extern const Compression compression_snappy, compression_snappy_java, compression_snappy_raw;

/* Makes `out` longer by `size`, and gives the new part. */
static inline char *codec_extend(GString *out, size_t size)
{
    size_t start = out->len;
    return g_string_set_size(out, start + size)->str + start;
}
