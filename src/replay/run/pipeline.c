/* replay/run/pipeline.c: the order of steps that keeps a letter from being sent twice. */
#include "replay/run/pipeline.h"

#include "letter/replay_mark.h"
#include "replay/publishers.h"
#include "replay/run/batches.h"
#include "replay/run/window.h"
#include "store/jobs/eviction.h"

#include <inttypes.h>

/* Opens the publishers that the window needs. It may be called while another is being sent. */
static bool sender_connect(Publishers *publishers, const Window *window, Error *err)
{
    for (size_t i = 0; i < window->chunk.count; i++) {
        const BrokerConfig *broker = window->deliveries[i].broker;
        Publisher *publisher = NULL;
        if (broker && !publishers_get(publishers, broker, &publisher, err))
            return false;
    }
    return true;
}

/* The plan may be old, or a rule's, which asks no broker. A publication with a hazard fails. */
static bool check_hazards(Publishers *publishers, const BrokerDriver *driver, Window *window,
                          Delivery *delivery, Error *err)
{
    Publication *publication = &delivery->publication;
    const TargetReach *known = NULL;
    if (!publishers_reach(publishers, publication->target, &known, err))
        return false;
    TargetReach reach = *known;
    reach.dead_end = publishers_dead_end(publishers, publication->letter, publication->target);
    OmissionReason hazard = hazard_of_target(&reach, publication->letter, publication->target,
                                             window->accepted | delivery->waived);
    publication->way_back_waived = reach.no_way_back != NULL;
    if (hazard) {
        publication->outcome = OUTCOME_FAILED;
        publication->reason = omission_text_for(window->arena, hazard, &reach, publication->target);
    } else if (!publication->is_return &&
               reach_fans_out(&reach, publication->letter, publication->target)) {
        Message *addressed = arena_copy(window->arena, publication->message, sizeof(Message));
        replay_mark_address(window->arena, addressed, driver->for_header,
                            publication->letter->origin->consumer);
        publication->message = addressed;
    }
    return true;
}

/* Takes the broker's deliveries off the window's list, whatever becomes of them. */
static bool publish_to(const BrokerConfig *broker, Publishers *publishers, TargetDepths *depths,
                       Window *window, Error *err)
{
    Publication **publications = ARENA_NEW(window->arena, Publication *, window->chunk.count);
    size_t count = 0;
    Publisher *publisher = NULL;
    if (!publishers_get(publishers, broker, &publisher, err))
        return false;
    for (size_t i = 0; i < window->chunk.count; i++) {
        Delivery *delivery = &window->deliveries[i];
        if (delivery->broker != broker || !window->chunk.items[i].held)
            continue;
        delivery->broker = NULL;
        if (!check_hazards(publishers, publisher->driver, window, delivery, err))
            return false;
        if (delivery->publication.outcome == OUTCOME_UNSENT)
            publications[count++] = &delivery->publication;
    }
    return batches_publish(depths, publisher, window, publications, count, err) ||
           error_wrap(err, "broker %s", broker->name);
}

/* Sets the items' results. False when a broker was out of reach: the results still count. */
static bool sender_send(Publishers *publishers, TargetDepths *depths, Window *window, Error *err)
{
    bool reached = true;
    for (size_t i = 0; i < window->chunk.count && reached; i++) {
        const BrokerConfig *broker = window->deliveries[i].broker;
        if (broker && window->chunk.items[i].held)
            reached = publish_to(broker, publishers, depths, window, err);
    }
    window_read_outcomes(window);
    return reached;
}

/* An older claim is checked again before its letters go: the job may have been paused meanwhile,
 * or this process frozen for so long that another has taken the job. */
#define CLAIM_FRESH_US (250 * MILLISECOND_US)
/* Attempts that a stopping worker still makes to record what it knows. */
#define LAST_ATTEMPTS 5

typedef bool Attempt(Pipeline *pipeline, Db *db, Window *window, bool *claimed, Error *err);

static bool attempt_claim(Pipeline *pipeline, Db *db, Window *window, bool *claimed, Error *err)
{
    return job_chunk_claim(db, pipeline->lease, &window->chunk, claimed, err);
}

static SafeguardDecision pause_for_eviction(Arena *arena, const Eviction *eviction)
{
    return (SafeguardDecision){PAUSE_REASON__PAUSE_REASON_OVERFLOW,
                               arena_printf(arena,
                                            "%s on %s is full, and has dropped up to %" PRId64
                                            " of its oldest messages to make room; "
                                            "for a day, jobs fill it no deeper than %" PRIu64,
                                            eviction->target->queue, eviction->target->broker,
                                            eviction->dropped,
                                            eviction_safe_depth(0, eviction->evicted.limit, 0))};
}

