/* replay/run/window.h: the letters that a job has in flight together. */
#pragma once
#include "job/eviction.h"
#include "job/once_per.h"
#include "replay/publishers.h"
#include "replay/repair/repair.h"
#include "store/jobs/chunks.h"
#include "telemetry/telemetry.h"

enum {
    WINDOW_BYTES = 4 << 20
};

/* For each item of the chunk. */
typedef struct {
    const BrokerConfig *broker; /* NULL when the item is not to be sent. */
    Publication publication;
    Accepted waived; /* Besides the window's `accepted`. */
} Delivery;

/* A target that was found to drop messages. */
typedef struct {
    const Origin *target;
    Evicted evicted; /* Once the window's outcomes are read: among the letters sent before it. */
    int64_t dropped; /* At most. */
} Eviction;

typedef struct {
    Arena *arena;
    int64_t loaded_at_us;
    Accepted accepted;
    Chunk chunk;
    Delivery *deliveries;
    const Origin *full_target; /* Set when a target took no more. */
    Eviction *evictions;
    size_t eviction_count;
    Db *turns; /* Holds its turns at targets with limits, or is NULL. */
} Window;

typedef struct {
    const Config *config;
    Store *store;
    Repairer *repairer;
    Publishers *fetchers; /* Apart from the sender's, which works meanwhile. */
    Id job;
    const Job *planned;
    TargetOverride override;
    Accepted accepted;
    OncePer once_per;
} WindowSource;

/* The job's next letters, made ready to send: `limit` at most, and fewer when they are large or
 * their repair is slow. It has none only when the job has none that is not held. */
MUST_USE bool window_load(const WindowSource *source, size_t limit, Window **out, Error *err);
void window_free(Window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Window, window_free)

size_t window_held(const Window *window);
/* Gives each held item the result that its publication's outcome means. */
void window_read_outcomes(Window *window);

/* Once the window's results are recorded. */
void replay_note_window(Telemetry telemetry, Id job, const Window *window);
