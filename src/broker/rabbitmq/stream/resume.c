/* broker/rabbitmq/stream/resume.c: a new generation stores all again, so it needs proof. */
#include "broker/rabbitmq/stream/resume.h"

StreamResume stream_resume(StreamPosition position, StreamOffsets seen)
{
    g_assert(position.offset >= 0);
    if (seen.found == position.offset)
        return id_equal(seen.found_digest, position.digest) ? RESUME_NEXT : RESUME_ANEW;
    if (seen.found > position.offset) {
        if (seen.first < 0)
            return RESUME_UNCLEAR;
        /* Retention deletes from the front, so a later hole means another stream. */
        if (seen.first <= position.offset)
            return RESUME_ANEW;
        return seen.first == position.offset + 1 ? RESUME_NEXT : RESUME_AFTER_GAP;
    }
    /* Nothing came from this node. The leader must agree that the stream ends sooner. */
    if (seen.first < 0)
        return seen.count == 0 ? RESUME_ANEW : RESUME_UNCLEAR;
    return seen.count > 0 && seen.first + seen.count <= position.offset ? RESUME_ANEW
                                                                        : RESUME_UNCLEAR;
}
