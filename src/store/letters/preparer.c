/* store/letters/preparer.c: from a letter to its cause, its dictionary and its part. */
#include "store/letters/preparer.h"

#include "base/digest.h"
#include "letter/cause/cause.h"
#include "letter/cause/trace/trace.h"
#include "letter/trace_context.h"
#include "store/letters/part.h"

enum {
    DICTIONARIES_REMEMBERED = 8192,
    DICTIONARY_BYTES_MIN = 128
};

struct Preparer {
    PartCodec *codec;
    int64_t seen_dictionaries[DICTIONARIES_REMEMBERED];
};

Preparer *preparer_new(void)
{
    Preparer *preparer = g_new0(Preparer, 1);
    preparer->codec = part_codec_new();
    return preparer;
}

void preparer_free(Preparer *preparer)
{
    if (preparer)
        part_codec_free(preparer->codec);
    g_free(preparer);
}

/* A dictionary pays only when it is shared, so frames become one the second time they are seen. */
static void choose_dictionary(Preparer *preparer, Bytes frames, Prepared *prepared)
{
    if (frames.len < DICTIONARY_BYTES_MIN)
        return;
    int64_t id = prepared->dictionary_id = digest_int64(DIGEST_OF(frames));
    int64_t *seen = &preparer->seen_dictionaries[(uint64_t)id % DICTIONARIES_REMEMBERED];
    if (*seen == id)
        prepared->dictionary = frames;
    *seen = id;
}

const Prepared *preparer_run(Preparer *preparer, Arena *arena, const Letter *letter)
{
    Prepared *prepared = ARENA_NEW(arena, Prepared, 1);
    Letter part = *letter;
    part.trace_id = prepared->trace_id = trace_id_of(arena, letter->message);
    prepared->cause = cause_of(arena, letter);
    choose_dictionary(preparer, stack_trace_frame_lines(arena, letter->failure->stack_trace),
                      prepared);
    prepared->content =
        part_encode(preparer->codec, arena, &part, prepared->dictionary, &prepared->size);
    return prepared;
}