static bool attempt_evictions(Pipeline *pipeline, Db *db, Window *window, bool *claimed, Error *err)
{
    *claimed = false;
    for (const Eviction *each = window->evictions;
         each < window->evictions + window->eviction_count; each++)
        if (!job_record_eviction(db, pipeline->lease, each->target, each->evicted,
                                 pause_for_eviction(window->arena, each), err))
            return false;
    return true;
}

static bool attempt_record(Pipeline *pipeline, Db *db, Window *window, bool *claimed, Error *err)
{
    *claimed = false;
    return job_chunk_settle(db, pipeline->lease, pipeline->job, &window->chunk, err);
}

/* Keeps trying while the store is down. If the outcomes were lost, the next worker would have to
 * send these letters again. */
static bool retry_until_stored(Pipeline *pipeline, Attempt *attempt, Window *window, bool *claimed,
                               Error *err)
{
    for (unsigned failures = 1, since_stop = 0; since_stop < LAST_ATTEMPTS; failures++) {
        g_autoptr(Db) db = NULL;
        if (store_acquire(pipeline->store, &db, err) && attempt(pipeline, db, window, claimed, err))
            return true;
        db_release(g_steal_pointer(&db));
        if (err->code != ERROR_UNAVAILABLE && err->code != ERROR_IN_DOUBT &&
            err->code != ERROR_DEADLINE)
            break;
        since_stop += signal_wait(pipeline->stop,
                                  backoff_us(failures, 20 * MILLISECOND_US, 500 * MILLISECOND_US));
    }
    pipeline->has_unrecorded_letters = true;
    return false;
}

static bool record(Pipeline *pipeline, Window *window, Error *err)
{
    bool claimed = false;
    /* Evictions first, since they count back from the letters that were recorded before. */
    if ((window->eviction_count > 0 &&
         !retry_until_stored(pipeline, attempt_evictions, window, &claimed, err)) ||
        !retry_until_stored(pipeline, attempt_record, window, &claimed, err))
        return false;
    replay_note_window(pipeline->telemetry, pipeline->lease.job, window);
    return true;
}

static void *send_and_record(void *argument)
{
    Pipeline *pipeline = argument;
    Error err;
    if (!sender_send(pipeline->publishers, pipeline->depths, pipeline->window, &err))
        pipeline->trouble = err;
    if (!record(pipeline, pipeline->window, &err))
        pipeline->trouble = err;
    return NULL;
}

static void note_full(Pipeline *pipeline, const Origin *target)
{
    g_autofree char *text = g_strdup_printf("%.200s on %.200s is full, and refuses messages",
                                            target->queue, target->broker);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_strlcpy(pipeline->full, valid, sizeof pipeline->full);
}

bool pipeline_wait(Pipeline *pipeline, Error *err)
{
    if (pipeline->window)
        pthread_join(pipeline->thread, NULL);
    g_autoptr(Window) window = g_steal_pointer(&pipeline->window);
    if (window && window->full_target)
        note_full(pipeline, window->full_target);
    pipeline->has_evicted |= window && window->eviction_count > 0;
    if (pipeline->trouble.code != 0)
        *err = pipeline->trouble;
    return pipeline->trouble.code == 0;
}

static bool is_still_running(Pipeline *pipeline)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    JobRecord now;
    Error ignored;
    return store_acquire(pipeline->store, &db, &ignored) &&
           job_get_leased(db, pipeline->lease, arena, &now, &ignored) &&
           now.job->state == JOB_STATE__JOB_STATE_RUNNING;
}

bool pipeline_send(Pipeline *pipeline, Window *next, size_t *held, Error *err)
{
    g_autoptr(Window) window = next;
    bool claimed = false;
    *held = 0;
    if (!sender_connect(pipeline->publishers, window, err))
        return false;
    int64_t claim_us = clock_steady_us();
    if (!retry_until_stored(pipeline, attempt_claim, window, &claimed, err))
        return false;
    if (!claimed)
        return true;
    *held = window_held(window);

    bool is_well = pipeline_wait(pipeline, err);
    if (!is_well || *pipeline->full || pipeline->has_evicted || signal_is_raised(pipeline->stop) ||
        (clock_steady_us() - claim_us >= CLAIM_FRESH_US && !is_still_running(pipeline)))
        return record(pipeline, window, err) && is_well;
    pipeline->window = g_steal_pointer(&window);
    pipeline->thread = thread_start("replay-send", send_and_record, pipeline);
    return true;
}
