/* store/letters/part.h: a report or a drained copy as it lies on disk, and the letter that two of
 * them make. */
#pragma once
#include "letter/letter.h"

typedef enum {
    PART_REPORT = 1,
    PART_DRAINED = 2
} PartKind;

PartKind part_kind_of(const Letter *letter);

/* zstd's working memory, for one thread. */
typedef struct PartCodec PartCodec;
PartCodec *part_codec_new(void);
void part_codec_free(PartCodec *codec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PartCodec, part_codec_free)

/* Takes only what never changes. `dictionary` may be empty; `*size` is the size uncompressed. */
Bytes part_encode(PartCodec *codec, Arena *arena, const Letter *letter, Bytes dictionary,
                  size_t *size);
MUST_USE bool part_decode(PartCodec *codec, Arena *arena, Bytes content, Bytes dictionary,
                          Letter **out, Error *err);

/* Fills `letter` from its parts, either of which may be NULL. The message is as the broker had it,
 * and the failure as the consumer saw it. */
void parts_merge(Letter *letter, const Letter *report, const Letter *drained);
