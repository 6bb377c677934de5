/* store/blocks/content.h: the parts of one block, compressed together. Pure.
 * docs/reference/store-format.md specifies the bytes. */
#pragma once
#include "store/blocks/part.h"

enum {
    BLOCK_PARTS_MAX = 64,
    /* Before compression. A larger part has a block to itself. */
    BLOCK_BYTES_MAX = 128 << 10
};

/* zstd's working memory, for one thread. */
typedef struct Codec Codec;
Codec *codec_new(void);
void codec_free(Codec *codec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Codec, codec_free)

/* A frame with a piece that is not among `intact` is written so that it reads as damaged. */
Bytes content_pack(Codec *codec, Arena *arena, const SplitPart *parts, size_t count, Pieces intact);
/* Unpacks no more than it must to fill the `wanted` pieces of all `count` parts, and never more
 * than BLOCK_BYTES_MAX beyond `size`, the size of a letter that is in it. Returns the pieces that
 * it filled, which point into the codec until its next use. */
Pieces content_unpack(Codec *codec, Bytes content, size_t size, Pieces wanted, SplitPart *parts,
                      size_t count);

/* What 0.1.0 stored: one part, which is read whole. */
bool content_is_format_1(Bytes content);
MUST_USE bool content_read_format_1(Codec *codec, Arena *arena, Bytes content, size_t size,
                                    Bytes dictionary, Letter **out, Error *err);
