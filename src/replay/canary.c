/* replay/canary.c: a step passes only on evidence: consumed, watched, and not back dead. */
#include "replay/canary.h"

#include "replay/pace.h"
#include "store/drains.h"

#include <inttypes.h>

/* Long enough for a drain to say that it has caught up. */
#define DRAIN_PATIENCE_US (3 * DRAIN_BEAT_US)

static uint64_t sent_in_step(const JobRecord *record)
{
    return job_mark(record->job).sent - record->step_start.sent;
}

uint64_t canary_room(const JobRecord *record)
{
    uint64_t size = pace_step_size(record->job->pace, record->step);
    return size - MIN(size, sent_in_step(record));
}

const Drain *drain_worst(Drain *const *drains, size_t count, const char *broker, const Drain *worst)
{
    for (size_t i = 0; i < count; i++) {
        const Drain *drain = drains[i];
        if (g_str_equal(drain->broker, broker) &&
            (!worst || drain->state > worst->state ||
             (drain->state == worst->state && drain->backlog > worst->backlog)))
            worst = drain;
    }
    return worst;
}

static void follow_depth(Watch *watch, const Signs *signs)
{
    if (watch->began_us == 0)
        *watch = (Watch){.began_us = signs->now_us, .least_depth = INT64_MAX};
    if (!watch->was_consumed && signs->depth < watch->least_depth) {
        watch->least_depth = signs->depth;
        watch->progress_us = signs->now_us;
    }
    watch->was_consumed |= !signs->deepest || signs->depth == 0;
}

Ruling canary_judge(Watch *watch, const JobRecord *record, const Signs *signs, Arena *arena)
{
    const Job *job = record->job;
    uint64_t sent = sent_in_step(record);
    uint64_t died = job->died_again - record->step_start.died;
    if (job_has_too_many_deaths(job, record->step_start, sent))
        return (Ruling){PAUSE_REASON__PAUSE_REASON_DEATHS,
                        arena_printf(arena,
                                     "%" PRIu64 " of the canary's %" PRIu64
                                     " letters died again, more than %g%%",
                                     died, sent, job->pace->max_deaths)};

    /* The watch counts from when the last of them was consumed. */
    follow_depth(watch, signs);
    int64_t overdue_us = signs->now_us - watch->progress_us - span_us(job->pace->watch);
    Ruling watching = {.detail =
                           arena_printf(arena, "watching the canary's step of %" PRIu64 " letter%s",
                                        sent, sent == 1 ? "" : "s")};
    if (overdue_us < 0)
        return watching;
    if (!watch->was_consumed)
        return (Ruling){PAUSE_REASON__PAUSE_REASON_UNVERIFIED,
                        arena_printf(arena,
                                     "the canary is unverified: %s on %s still holds %" PRId64
                                     " message%s that no consumer has taken",
                                     signs->deepest->queue, signs->deepest->broker, signs->depth,
                                     signs->depth == 1 ? "" : "s")};
    const Drain *drain = signs->drain;
    bool is_down = drain && drain->state != DRAIN_STATE__DRAIN_STATE_RUNNING;
    bool is_behind = drain && drain->backlog > 0;
    if (is_down || (is_behind && overdue_us > DRAIN_PATIENCE_US))
        return (Ruling){
            PAUSE_REASON__PAUSE_REASON_UNVERIFIED,
            arena_printf(arena,
                         "the canary is unverified: the drain of %s on %s is %s, so second "
                         "deaths would not be seen",
                         drain->queue, drain->broker, is_down ? "down" : "behind")};
    return is_behind ? watching : (Ruling){0};
}
