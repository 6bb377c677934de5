/* job/canary.c: a step passes only on evidence: confirmed; or consumed, watched, and not back
 * dead. */
#include "job/canary.h"

#include "job/breaker.h"
#include "job/pace.h"

#include <inttypes.h>

/* Long enough for a drain to say that it has caught up. */
#define DRAIN_PATIENCE_US (15 * SECOND_US)

static uint64_t sent_in_step(const JobRecord *record)
{
    return job_mark(record->job).sent - record->step_start.sent;
}

uint64_t canary_room(const JobRecord *record)
{
    uint64_t size = pace_step_size(record->job->pace, record->step);
    return size - MIN(size, sent_in_step(record));
}

bool drain_may_serve(const DrainFacts *drain, const TargetSources *target)
{
    if (!g_str_equal(drain->status->broker, target->target->broker))
        return false;
    if (drain->reads_a_source)
        return true;
    return drain->origin ? g_str_equal(drain->origin, target->target->queue)
                         : target->source_count == 0;
}

const Drain *drain_worse(const Drain *one, const Drain *other)
{
    if (!one || !other)
        return one ? one : other;
    if (one->state != other->state)
        return one->state > other->state ? one : other;
    return one->backlog >= other->backlog ? one : other;
}

static void follow_progress(StepWatch *watch, const StepEvidence *evidence)
{
    if (watch->began_us == 0)
        *watch = (StepWatch){.began_us = evidence->now_us, .least_depth = INT64_MAX};
    if (!watch->was_consumed && evidence->depth < watch->least_depth) {
        watch->least_depth = evidence->depth;
        watch->progress_us = evidence->now_us;
    }
    if (evidence->confirmed > watch->most_confirmed) {
        watch->most_confirmed = evidence->confirmed;
        watch->progress_us = evidence->now_us;
    }
    watch->was_consumed |= !evidence->unread && (!evidence->deepest || evidence->depth == 0);
}

static SafeguardDecision unverified(Arena *arena, const char *why)
{
    return (SafeguardDecision){.pause = PAUSE_REASON__PAUSE_REASON_UNVERIFIED,
                               .detail = arena_printf(arena, "the canary is unverified: %s", why)};
}

static const char *why_not_consumed(Arena *arena, const StepEvidence *evidence)
{
    if (evidence->unread)
        return arena_printf(arena,
                            evidence->has_seen_unread
                                ? "%s on %s still holds messages that no consumer has taken"
                                : "dlo cannot see whether %s on %s has been consumed",
                            evidence->unread->queue, evidence->unread->broker);
    return arena_printf(arena,
                        "%s on %s still holds %" PRId64 " message%s that no consumer has taken",
                        evidence->deepest->queue, evidence->deepest->broker, evidence->depth,
                        evidence->depth == 1 ? "" : "s");
}

SafeguardDecision canary_judge(StepWatch *watch, const JobRecord *record,
                               const StepEvidence *evidence, Arena *arena)
{
    /* The watch counts from when the last of them was consumed. */
    follow_progress(watch, evidence);
    const Job *job = record->job;
    int64_t overdue_us = evidence->now_us - watch->progress_us - span_us(job->pace->watch);
    uint64_t sent = sent_in_step(record);
    uint64_t died = job->died_again - record->step_start.died;
    /* It takes the whole watch to tell a rise from the background. */
    uint64_t rise = overdue_us < 0 ? 0 : evidence->rise;
    if (job_has_too_many_deaths(job, died + rise, sent))
        return pause_for_deaths(
            arena, job, arena_printf(arena, "the canary's %" PRIu64 " letters", sent), died, rise);

    SafeguardDecision watching = {
        .detail = arena_printf(arena, "watching the canary's step of %" PRIu64 " letter%s", sent,
                               sent == 1 ? "" : "s")};
    /* Every letter's fate is known, so there is nothing to wait for. */
    if (evidence->confirmed > 0 && evidence->confirmed + died >= sent)
        return (SafeguardDecision){0};
    if (overdue_us < 0)
        return watching;
    if (evidence->unconfirmed > 0 &&
        job_has_too_many_deaths(job, died + evidence->unconfirmed, sent))
        return unverified(
            arena, arena_printf(arena,
                                "consumers there confirm what they process, and have not confirmed "
                                "%" PRIu64 " of the step's %" PRIu64 " letters",
                                evidence->unconfirmed, sent));
    if (!watch->was_consumed)
        return unverified(arena, why_not_consumed(arena, evidence));
    const Drain *drain = evidence->drain;
    bool is_down = drain && drain->state != DRAIN_STATE__DRAIN_STATE_RUNNING;
    bool is_behind = drain && drain->backlog > 0;
    if (is_down || (is_behind && overdue_us > DRAIN_PATIENCE_US))
        return unverified(
            arena,
            arena_printf(arena, "the drain of %s on %s is %s, so second deaths would not be seen",
                         drain->queue, drain->broker, is_down ? "down" : "behind"));
    return is_behind ? watching : (SafeguardDecision){0};
}
