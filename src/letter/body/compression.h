/* letter/body/compression.h: undoing a body's compression, and doing it again in the same way. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

/* One algorithm in one framing, such as LZ4's frames or its bare blocks. */
typedef struct Compression Compression;

/* The one that a word of a content encoding or a media type names, in any case, or NULL. */
const Compression *compression_named(Bytes word);
/* The one whose magic number begins `bytes`, or NULL. */
const Compression *compression_of_magic(Bytes bytes);
/* Such as "gzip". */
const char *compression_name(const Compression *compression);

/* Sets `*compression` to the framing that the bytes turned out to have. Fails with ERROR_TOO_LARGE
 * past `limit`, without taking more memory than about that. The caller frees `*out`. */
MUST_USE bool compression_undo(const Compression **compression, Bytes bytes, size_t limit,
                               GBytes **out, Error *err);
Bytes compression_redo(Arena *arena, const Compression *compression, Bytes plain);
