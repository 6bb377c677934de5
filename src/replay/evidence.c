/* replay/evidence.c: second deaths, other failures at the targets, overflows, and drains. */
#include "replay/evidence.h"

#include "broker/driver.h"
#include "job/breaker.h"
#include "store/intake/drains.h"

#define LOOK_INTERVAL_US (100 * MILLISECOND_US)
/* The breaker sets a rise against what was sent in the last one or two of these. */
#define PERIOD_US (30 * SECOND_US)
/* A shorter time cannot tell a rise from a background that comes in batches. */
#define PERIOD_LEAST_US SECOND_US

typedef struct {
    int64_t at_us;
    JobMark mark;
} Moment;

struct Evidence {
    const Config *config;
    Arena *arena;
    int64_t armed_at_us; /* A resume makes it forget all but `sources`. */
    int64_t next_look_us;
    uint64_t deaths_examined;
    uint64_t overflows_before;
    Moment period;
    Moment next_period;
    Failures background;    /* Read once a failure has come. */
    TargetSources *sources; /* For each target; read when a canary first needs them. */
    StepEvidence counted;   /* The confirmations of `counted_step`, as they were last counted. */
    int64_t counted_step;
    int64_t next_count_us;
};

Evidence *evidence_new(const Config *config)
{
    Arena *arena = arena_new();
    Evidence *evidence = ARENA_NEW(arena, Evidence, 1);
    *evidence = (Evidence){.config = config, .arena = arena};
    return evidence;
}

void evidence_follow(Evidence *evidence, const Config *config)
{
    evidence->config = config;
}

void evidence_free(Evidence *evidence)
{
    if (evidence)
        arena_free(evidence->arena);
}

static bool read_rise(Evidence *evidence, Db *db, const JobRecord *record, int64_t since_us,
                      Arena *arena, uint64_t *out, Error *err)
{
    const Job *job = record->job;
    Failures during = {0};
    *out = 0;
    if (job->pace->max_deaths < 100 &&
        !targets_failures(db, job, since_us, record->now_us, true, arena, &during, err))
        return false;
    if (during.count == 0)
        return true;
    int64_t began_us = MIN(record->armed_at_us, record->step_at_us);
    if (evidence->background.to_us == 0 &&
        !targets_failures(db, job, began_us - BACKGROUND_US, began_us, false, evidence->arena,
                          &evidence->background, err))
        return false;
    *out = rise_above_background(&evidence->background, &during);
    return true;
}

static bool check_rise(Evidence *evidence, Db *db, const JobRecord *record, Arena *arena,
                       SafeguardDecision *out, Error *err)
{
    if (record->now_us - evidence->next_period.at_us > PERIOD_US) {
        evidence->period = evidence->next_period;
        evidence->next_period = (Moment){record->now_us, job_mark(record->job)};
    }
    uint64_t rise = 0;
    if (record->now_us - evidence->period.at_us >= PERIOD_LEAST_US &&
        !read_rise(evidence, db, record, evidence->period.at_us, arena, &rise, err))
        return false;
    if (rise > 0)
        *out = breaker_judge(arena, record->job, evidence->period.mark, rise);
    return true;
}

static bool check_deaths(Evidence *evidence, Db *db, const JobRecord *record, Arena *arena,
                         SafeguardDecision *out, Error *err)
{
    const Job *job = record->job;
    *out = breaker_judge(arena, job, record->armed, 0);
    uint64_t deaths = breaker_deaths_in_stretch(record);
    if (out->pause || deaths == 0 || job->died_again == evidence->deaths_examined)
        return true;
    evidence->deaths_examined = job->died_again;
    uint64_t spread = 0;
    if (!job_death_spread(db, record->id, job->died_again - deaths + 1, STRETCH_LETTERS + 1,
                          &spread, err))
        return false;
    *out = breaker_judge_stretch(arena, record, spread);
    return true;
}

/* Counts only those that newly happened: not an old backlog that a drain is reading. Brokers tell
 * the time of a death in whole seconds. */
static bool count_overflows(Db *db, const JobRecord *record, Arena *arena, uint64_t *count,
                            const Target **full, Error *err)
{
    const Job *job = record->job;
    int64_t since_us = record->armed_at_us - record->armed_at_us % SECOND_US;
    Losses *losses = NULL;
    if (!targets_losses(db, job->targets, job->n_targets, REASON__REASON_OVERFLOW, since_us, arena,
                        &losses, err))
        return false;
    for (size_t i = 0; i < job->n_targets; i++) {
        if (losses[i].last_us >= since_us) {
            *count += losses[i].count;
            *full = job->targets[i];
        }
    }
    return true;
}

