/* broker/rabbitmq/stream/resume.c: a new generation stores every message again, so it needs proof.
 */
#include "broker/rabbitmq/stream/resume.h"

StreamResume stream_resume(StreamPosition position, StreamSight sight)
{
    g_assert(position.offset >= 0);
    if (sight.found == position.offset)
        return id_equal(sight.found_digest, position.digest) ? RESUME_NEXT : RESUME_ANEW;
    if (sight.found > position.offset) {
        if (sight.first < 0)
            return RESUME_UNCLEAR;
        /* Retention deletes from the front, so a hole behind the first message is another stream's.
         */
        if (sight.first <= position.offset)
            return RESUME_ANEW;
        return sight.first == position.offset + 1 ? RESUME_NEXT : RESUME_AFTER_GAP;
    }
    /* Nothing came from this node. The leader must agree that the stream ends sooner. */
    if (sight.first < 0)
        return sight.count == 0 ? RESUME_ANEW : RESUME_UNCLEAR;
    return sight.count > 0 && sight.first + sight.count <= position.offset ? RESUME_ANEW
                                                                           : RESUME_UNCLEAR;
}
