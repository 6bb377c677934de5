/* store/letters/part.c: format 1 is a Letter, packed, in one zstd frame with the dictionary as its
 * prefix. */
#include "store/letters/part.h"

#include <zstd.h>

enum {
    FORMAT_ZSTD = 1,
    COMPRESSION_LEVEL = 1,
    PART_BYTES_MAX = 1 << 30
};

struct PartCodec {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
};

PartKind part_kind_of(const Letter *letter)
{
    return letter->source ? PART_DRAINED : PART_REPORT;
}

PartCodec *part_codec_new(void)
{
    return g_new0(PartCodec, 1);
}

void part_codec_free(PartCodec *codec)
{
    if (!codec)
        return;
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    g_free(codec);
}

static void copy_content(Letter *to, const Letter *from)
{
    to->origin = from->origin;
    to->message = from->message;
    to->failure = from->failure;
    to->deaths = from->deaths;
    to->n_deaths = from->n_deaths;
    to->labels = from->labels;
    to->n_labels = from->n_labels;
    to->source = from->source;
    to->reported_message = from->reported_message;
    to->trace_id = from->trace_id;
}

Bytes part_encode(PartCodec *codec, Arena *arena, const Letter *letter, Bytes dictionary,
                  size_t *size)
{
    if (!codec->compressor) {
        codec->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_checksumFlag, 1);
    }
    Letter part = LETTER__INIT;
    copy_content(&part, letter);
    *size = letter__get_packed_size(&part);
    size_t bound = ZSTD_compressBound(*size);
    g_autofree uint8_t *packed = g_malloc(*size);
    g_autofree uint8_t *content = g_malloc(1 + bound);
    letter__pack(&part, packed);

    content[0] = FORMAT_ZSTD;
    ZSTD_CCtx_refPrefix(codec->compressor, dictionary.data, dictionary.len);
    size_t written = ZSTD_compress2(codec->compressor, content + 1, bound, packed, *size);
    if (ZSTD_isError(written))
        g_error("compressing a letter: %s", ZSTD_getErrorName(written));
    return bytes_copy(arena, bytes_of(content, 1 + written));
}

bool part_decode(PartCodec *codec, Arena *arena, Bytes content, Bytes dictionary, Letter **out,
                 Error *err)
{
    Bytes frame = bytes_slice(content, 1, content.len);
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.len);
    if (content.len == 0 || content.data[0] != FORMAT_ZSTD || size > PART_BYTES_MAX)
        return error_set(err, ERROR_CORRUPT, "its format is not known");
    if (!codec->decompressor)
        codec->decompressor = ZSTD_createDCtx();
    g_autofree uint8_t *packed = g_malloc(size);
    ZSTD_DCtx_reset(codec->decompressor, ZSTD_reset_session_only);
    ZSTD_DCtx_refPrefix(codec->decompressor, dictionary.data, dictionary.len);
    size_t read = ZSTD_decompressDCtx(codec->decompressor, packed, size, frame.data, frame.len);
    if (ZSTD_isError(read))
        return error_set(err, ERROR_CORRUPT, "%s", ZSTD_getErrorName(read));
    *out = proto_unpack_own(arena, &letter__descriptor, bytes_of(packed, read));
    return (*out && (*out)->origin && (*out)->failure) ||
           error_set(err, ERROR_CORRUPT, "it is not a letter");
}

void parts_merge(Letter *letter, const Letter *report, const Letter *drained)
{
    if (report || drained)
        copy_content(letter, drained ? drained : report);
    if (!report || !drained)
        return;
    letter->failure = report->failure;
    letter->labels = report->labels;
    letter->n_labels = report->n_labels;
    letter->reported_message = report->message;
    if (letter->n_deaths == 0) {
        letter->deaths = report->deaths;
        letter->n_deaths = report->n_deaths;
    }
    if (*letter->origin->queue == '\0')
        letter->origin->queue = report->origin->queue;
    if (letter->origin->consumer.len == 0)
        letter->origin->consumer = report->origin->consumer;
    if (*letter->trace_id == '\0')
        letter->trace_id = report->trace_id;
}
