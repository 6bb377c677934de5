/* job/breaker.c: the share of failures that pauses any job. */
#include "job/breaker.h"

#include <inttypes.h>

enum {
    /* Fewer letters than this count as this many, so that one death is not a verdict. A rise is
     * weaker evidence, and counts only from this size. */
    SAMPLE_LEAST = 10,
};

SafeguardDecision pause_for_deaths(Arena *arena, const Job *job, const char *letters, uint64_t died,
                                   uint64_t rise)
{
    const char *detail = arena_printf(arena, "%" PRIu64 " of %s died again, more than %g%%", died,
                                      letters, job->pace->max_deaths);
    if (rise > 0)
        detail = arena_printf(
            arena,
            "its targets have had %" PRIu64 " more failures than usual, which "
            "may be %s without their replay header%s",
            rise, letters,
            died ? arena_printf(arena, "; %" PRIu64 " are known to have died again", died) : "");
    return (SafeguardDecision){.pause = PAUSE_REASON__PAUSE_REASON_DEATHS, .detail = detail};
}

static SafeguardDecision too_many(Arena *arena, const Job *job, uint64_t sent, uint64_t died,
                                  uint64_t rise)
{
    const char *letters = arena_printf(arena, "%" PRIu64 " letters that it sent", MAX(sent, died));
    return pause_for_deaths(arena, job, letters, died, rise);
}

SafeguardDecision breaker_judge(Arena *arena, const Job *job, JobMark since, uint64_t rise)
{
    uint64_t sent = job_mark(job).sent - since.sent;
    uint64_t died = job->died_again - since.died;
    /* No more can have failed than were sent. */
    rise = MIN(rise, sent - MIN(sent, died));
    rise = rise < SAMPLE_LEAST ? 0 : rise;
    if (sent == 0 || !job_has_too_many_deaths(job, died + rise, MAX(sent, SAMPLE_LEAST)))
        return (SafeguardDecision){0};
    return too_many(arena, job, sent, died, rise);
}

uint64_t breaker_deaths_in_stretch(const JobRecord *record)
{
    const Job *job = record->job;
    uint64_t deaths = (uint64_t)(job->pace->max_deaths * STRETCH_LETTERS / 100) + 1;
    bool can_be = deaths <= STRETCH_LETTERS && job_mark(job).sent > record->armed.sent &&
                  job->died_again - record->armed.died >= deaths;
    return can_be ? deaths : 0;
}

SafeguardDecision breaker_judge_stretch(Arena *arena, const JobRecord *record, uint64_t spread)
{
    if (spread > STRETCH_LETTERS)
        return (SafeguardDecision){0};
    return too_many(arena, record->job, spread, breaker_deaths_in_stretch(record), 0);
}
