/* ingest/drains/health.c: each change is logged once, and each count reaches the store once. */
#include "ingest/drains/health.h"

#include "base/log.h"
#include "base/thread.h"

#include <string.h>

#define BEAT_TIMEOUT_US (5 * SECOND_US)

struct DrainHealth {
    const char *broker;
    const char *queue;

    pthread_mutex_t mutex;
    DrainHeartbeat beat;
    bool has_news;

    /* The publishing thread's own. */
    int64_t due_us;
    int64_t shared_since_us; /* 0 while the queue has no other consumer. */
    bool warned_of_sharing;
    bool warned_of_expiry;
};

#define DRAIN_FIELDS(health)                                                                       \
    LOG_TEXT("broker", (health)->broker), LOG_TEXT("queue", (health)->queue)

DrainHealth *drain_health_new(const char *broker, const char *queue)
{
    DrainHealth *health = g_new0(DrainHealth, 1);
    *health = (DrainHealth){.broker = broker,
                            .queue = queue,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .beat = {.backlog = -1, .consumers = -1}};
    return health;
}

void drain_health_free(DrainHealth *health)
{
    g_free(health);
}

void drain_health_set(DrainHealth *health, DrainState state, const Error *error)
{
    LOCK(&health->mutex);
    DrainHeartbeat *beat = &health->beat;
    if (state == beat->state && (!error || strcmp(error->message, beat->last_error.message) == 0))
        return;
    beat->state = state;
    health->has_news = true;
    if (state == DRAIN_STATE__DRAIN_STATE_DOWN)
        beat->backlog = beat->consumers = -1;
    if (!error) {
        log_info(state == DRAIN_STATE__DRAIN_STATE_RUNNING ? "drain is running" : "drain stopped",
                 DRAIN_FIELDS(health));
        return;
    }
    beat->last_error = *error;
    log_warn(state == DRAIN_STATE__DRAIN_STATE_HOLDING ? "drain is holding its letters"
                                                       : "drain is down",
             DRAIN_FIELDS(health), LOG_TEXT("error", error->message));
}

static void note_warnings(DrainHealth *health, const QueueFacts *facts)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < facts->warning_count; i++) {
        const char *warning = facts->warnings[i];
        if (lines->len + strlen(warning) + 1 >= sizeof health->beat.warnings)
            continue;
        g_string_append_printf(lines, "%s\n", warning);
        if (!strstr(health->beat.warnings, warning))
            log_warn("drained queue needs attention", DRAIN_FIELDS(health),
                     LOG_TEXT("advice", warning));
    }
    health->has_news |= strcmp(health->beat.warnings, lines->str) != 0;
    g_strlcpy(health->beat.warnings, lines->str, sizeof health->beat.warnings);
}

void drain_health_observe(DrainHealth *health, const QueueFacts *facts)
{
    LOCK(&health->mutex);
    DrainHeartbeat *beat = &health->beat;
    health->has_news |= beat->backlog != facts->depth || beat->consumers != facts->consumers;
    beat->backlog = facts->depth;
    beat->consumers = facts->consumers;
    note_warnings(health, facts);
}

void drain_health_count(DrainHealth *health, const Submission *submission)
{
    LOCK(&health->mutex);
    DrainCounts *counts = &health->beat.counts;
    for (size_t i = 0; i < submission->count; i++) {
        const Letter *letter = submission->arrivals[i].letter;
        if (submission->receipts[i].duplicate) {
            counts->duplicates++;
            continue;
        }
        counts->stored++;
        counts->expired += letter->failure->reason == REASON__REASON_EXPIRED;
        counts->unknown_origin += !*letter->origin->queue;
    }
    health->has_news = true;
}

static bool take_beat(DrainHealth *health, DrainHeartbeat *out)
{
    LOCK(&health->mutex);
    *out = health->beat;
    bool wanted = health->has_news || clock_steady_us() >= health->due_us;
    health->has_news = false;
    return wanted && out->state != DRAIN_STATE__DRAIN_STATE_UNSPECIFIED;
}

static void forget_counts(DrainHealth *health, const DrainCounts *published)
{
    LOCK(&health->mutex);
    DrainCounts *counts = &health->beat.counts;
    counts->stored -= published->stored;
    counts->duplicates -= published->duplicates;
    counts->expired -= published->expired;
    counts->unknown_origin -= published->unknown_origin;
}

static void warn(DrainHealth *health, const Drain *drain)
{
    if (drain->only_expired && !health->warned_of_expiry) {
        health->warned_of_expiry = true;
        log_warn("drained queue holds only expired messages", DRAIN_FIELDS(health),
                 LOG_TEXT("advice", "if it belongs to a delay queue, this is live work that dlo "
                                    "takes away: drain a queue of dlo's own instead"));
    }
    if (drain->other_consumers == 0) {
        health->shared_since_us = 0;
        health->warned_of_sharing = false;
    } else if (health->shared_since_us == 0) {
        /* It may be a replica that has just started, and not yet said so. */
        health->shared_since_us = clock_steady_us();
    } else if (!health->warned_of_sharing &&
               clock_steady_us() >= health->shared_since_us + DRAIN_BEAT_US / 2) {
        health->warned_of_sharing = true;
        log_warn("drained queue has other consumers", DRAIN_FIELDS(health),
                 LOG_NUMBER("consumers", drain->other_consumers),
                 LOG_TEXT("advice", "each message goes to them or to dlo, never to both: drain a "
                                    "queue of dlo's own instead"));
    }
}

bool drain_health_publish(DrainHealth *health, Store *store, Id replica, Error *err)
{
    DrainHeartbeat beat;
    if (!take_beat(health, &beat))
        return true;
    health->due_us = 0;

    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    Drain *drain = NULL;
    if (!store_acquire_reserved(store, BEAT_TIMEOUT_US, &db, err))
        return false;
    if (!drain_beat(db, replica, health->broker, health->queue, &beat, err))
        return false;
    forget_counts(health, &beat.counts);
    health->due_us = clock_steady_us() + DRAIN_BEAT_US;
    if (!drain_get(db, health->broker, health->queue, arena, &drain, err))
        return false;
    warn(health, drain);
    return true;
}
