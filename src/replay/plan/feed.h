/* replay/plan/feed.h: the letters that a plan is to consider, a batch at a time. */
#pragma once
#include "job/hazard.h"
#include "search/reader.h"

enum {
    FEED_LETTERS = 1000,
    FEED_BYTES = 8 << 20,
    OMISSION_REASONS = OMISSION_REASON__OMISSION_REASON_SUCCEEDED + 1,
};

typedef struct {
    Search search; /* Finished from the start when the ids are given. */
    Id ids[FEED_LETTERS];
    IdList pending; /* To load next: the given ids, or some of `ids`. */
    bool loads_traces;

    /* A match that its row rules out is not loaded. */
    int64_t replays_max;
    Accepted accepted;
    bool is_copy;
    bool is_ordered; /* Then it is loaded all the same if others may have to wait for it. */
    uint64_t omitted[OMISSION_REASONS];
} Feed;

/* Without their stack traces, unless the feed loads those. One that is not in the store is NULL. */
typedef struct {
    Arena *arena;
    Letter **letters;
    size_t count;
} FeedBatch;

bool feed_has_more(const Feed *feed);
/* Fills `batch` in its arena. It may be empty without being the last. */
MUST_USE bool feed_next(Feed *feed, Reader *reader, FeedBatch *batch, Error *err);
