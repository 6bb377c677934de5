/* store/letters/hashes.c: these are on disk, so they must never change. */
#include "store/letters/hashes.h"

#include "base/digest.h"

int64_t origin_hash(const Origin *origin)
{
    return digest_int64(DIGEST_OF(bytes_of_string(origin->broker), bytes_of_string(origin->queue)));
}

int64_t *target_hashes(Arena *arena, Target *const *targets, size_t count)
{
    int64_t *hashes = ARENA_NEW(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        hashes[i] =
            origin_hash(&(Origin){.broker = targets[i]->broker, .queue = targets[i]->queue});
    return hashes;
}

int64_t lookup_hash(TermKind kind, const char *name, Bytes value)
{
    static const char *const spaces[] = {[TERM_MESSAGE_ID] = "message-id",
                                         [TERM_CORRELATION_ID] = "correlation-id",
                                         [TERM_TRACE] = "trace",
                                         [TERM_KEY] = "key"};
    return digest_int64(DIGEST_OF(bytes_of_string(spaces[kind]),
                                  bytes_of_string(kind == TERM_KEY ? name : ""), value));
}
