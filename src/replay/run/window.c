/* replay/run/window.c: from a chunk of ids to publications, and from outcomes to results. */
#include "replay/run/window.h"

#include "base/clock.h"
#include "letter/replay_mark.h"
#include "letter/spans.h"
#include "replay/copies.h"
#include "replay/pointers.h"
#include "replay/redirects.h"
#include "store/jobs/order.h"
#include "store/letters/letters.h"

/* A slow fixer makes windows small, so that a pause is still heard at once. */
#define REPAIR_TIME_US (250 * MILLISECOND_US)

void window_free(Window *window)
{
    if (!window)
        return;
    db_release(window->turns);
    arena_free(window->arena);
}

static bool load_letters(const WindowSource *source, size_t limit, Window *window,
                         Letter ***letters, Error *err)
{
    Chunk *chunk = &window->chunk;
    g_autoptr(Db) db = NULL;
    if (!store_acquire(source->store, &db, err) ||
        !job_chunk_next(db, source->job, limit, window->arena, chunk, err) ||
        !job_chunk_find_redirects(db, source->planned, chunk, err))
        return false;
    if (*source->planned->order_by && !job_chunk_order(db, source->job, window->arena, chunk, err))
        return false;
    chunk->is_copy = source->planned->copy;
    Id *ids = ARENA_NEW(window->arena, Id, chunk->count);
    for (size_t i = 0; i < chunk->count; i++)
        ids[i] = chunk->items[i].letter;
    *letters = ARENA_NEW(window->arena, Letter *, chunk->count);
    size_t loaded = 0;
    if (chunk->count > 0 &&
        !(repairer_reads_traces(source->repairer) ? letters_load : letters_load_messages)(
            db, ids, chunk->count, WINDOW_BYTES, window->arena, *letters, &loaded, err))
        return false;
    chunk_shorten(chunk, loaded);
    return true;
}

/* The config may have changed since the plan, and with it the origin that it gives a letter. */
static bool is_planned(const Job *job, const Origin *target)
{
    for (size_t i = 0; i < job->n_targets; i++)
        if (g_str_equal(job->targets[i]->queue, target->queue))
            return true;
    return false;
}

/* The letter may have changed since the plan, which matters only to a copy for its own origin. */
static OmissionReason judge_copy(const WindowSource *source, const Letter *letter,
                                 const Route *route, ChunkItem *item, Delivery *delivery)
{
    item->revision = letter->revision;
    if (copy_goes_to_origin(source->config, letter, route))
        return hazard_of_copy_to_origin(letter, source->config->limits.replays_per_letter,
                                        source->accepted);
    item->takes_any_revision = true;
    delivery->waived = hazards_waived_by_copy();
    return OMISSION_REASON__OMISSION_REASON_UNSPECIFIED;
}

static void write_mark(const WindowSource *source, const Letter *letter, const Route *route,
                       Arena *arena, Message *message)
{
    Id job = source->job;
    ReplayMark mark = {id_of(letter->id), job, letter->replay_count + !route->is_return};
    bool is_doubtful = letter->doubt || letter->state != STATE__STATE_OPEN;
    if (source->planned->copy)
        copy_mark_write(arena, message, route->driver->copy_header, mark.letter, job);
    else if (route->is_return)
        return_mark_write(arena, message, route->driver->return_header,
                          (ReturnMark){mark, is_doubtful});
    else
        replay_mark_write(arena, message, route->driver->replay_header, &mark);
}

static bool pack(const WindowSource *source, const Letter *letter, Arena *arena, ChunkItem *item,
                 Delivery *delivery, Error *err)
{
    bool is_copy = source->planned->copy;
    if (item->result == SEND_HELD_BACK)
        return true;
    if (!letter || (letter->revision != item->revision && !is_copy)) {
        item->result = SEND_SKIPPED;
        return true;
    }
    if (!source->override.is_return &&
        !pointer_fetch(source->config, source->fetchers, arena, &letter, err))
        return false;
    Route route;
    TargetOverride override = source->override;
    if (item->redirect)
        override = redirect_override(override, item->redirect->broker, item->redirect->to);
    OmissionReason refusal = route_letter(source->config, override, letter, arena, &route);
    if (!refusal && is_copy)
        refusal = judge_copy(source, letter, &route, item, delivery);
    if (refusal || !is_planned(source->planned, route.target)) {
        item->result = SEND_FAILED;
        item->detail = refusal ? omission_text_in_job(refusal, override.is_return)
                               : "the config now gives it another target than the plan showed";
        return true;
    }
    RepairResult result;
    if (!repairer_apply(source->repairer, letter, &route, FIXER_ASKED, arena, &result, err))
        return false;
    if (!repair_is_sendable(&result)) {
        item->result = result.outcome == REPAIR_DECLINED ? SEND_SKIPPED : SEND_UNREPAIRED;
        item->detail = result.problem;
        return true;
    }
    write_mark(source, letter, &route, arena, result.repaired);
    item->target = route.target;
    item->digest = sent_digest_of(result.repaired);
    item->message_id = letter_message_id(letter);
    if (source->once_per.kind != ONCE_PER_NOTHING && !is_copy)
        item->once_per = once_per_values(&source->once_per, letter, route.target).value;
    item->repaired = result.repaired == result.prepared ? NULL : result.repaired;
    delivery->broker = route.broker;
    delivery->publication = (Publication){.letter = letter,
                                          .target = route.target,
                                          .message = result.repaired,
                                          .is_return = route.is_return,
                                          .is_copy = is_copy};
    return true;
}

