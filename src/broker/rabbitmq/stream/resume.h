/* broker/rabbitmq/stream/resume.h: whether a stream is still the one that a position belongs to.
 * AMQP shows no id of a stream, and offsets start again in one that is made anew. Pure. */
#pragma once
#include "letter/drain_memory.h"

/* What was seen of a stream. An offset is -1 where no message came. */
typedef struct {
    int64_t found; /* Of the first message at or after the position. */
    Id found_digest;
    int64_t first; /* Of the stream's first message, seen after that. */
    int64_t count; /* By the stream's leader, some seconds old. */
} StreamOffsets;

typedef enum {
    RESUME_NEXT,      /* After the position. */
    RESUME_AFTER_GAP, /* The same, but retention has deleted what came next. */
    RESUME_ANEW,      /* From its first message, as a new generation. */
    RESUME_UNCLEAR,   /* This node's replica of it may only be behind. */
} StreamResume;

/* `position` is that of a message. */
StreamResume stream_resume(StreamPosition position, StreamOffsets seen);
