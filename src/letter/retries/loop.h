/* letter/retries/loop.h: how often rules have sent a message that comes back without dlo's header,
 * perhaps changed. Pure: the store loads a memory's records and writes those that changed.
 *
 * An arrival is taken for the return of a send when it has one of that send's traits, came after
 * it, and nothing else has been taken for its return. A trait that different messages have brought
 * when none was due back is common, like a tenant's name, and says nothing. */
#pragma once
#include "letter/retries/traits.h"

enum {
    /* After this many sends to a queue, each answered at once by one new letter, those letters are
     * taken for one message though they share nothing. */
    LOOP_ALTERNATIONS = 25,
    LOOP_ALTERNATIONS_OF_SUBJECTS = 250, /* The same, when each names another order. */
};

/* For one trait, one queue or one letter. */
typedef struct {
    int64_t key;
    int64_t time_us;       /* When `sends` got its value. */
    uint32_t sends;        /* In a row, each of the return of the one before. */
    uint32_t out;          /* Sends since `time_us` that have not come back. */
    uint32_t out_before;   /* The same, of earlier ones. */
    uint32_t strangers;    /* Different messages that had it and were no return. */
    int64_t last_stranger; /* As Traits.message. */
    bool is_changed;
} LoopRecord;

typedef struct LoopMemory LoopMemory;
LoopMemory *loop_memory_new(void);
void loop_memory_free(LoopMemory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopMemory, loop_memory_free)

/* NULL when it has none. */
LoopRecord *loop_memory_find(const LoopMemory *memory, int64_t key);
/* Adds an empty record when it has none. */
LoopRecord *loop_memory_get(LoopMemory *memory, int64_t key);
/* Of LoopRecord, in no order. */
const GPtrArray *loop_memory_records(const LoopMemory *memory);

typedef struct {
    uint32_t sends;          /* That the message seems to have had. */
    uint32_t sure_sends;     /* By TRAIT_SAME and TRAIT_SUBJECT alone. */
    int64_t gap_us;          /* Between the last of `sends` and the arrival. */
    bool nears_alternations; /* A few more, and they will count as its sends. */
} LoopCount;

/* Call it once for each letter. One that is known to be a replay, `is_linked`, only accounts for
 * that send, and its count is zero. */
LoopCount loop_note_arrival(LoopMemory *memory, const Traits *traits, int64_t arrived_us,
                            bool is_linked);
/* For a letter that was noted earlier: the most sends that today's evidence still allows. */
uint32_t loop_recount(const LoopMemory *memory, const Traits *traits, int64_t arrived_us);
/* `sends` leaves this one out. */
void loop_note_send(LoopMemory *memory, const Traits *traits, uint32_t sends, int64_t now_us);
