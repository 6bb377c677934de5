/* ingest/drains/health.c: each change is logged once, and each count reaches the store once. */
#include "ingest/drains/health.h"

#include "base/log.h"
#include "base/thread.h"

#include <string.h>

#define BEAT_TIMEOUT_US (5 * SECOND_US)
#define PUBLISH_INTERVAL_US (SECOND_US / 2)

struct DrainHealth {
    pthread_mutex_t mutex;
    DrainHeartbeat beat;
    bool has_news;
    bool has_left;
    bool is_leave_unwritten;

    /* The publishing thread's own. */
    int64_t due_us;
    int64_t shared_since_us; /* 0 while the queue has no other consumer. */
    bool warned_of_sharing;
    bool warned_of_expiry;
};

struct HealthBoard {
    Store *store;
    Id replica;
    pthread_t thread;
    Signal stop;
    Signal wake;
    pthread_mutex_t mutex; /* Taken before a drain's. */
    GHashTable *drains;    /* Of DrainHealth, by broker and queue. Only the thread removes one. */
};

#define DRAIN_FIELDS(health)                                                                       \
    LOG_TEXT("broker", (health)->beat.broker), LOG_TEXT("queue", (health)->beat.queue)

static void health_free(void *argument)
{
    DrainHealth *health = argument;
    g_free((char *)health->beat.broker);
    g_free((char *)health->beat.queue);
    g_free(health);
}

DrainHealth *health_board_join(HealthBoard *board, const char *broker, const char *queue)
{
    g_autofree char *key = g_strconcat(broker, "\n", queue, NULL);
    LOCK(&board->mutex);
    DrainHealth *health = g_hash_table_lookup(board->drains, key);
    if (!health) {
        health = g_new(DrainHealth, 1);
        *health = (DrainHealth){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                .beat = {.broker = g_strdup(broker),
                                         .queue = g_strdup(queue),
                                         .backlog = -1,
                                         .consumers = -1}};
        g_hash_table_insert(board->drains, g_steal_pointer(&key), health);
    }
    LOCK(&health->mutex);
    health->has_left = health->is_leave_unwritten = false;
    return health;
}

void drain_health_leave(DrainHealth *health)
{
    drain_health_set(health, DRAIN_STATE__DRAIN_STATE_STOPPED, NULL);
    LOCK(&health->mutex);
    health->has_left = health->is_leave_unwritten = true;
}

static gboolean has_unwritten_leave(G_GNUC_UNUSED void *key, void *value,
                                    G_GNUC_UNUSED void *context)
{
    DrainHealth *health = value;
    LOCK(&health->mutex);
    return health->is_leave_unwritten;
}

bool health_board_flush_leaves(HealthBoard *board)
{
    LOCK(&board->mutex);
    if (!g_hash_table_find(board->drains, has_unwritten_leave, NULL))
        return true;
    signal_raise(&board->wake);
    return false;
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

void drain_health_count(DrainHealth *health, const Letter *letter, const Receipt *receipt)
{
    LOCK(&health->mutex);
    DrainCounts *counts = &health->beat.counts;
    health->has_news = true;
    if (receipt->duplicate) {
        counts->duplicates++;
        return;
    }
    counts->stored++;
    counts->expired += letter->failure->reason == REASON__REASON_EXPIRED;
    counts->unknown_origin += !*letter->origin->queue;
}

/* The beats of one statement, and whose they are. */
typedef struct {
    GArray *beats;
    GPtrArray *healths;
} Round;

/* True for a drain that can be forgotten. */
static gboolean take_beat(G_GNUC_UNUSED void *key, void *value, void *context)
{
    DrainHealth *health = value;
    Round *round = context;
    LOCK(&health->mutex);
    /* A beat that was taken and not written is due at 0. */
    if (health->has_left && !health->has_news && health->due_us != 0)
        return true;
    if (health->beat.state != DRAIN_STATE__DRAIN_STATE_UNSPECIFIED &&
        (health->has_news || clock_steady_us() >= health->due_us)) {
        g_array_append_val(round->beats, health->beat);
        g_ptr_array_add(round->healths, health);
        health->has_news = false;
        health->due_us = 0;
    }
    return false;
}

static void take_beats(HealthBoard *board, Round *round)
{
    LOCK(&board->mutex);
    g_hash_table_foreach_remove(board->drains, take_beat, round);
}

static void note_written(DrainHealth *health, const DrainCounts *published)
{
    LOCK(&health->mutex);
    health->is_leave_unwritten &= health->has_news;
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

/* Writes them, and warns of what all replicas' beats show. */
static bool publish(HealthBoard *board, Round round, Error *err)
{
    const DrainHeartbeat *beats = (DrainHeartbeat *)round.beats->data;
    size_t count = round.beats->len;
    g_autoptr(Db) db = NULL;
    if (!store_acquire_reserved(board->store, BEAT_TIMEOUT_US, &db, err) ||
        !drain_beats_write(db, board->replica, beats, count, err))
        return false;
    g_autoptr(Arena) arena = arena_new();
    Drain **drains = ARENA_NEW(arena, Drain *, count);
    for (size_t i = 0; i < count; i++) {
        DrainHealth *health = round.healths->pdata[i];
        note_written(health, &beats[i].counts);
        health->due_us = clock_steady_us() + DRAIN_BEAT_US;
        drains[i] = drain_named(arena, beats[i].broker, beats[i].queue);
    }
    if (!drains_read(db, drains, count, arena, err))
        return false;
    for (size_t i = 0; i < count; i++)
        warn(round.healths->pdata[i], drains[i]);
    return true;
}

/* A failure is not logged: the drains themselves tell when the store is down. */
static void *keep_publishing(void *argument)
{
    HealthBoard *board = argument;
    for (bool last = false; !last;) {
        signal_wait(&board->wake, PUBLISH_INTERVAL_US);
        signal_clear(&board->wake);
        last = signal_is_raised(&board->stop);
        g_autoptr(GArray) beats = g_array_new(false, false, sizeof(DrainHeartbeat));
        g_autoptr(GPtrArray) healths = g_ptr_array_new();
        Round round = {beats, healths};
        Error ignored;
        take_beats(board, &round);
        if (beats->len > 0)
            publish(board, round, &ignored);
    }
    return NULL;
}

HealthBoard *health_board_start(Store *store)
{
    HealthBoard *board = g_new(HealthBoard, 1);
    *board = (HealthBoard){.store = store,
                           .replica = id_new(clock_now_us()),
                           .stop = SIGNAL_INIT,
                           .wake = SIGNAL_INIT,
                           .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .drains =
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, health_free)};
    board->thread = thread_start("drain-health", keep_publishing, board);
    return board;
}

void health_board_stop(HealthBoard *board)
{
    signal_raise(&board->stop);
    signal_raise(&board->wake);
    pthread_join(board->thread, NULL);
    g_hash_table_unref(board->drains);
    g_free(board);
}
