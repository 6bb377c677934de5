/* letter/drain_memory.h: what a store tells a drain, so that it reads on where that store left off
 * and leaves alone what is another store's. */
#pragma once
#include "base/id.h"

/* The last message that was read from a stream. */
typedef struct {
    int64_t generation; /* How often the stream was found to be deleted and made anew. */
    int64_t offset;     /* -1 before the first message. */
    Id digest;          /* Of that message. */
} StreamPosition;

typedef struct {
    Id store;
    StreamPosition position;
    /* The `from` of every drain that has ever brought this store a message. */
    const char **past_drains;
    size_t past_drain_count;
} DrainMemory;

#define STREAM_BEGINNING ((StreamPosition){.offset = -1})