bool window_load(const WindowSource *source, size_t limit, Window **out, Error *err)
{
    Arena *arena = arena_new();
    g_autoptr(Window) window = ARENA_NEW(arena, Window, 1);
    window->arena = arena;
    window->accepted = source->accepted;
    window->loaded_at_us = clock_now_us();
    Letter **letters = NULL;
    if (!load_letters(source, limit, window, &letters, err))
        return false;

    Chunk *chunk = &window->chunk;
    window->deliveries = ARENA_NEW(arena, Delivery, chunk->count);
    int64_t deadline_us = clock_steady_us() + REPAIR_TIME_US;
    size_t size_limit = arena_size(arena) + WINDOW_BYTES;
    for (size_t i = 0; i < chunk->count; i++) {
        if (!pack(source, letters[i], arena, &chunk->items[i], &window->deliveries[i], err)) {
            if (i == 0)
                return false;
            chunk_shorten(chunk, i);
        } else if (arena_size(arena) > size_limit || clock_steady_us() > deadline_us) {
            chunk_shorten(chunk, i + 1);
        }
    }
    *out = g_steal_pointer(&window);
    return true;
}

size_t window_held(const Window *window)
{
    size_t held = 0;
    for (size_t i = 0; i < window->chunk.count; i++)
        held += window->chunk.items[i].held;
    return held;
}

static bool is_same_target(const Origin *a, const Origin *b)
{
    return a && g_str_equal(a->broker, b->broker) && g_str_equal(a->queue, b->queue);
}

/* The window's letters are the latest that the target was sent. */
static void doubt_evicted(Window *window, Eviction *eviction)
{
    Evicted *evicted = &eviction->evicted;
    for (size_t i = window->chunk.count; i-- > 0 && evicted->lost > 0;) {
        ChunkItem *item = &window->chunk.items[i];
        if (item->result != SEND_PUBLISHED || !is_same_target(item->target, eviction->target))
            continue;
        if (evicted->kept > 0) {
            evicted->kept--;
        } else {
            evicted->lost--;
            item->result = SEND_MAYBE_EVICTED;
            item->detail = JOB_MAYBE_EVICTED;
        }
    }
    /* The store counts back over replayed letters alone, and earlier copies are among those kept.
     */
    if (window->chunk.is_copy && evicted->lost > 0) {
        evicted->lost += evicted->kept;
        evicted->kept = 0;
    }
}

void window_read_outcomes(Window *window)
{
    const Origin *target = NULL;
    const char *destination = NULL;
    for (size_t i = 0; i < window->chunk.count; i++) {
        ChunkItem *item = &window->chunk.items[i];
        const Publication *publication = &window->deliveries[i].publication;
        if (!item->held || publication->outcome == OUTCOME_UNSENT)
            continue;
        if (!is_same_target(target, publication->target)) {
            target = publication->target;
            destination = arena_printf(window->arena, "to %s on %s", target->queue, target->broker);
        }
        if (publication->outcome == OUTCOME_CONFIRMED) {
            item->result = SEND_PUBLISHED;
            item->detail = destination;
        } else if (publication->outcome == OUTCOME_FAILED && publication->target_full) {
            window->full_target = target;
        } else {
            item->result = publication->outcome == OUTCOME_FAILED ? SEND_FAILED : SEND_IN_DOUBT;
            item->detail = bytes_to_text(window->arena, bytes_of_string(publication->reason));
        }
    }
    for (size_t i = 0; i < window->eviction_count; i++)
        doubt_evicted(window, &window->evictions[i]);
}

static const Metric letters_total = {"dlo_replay_letters_total", METRIC_COUNTER,
                                     "Letters that jobs are done with.", .labels = {"outcome"}};

void replay_note_window(Telemetry telemetry, Id job, const Window *window)
{
    static const char *const outcomes[SEND_MAYBE_EVICTED + 1] = {
        [SEND_PUBLISHED] = "published",    [SEND_FAILED] = "failed",
        [SEND_IN_DOUBT] = "in_doubt",      [SEND_SKIPPED] = "skipped",
        [SEND_UNREPAIRED] = "unrepaired",  [SEND_HELD_BACK] = "skipped",
        [SEND_MAYBE_EVICTED] = "in_doubt",
    };
    double counts[G_N_ELEMENTS(outcomes)] = {0};
    int64_t now_us = clock_now_us();
    for (size_t i = 0; i < window->chunk.count; i++) {
        const ChunkItem *item = &window->chunk.items[i];
        const Letter *letter = window->deliveries[i].publication.letter;
        counts[item->result]++;
        Span span;
        if (!telemetry.tracer || !item->held || item->result == SEND_UNSENT ||
            !span_of_replay(window->arena, letter, job, item->target, &span))
            continue;
        span.start_us = window->loaded_at_us;
        span.end_us = now_us;
        span.failed = item->result != SEND_PUBLISHED;
        tracer_add(telemetry.tracer, &span);
    }
    for (size_t result = 0; result < G_N_ELEMENTS(outcomes); result++)
        if (outcomes[result])
            metrics_add(telemetry.metrics, &letters_total, LABELS(outcomes[result]),
                        counts[result]);
}
