/* replay/breaker.c: reads the signs that a replay is doing harm. */
#include "replay/breaker.h"

#include "base/clock.h"
#include "store/job_signs.h"

#include <inttypes.h>

enum {
    /* Fewer letters than this count as this many, so that one death is not a verdict. */
    SAMPLE_LEAST = 10,
    RECENT_LETTERS = 1000,
};
#define OVERFLOW_CHECK_US (100 * MILLISECOND_US)

static Ruling too_many_deaths(Arena *arena, const Job *job, uint64_t died, uint64_t sent)
{
    return (Ruling){PAUSE_REASON__PAUSE_REASON_DEATHS,
                    arena_printf(arena,
                                 "%" PRIu64 " of %" PRIu64
                                 " letters that it sent died again, more than %g%%",
                                 died, MAX(sent, died), job->pace->max_deaths)};
}

/* A consumer may lag far behind the job, so the latest deaths are set against the letters that
 * were sent along with them, and not against those sent meanwhile. */
static bool check_deaths(Breaker *breaker, Db *db, const JobRecord *record, Arena *arena,
                         Ruling *out, Error *err)
{
    const Job *job = record->job;
    uint64_t sent = job_mark(job).sent - record->armed.sent;
    uint64_t died = job->died_again - record->armed.died;
    if (sent > 0 && job_has_too_many_deaths(job, record->armed, MAX(sent, SAMPLE_LEAST))) {
        *out = too_many_deaths(arena, job, died, sent);
        return true;
    }
    uint64_t too_many = (uint64_t)(job->pace->max_deaths * RECENT_LETTERS / 100) + 1;
    if (too_many > RECENT_LETTERS || sent == 0 || died < too_many ||
        job->died_again == breaker->deaths_examined)
        return true;
    breaker->deaths_examined = job->died_again;
    uint64_t spread = 0;
    if (!job_death_spread(db, record->id, job->died_again - too_many + 1, RECENT_LETTERS + 1,
                          &spread, err))
        return false;
    if (spread <= RECENT_LETTERS)
        *out = too_many_deaths(arena, job, too_many, spread);
    return true;
}

/* Only an overflow that is both newly stored and newly happened counts: not an old backlog that a
 * drain is reading. Brokers tell the time of a death in whole seconds. */
static bool check_overflow(Breaker *breaker, Db *db, const JobRecord *record, Arena *arena,
                           Ruling *out, Error *err)
{
    if (record->now_us - breaker->overflows_checked_us < OVERFLOW_CHECK_US)
        return true;
    breaker->overflows_checked_us = record->now_us;
    const Job *job = record->job;
    int64_t since_us = record->armed_at_us - record->armed_at_us % SECOND_US;
    Losses *losses = NULL;
    if (!targets_losses(db, job->targets, job->n_targets, REASON__REASON_OVERFLOW, since_us, arena,
                        &losses, err))
        return false;
    uint64_t count = 0;
    const Target *full = NULL;
    for (size_t i = 0; i < job->n_targets; i++) {
        count += losses[i].last_us >= since_us ? losses[i].count : 0;
        full = losses[i].last_us >= since_us ? job->targets[i] : full;
    }
    if (breaker->overflows_armed_us != record->armed_at_us) {
        breaker->overflows_armed_us = record->armed_at_us;
        breaker->overflows_before = count;
    }
    if (full && count > breaker->overflows_before)
        *out = (Ruling){PAUSE_REASON__PAUSE_REASON_OVERFLOW,
                        arena_printf(arena, "%s on %s is overflowing, and dropping messages",
                                     full->queue, full->broker)};
    return true;
}

bool breaker_check(Breaker *breaker, Db *db, const JobRecord *record, Arena *arena, Ruling *out,
                   Error *err)
{
    return check_overflow(breaker, db, record, arena, out, err) &&
           (out->pause || check_deaths(breaker, db, record, arena, out, err));
}
