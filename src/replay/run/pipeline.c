/* replay/run/pipeline.c: the order of steps that keeps a letter from being sent twice. */
#include "replay/run/pipeline.h"

#include "replay/run/telemetry.h"
#include "store/jobs/eviction.h"

#include <inttypes.h>

/* An older claim is checked again before its letters go: the job may have been paused meanwhile,
 * or this process frozen for so long that another has taken the job. */
#define CLAIM_FRESH_US (250 * MILLISECOND_US)
/* Attempts that a stopping worker still makes to record what it knows. */
#define LAST_ATTEMPTS 5

typedef bool Attempt(Flight *flight, Db *db, Window *window, bool *claimed, Error *err);

static bool attempt_claim(Flight *flight, Db *db, Window *window, bool *claimed, Error *err)
{
    return job_chunk_claim(db, flight->lease, &window->chunk, claimed, err);
}

static Ruling ruling_of_eviction(Arena *arena, const Eviction *eviction)
{
    return (Ruling){PAUSE_REASON__PAUSE_REASON_OVERFLOW,
                    arena_printf(arena,
                                 "%s on %s is full, and has dropped up to %" PRId64
                                 " of its oldest messages to make room; "
                                 "for a day, jobs fill it no deeper than %" PRIu64,
                                 eviction->target->queue, eviction->target->broker,
                                 eviction->dropped,
                                 eviction_safe_depth(0, eviction->evicted.limit, 0))};
}

static bool attempt_evictions(Flight *flight, Db *db, Window *window, bool *claimed, Error *err)
{
    *claimed = false;
    for (const Eviction *each = window->evictions;
         each < window->evictions + window->eviction_count; each++)
        if (!job_record_eviction(db, flight->lease, each->target, each->evicted,
                                 ruling_of_eviction(window->arena, each), err))
            return false;
    return true;
}

static bool attempt_record(Flight *flight, Db *db, Window *window, bool *claimed, Error *err)
{
    *claimed = false;
    return job_chunk_settle(db, flight->lease, flight->job, &window->chunk, err);
}

/* Outlasts an outage of the store: what this worker knows saves the next one from resending. */
static bool persist(Flight *flight, Attempt *attempt, Window *window, bool *claimed, Error *err)
{
    for (unsigned failures = 1, since_stop = 0; since_stop < LAST_ATTEMPTS; failures++) {
        g_autoptr(Db) db = NULL;
        if (store_acquire(flight->store, &db, err) && attempt(flight, db, window, claimed, err))
            return true;
        db_release(g_steal_pointer(&db));
        if (err->code != ERROR_UNAVAILABLE && err->code != ERROR_IN_DOUBT &&
            err->code != ERROR_DEADLINE)
            break;
        since_stop += signal_wait(flight->stop,
                                  backoff_us(failures, 20 * MILLISECOND_US, 500 * MILLISECOND_US));
    }
    flight->is_stranded = true;
    return false;
}

static bool record(Flight *flight, Window *window, Error *err)
{
    bool claimed = false;
    /* Evictions first, since they count back from the letters that were recorded before. */
    if ((window->eviction_count > 0 &&
         !persist(flight, attempt_evictions, window, &claimed, err)) ||
        !persist(flight, attempt_record, window, &claimed, err))
        return false;
    replay_note_window(flight->telemetry, flight->lease.job, window);
    return true;
}

static void *send_and_record(void *argument)
{
    Flight *flight = argument;
    Error err;
    if (!sender_send(flight->publishers, flight->depths, flight->window, &err))
        flight->trouble = err;
    if (!record(flight, flight->window, &err))
        flight->trouble = err;
    return NULL;
}

static void note_full(Flight *flight, const Origin *target)
{
    g_autofree char *text = g_strdup_printf("%.200s on %.200s is full, and refuses messages",
                                            target->queue, target->broker);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_strlcpy(flight->full, valid, sizeof flight->full);
}

bool flight_land(Flight *flight, Error *err)
{
    if (flight->window)
        pthread_join(flight->thread, NULL);
    g_autoptr(Window) window = g_steal_pointer(&flight->window);
    if (window && window->full_target)
        note_full(flight, window->full_target);
    flight->has_evicted |= window && window->eviction_count > 0;
    if (flight->trouble.code != 0)
        *err = flight->trouble;
    return flight->trouble.code == 0;
}

static bool is_still_running(Flight *flight)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    JobRecord now;
    Error ignored;
    return store_acquire(flight->store, &db, &ignored) &&
           job_get_leased(db, flight->lease, arena, &now, &ignored) &&
           now.job->state == JOB_STATE__JOB_STATE_RUNNING;
}

bool flight_launch(Flight *flight, Window *next, size_t *held, Error *err)
{
    g_autoptr(Window) window = next;
    bool claimed = false;
    *held = 0;
    if (!sender_connect(flight->publishers, window, err))
        return false;
    int64_t claim_us = clock_steady_us();
    if (!persist(flight, attempt_claim, window, &claimed, err))
        return false;
    if (!claimed)
        return true;
    *held = window_held(window);

    bool is_well = flight_land(flight, err);
    if (!is_well || *flight->full || flight->has_evicted || signal_is_raised(flight->stop) ||
        (clock_steady_us() - claim_us >= CLAIM_FRESH_US && !is_still_running(flight)))
        return record(flight, window, err) && is_well;
    flight->window = g_steal_pointer(&window);
    flight->thread = thread_start("replay-send", send_and_record, flight);
    return true;
}