static void arm(Evidence *evidence, const JobRecord *record, uint64_t overflows)
{
    /* A worker that takes over late does not know what was sent in the last period. */
    Moment start = record->now_us - record->armed_at_us < PERIOD_US
                       ? (Moment){record->armed_at_us, record->armed}
                       : (Moment){record->now_us, job_mark(record->job)};
    *evidence = (Evidence){.config = evidence->config,
                           .arena = evidence->arena,
                           .armed_at_us = record->armed_at_us,
                           .overflows_before = overflows,
                           .period = start,
                           .next_period = start,
                           .sources = evidence->sources};
}

static bool check_targets(Evidence *evidence, Db *db, const JobRecord *record, Arena *arena,
                          SafeguardDecision *out, Error *err)
{
    int64_t began_us = clock_steady_us();
    uint64_t overflows = 0;
    const Target *full = NULL;
    if (!count_overflows(db, record, arena, &overflows, &full, err))
        return false;
    if (evidence->armed_at_us != record->armed_at_us)
        arm(evidence, record, overflows);
    if (full && overflows > evidence->overflows_before)
        *out = (SafeguardDecision){
            .pause = PAUSE_REASON__PAUSE_REASON_OVERFLOW,
            .detail = arena_printf(arena, "%s on %s is overflowing, and dropping messages",
                                   full->queue, full->broker)};
    else if (!check_rise(evidence, db, record, arena, out, err))
        return false;
    /* In a flood these questions are slow, and must not take over the job. */
    int64_t now_us = clock_steady_us();
    evidence->next_look_us = now_us + CLAMP(10 * (now_us - began_us), LOOK_INTERVAL_US, SECOND_US);
    return true;
}

bool evidence_check_breaker(Evidence *evidence, Db *db, const JobRecord *record, Arena *arena,
                            SafeguardDecision *out, Error *err)
{
    return (clock_steady_us() < evidence->next_look_us ||
            check_targets(evidence, db, record, arena, out, err)) &&
           (out->pause || check_deaths(evidence, db, record, arena, out, err));
}

static DrainFacts facts_of_drain(const Config *config, const Drain *status,
                                 const TargetSources *target, Arena *arena)
{
    const BrokerConfig *broker = config_broker(config, status->broker);
    const DrainConfig *drain = config_drain(arena, broker, status->queue);
    DrainFacts facts = {.status = status, .origin = drain->origin};
    const BrokerDriver *driver = NULL;
    Error ignored;
    if (broker_driver(broker, &driver, &ignored))
        for (size_t i = 0; i < target->source_count; i++)
            facts.reads_a_source |= driver->drain_reads(drain, target->sources[i]);
    return facts;
}

const Drain *worst_drain_of(const Config *config, Drain *const *drains, size_t count,
                            const TargetSources *target)
{
    g_autoptr(Arena) arena = arena_new();
    const Drain *worst = NULL;
    for (size_t i = 0; i < count; i++) {
        DrainFacts facts = facts_of_drain(config, drains[i], target, arena);
        if (drain_may_serve(&facts, target))
            worst = drain_worse(worst, drains[i]);
    }
    return worst;
}

static bool read_sources(Evidence *evidence, Db *db, const Job *job, Error *err)
{
    TargetSources *sources = ARENA_NEW(evidence->arena, TargetSources, job->n_targets);
    for (size_t i = 0; i < job->n_targets; i++)
        if (!target_sources(db, proto_copy(evidence->arena, job->targets[i]), evidence->arena,
                            &sources[i], err))
            return false;
    evidence->sources = sources;
    return true;
}

/* In a large step this question is slow, and must not keep the store from taking confirmations. */
static bool read_confirmations(Evidence *evidence, Db *db, const JobRecord *record,
                               StepEvidence *step, Error *err)
{
    int64_t began_us = clock_steady_us();
    if (evidence->counted_step != record->step || began_us >= evidence->next_count_us) {
        if (!job_step_confirmations(db, record, &evidence->counted, err))
            return false;
        int64_t now_us = clock_steady_us();
        evidence->counted_step = record->step;
        evidence->next_count_us = now_us + MIN(4 * (now_us - began_us), SECOND_US);
    }
    step->confirmed = evidence->counted.confirmed;
    step->unconfirmed = evidence->counted.unconfirmed;
    return true;
}

bool evidence_read_step(Evidence *evidence, Db *db, const JobRecord *record, Arena *arena,
                        StepEvidence *step, Error *err)
{
    const Job *job = record->job;
    Drain **drains = NULL;
    size_t count = 0;
    if ((!evidence->sources && !read_sources(evidence, db, job, err)) ||
        !drains_list(db, evidence->config, arena, &drains, &count, err))
        return false;
    for (size_t i = 0; i < job->n_targets; i++)
        step->drain = drain_worse(
            step->drain, worst_drain_of(evidence->config, drains, count, &evidence->sources[i]));
    return read_confirmations(evidence, db, record, step, err) &&
           read_rise(evidence, db, record, record->step_at_us, arena, &step->rise, err);
}
