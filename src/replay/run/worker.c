/* replay/run/worker.c: each turn reads the job, asks its safeguards, and sends or waits. */
#include "replay/run/worker.h"

#include "base/log.h"
#include "job/canary.h"
#include "job/pace.h"
#include "replay/evidence.h"
#include "replay/run/pipeline.h"
#include "replay/run/room.h"
#include "store/jobs/eviction.h"

#include <inttypes.h>

#define POLL_US (100 * MILLISECOND_US)
#define RETRY_US (2 * SECOND_US)
#define SHARE_US (2 * SECOND_US)
/* Windows start at one letter, so that few become doubtful if the broker does not answer. */
#define WINDOW_GROWTH 8

typedef struct {
    LiveConfig *live;
    HeldConfig *held;
    Arena *arena;        /* For what lasts as long as the worker. */
    Arena *config_arena; /* For what is made from the config. */
    Repair *repair;
    WindowSource source;
    Pipeline pipeline;
    Pacer pacer;
    Evidence *evidence;
    StepWatch watch;
    int64_t *limits; /* For each target: the depth at which it is known to evict, or 0. */
    bool minds_depth;
    Rooms *rooms;
    uint64_t window_limit;
    Signal *crowded;
    int64_t began_us;
    bool is_finished;
    int64_t rest_us; /* How long the job's next worker must wait, to keep to the rate. */
} Worker;

/* One look at the job, and what came of it. */
typedef struct {
    Arena *arena;
    JobRecord record;
    SafeguardDecision decision;
} JobCheck;

static bool read_job(Worker *worker, JobCheck *check, Error *err)
{
    g_autoptr(Db) db = NULL;
    if (!store_acquire(worker->source.store, &db, err) ||
        !job_get_leased(db, worker->pipeline.lease, check->arena, &check->record, err))
        return false;
    worker->is_finished =
        check->record.job->state != JOB_STATE__JOB_STATE_RUNNING || worker->pipeline.has_evicted;
    if (*worker->pipeline.full)
        check->decision = (SafeguardDecision){.pause = PAUSE_REASON__PAUSE_REASON_OVERFLOW,
                                              .detail = worker->pipeline.full};
    return worker->is_finished || check->decision.pause ||
           evidence_check_breaker(worker->evidence, db, &check->record, check->arena,
                                  &check->decision, err);
}

/* Brokers are asked only while nothing is in flight: the publishers are the sender's otherwise. */
static bool measure_depth(Worker *worker, const JobCheck *check, StepEvidence *evidence, Error *err)
{
    const Job *job = check->record.job;
    for (size_t i = 0; i < job->n_targets; i++) {
        Origin target = target_address(job->targets[i]);
        QueueFacts facts;
        Fact is_empty = FACT_UNKNOWN;
        if (!publishers_inspect(worker->pipeline.publishers, &target, check->arena, &facts, err) ||
            (facts.depth < 0 && facts.exists != FACT_NO &&
             !publishers_is_empty(worker->pipeline.publishers, &target, &is_empty, err)))
            return false;
        if (facts.depth >= evidence->depth) {
            evidence->depth = facts.depth;
            evidence->deepest = job->targets[i];
        }
        if (facts.depth < 0 && is_empty != FACT_YES) {
            evidence->unread = job->targets[i];
            evidence->has_seen_unread = is_empty == FACT_NO;
        }
    }
    return true;
}

static bool watch_step(Worker *worker, JobCheck *check, Error *err)
{
    StepEvidence evidence = {.now_us = check->record.now_us};
    g_autoptr(Db) db = NULL;
    if ((!worker->watch.was_consumed && !measure_depth(worker, check, &evidence, err)) ||
        !store_acquire(worker->source.store, &db, err) ||
        !evidence_read_step(worker->evidence, db, &check->record, check->arena, &evidence, err))
        return false;
    check->decision = canary_judge(&worker->watch, &check->record, &evidence, check->arena);
    return check->decision.detail || job_begin_next_step(db, worker->pipeline.lease, err);
}

static bool fit_to_depth(Worker *worker, JobCheck *check, uint64_t *room, Error *err)
{
    const Job *job = check->record.job;
    for (size_t i = 0; i<job->n_targets && * room> 0; i++) {
        Origin target = target_address(job->targets[i]);
        QueueFacts facts = {.depth = -1};
        int64_t limit = rooms_know_length(worker->rooms, i) ? 0 : worker->limits[i];
        if ((job->pace->max_depth > 0 || limit > 0) &&
            !publishers_inspect(worker->pipeline.publishers, &target, check->arena, &facts, err))
            return false;
        if (facts.depth < 0)
            continue;
        uint64_t most = eviction_safe_depth(job->pace->max_depth, limit, facts.depth);
        *room = MIN(*room, most - MIN(most, (uint64_t)facts.depth));
        if (*room == 0)
            check->decision.detail = arena_printf(
                check->arena, "waiting for %s on %s to hold fewer than %" PRIu64 " messages",
                target.queue, target.broker, most);
    }
    return true;
}

/* A slow management API must not use up the job's turn, or it would send one letter in each. */
static bool fit_to_limits(Worker *worker, JobCheck *check, uint64_t *room, Error *err)
{
    bool fits = rooms_limit(worker->rooms, check->arena, room, &check->decision.detail, err);
    if (worker->window_limit == 1 && *room > 0)
        worker->began_us = clock_steady_us();
    return fits;
}

static bool send_window(Worker *worker, uint64_t room, Error *err)
{
    g_autoptr(Window) window = NULL;
    if (!window_load(&worker->source, MIN(room, worker->window_limit), &window, err) ||
        !rooms_fit(worker->rooms, worker->pipeline.store, window, err))
        return false;
    /* It was cancelled a moment ago, or the next letter's target is full. */
    if (window->chunk.count == 0) {
        g_clear_pointer(&window, window_free);
        if (!worker->pipeline.window)
            signal_wait(worker->pipeline.stop, POLL_US);
        return pipeline_wait(&worker->pipeline, err);
    }
    size_t held = 0;
    worker->window_limit = MIN(worker->window_limit * WINDOW_GROWTH, JOB_CHUNK_LETTERS);
    if (!pipeline_send(&worker->pipeline, g_steal_pointer(&window), &held, err))
        return false;
    pacer_spend(&worker->pacer, held);
    return true;
}

/* Before it waits or asks a broker, it finishes the window in flight and rereads the job. */
static bool advance(Worker *worker, JobCheck *check, Error *err)
{
    Pipeline *pipeline = &worker->pipeline;
    const Pace *pace = check->record.job->pace;
    uint64_t step_room = canary_room(&check->record);
    step_room -= MIN(step_room, pipeline->window ? window_held(pipeline->window) : 0);
    int64_t wait_us = 0;
    uint64_t allowance = pacer_allowance(&worker->pacer, pace->rate, clock_steady_us(), &wait_us);
    uint64_t room = MIN(step_room, allowance);
    bool asks_room = rooms_must_ask(worker->rooms);
    /* What became of the window in flight decides which accounts go on. */
    bool is_ordered = *check->record.job->order_by;
    if (pipeline->window && (room == 0 || is_ordered || worker->minds_depth || asks_room))
        return pipeline_wait(pipeline, err);
    if (step_room == 0)
        return watch_step(worker, check, err);
    worker->watch = (StepWatch){0};
    if (room == 0) {
        signal_wait(pipeline->stop, MIN(wait_us, POLL_US));
        return true;
    }
    if ((asks_room && !fit_to_limits(worker, check, &room, err)) ||
        (worker->minds_depth && !fit_to_depth(worker, check, &room, err)))
        return false;
    return room == 0 || send_window(worker, room, err);
}

static bool apply_decision(Worker *worker, const JobCheck *check, Error *err)
{
    const Job *job = check->record.job;
    SafeguardDecision decision = check->decision;
    Pipeline *pipeline = &worker->pipeline;
    g_autoptr(Db) db = NULL;
    if (decision.pause) {
        worker->is_finished = true;
        log_warn("job pauses itself", LOG_TEXT("job", job->id),
                 LOG_TEXT("reason", decision.detail));
        return store_acquire(pipeline->store, &db, err) &&
               job_pause_itself(db, pipeline->lease, decision, err);
    }
    if (!g_str_equal(job->detail, decision.detail) &&
        (!store_acquire(pipeline->store, &db, err) ||
         !job_set_detail(db, pipeline->lease, decision.detail, err)))
        return false;
    db_release(g_steal_pointer(&db));
    signal_wait(pipeline->stop, POLL_US);
    return true;
}

/* Not during a canary's watch, which would start over. */
static bool yields_to_other_jobs(Worker *worker, const JobCheck *check)
{
    int64_t now_us = clock_steady_us();
    if (now_us - worker->began_us < SHARE_US || canary_room(&check->record) == 0 ||
        !signal_is_raised(worker->crowded))
        return false;
    pacer_allowance(&worker->pacer, check->record.job->pace->rate, now_us, &worker->rest_us);
    return true;
}

static bool run_once(Worker *worker, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobCheck check = {.arena = arena};
    if (!read_job(worker, &check, err))
        return false;
    worker->is_finished |= !check.decision.pause && yields_to_other_jobs(worker, &check);
    if (worker->is_finished)
        return true;
    return (check.decision.pause || advance(worker, &check, err)) &&
           (!check.decision.detail || apply_decision(worker, &check, err));
}

/* Without a broker the job waits rather than fail its letters: the config may be mended, or this
 * replica may be the last to reload it. */
static bool learn_targets(Worker *worker, Db *db, Error *err)
{
    const Job *job = worker->source.planned;
    for (size_t i = 0; i < job->n_targets; i++) {
        const Target *target = job->targets[i];
        if (!config_broker(worker->source.config, target->broker))
            return error_set(err, ERROR_NOT_FOUND, "the config has no broker named %s",
                             target->broker);
        if (!publishers_learn_reports(worker->pipeline.publishers, db, target->broker,
                                      target->queue, err))
            return false;
    }
    return true;
}

/* Makes all that depends on the config, at the start and after each reload. */
static bool bind_config(Worker *worker, Db *db, Error *err)
{
    WindowSource *source = &worker->source;
    g_clear_pointer(&source->repairer, repairer_free);
    arena_free(worker->config_arena);
    Arena *arena = worker->config_arena = arena_new();
    rooms_follow(worker->rooms, source->config);
    /* Whoever sends letters again has said that their values may be sent again. */
    bool repeats =
        source->accepted & hazards_accepted(&(Inclusion){INCLUSION__INCLUSION_REPLAYED}, 1);
    return learn_targets(worker, db, err) &&
           once_per_parse(arena, repeats ? "" : source->planned->once_per, &source->config->keys,
                          &source->once_per, err) &&
           repairer_new(source->config, worker->repair, &source->repairer, err);
}

/* The window in flight is recorded first, so that no letter becomes doubtful. The pace and what the
 * safeguards have seen carry over. */
static bool follow_reload(Worker *worker, Error *err)
{
    if (live_config_is(worker->live, worker->held))
        return true;
    if (!pipeline_wait(&worker->pipeline, err))
        return false;
    g_autoptr(HeldConfig) before = worker->held;
    worker->held = live_config_hold(worker->live);
    const Config *config = worker->source.config = worker->held->config;
    publishers_follow(worker->pipeline.publishers, before, config);
    publishers_follow(worker->source.fetchers, before, config);
    evidence_follow(worker->evidence, config);
    worker->window_limit = 1;
    g_autoptr(Db) db = NULL;
    return store_acquire(worker->source.store, &db, err) && bind_config(worker, db, err);
}

static bool start_on_job(Worker *worker, Error *err)
{
    Arena *arena = worker->arena;
    Pipeline *pipeline = &worker->pipeline;
    g_autoptr(Db) db = NULL;
    JobRecord record;
    pipeline->has_unrecorded_letters = true;
    if (!store_acquire(pipeline->store, &db, err) || !job_chunks_recover(db, pipeline->lease, err))
        return false;
    pipeline->has_unrecorded_letters = false;
    if (!job_get_leased(db, pipeline->lease, arena, &record, err) ||
        !job_get_repair(db, record.id, arena, &worker->repair, err) ||
        !targets_limits(db, record.job->targets, record.job->n_targets, record.job->pace,
                        id_time_us(record.id), arena, &worker->limits, err))
        return false;
    worker->minds_depth = record.job->pace->max_depth > 0;
    for (size_t i = 0; i < record.job->n_targets; i++)
        worker->minds_depth |= worker->limits[i] > 0;
    worker->rooms = rooms_new(arena, pipeline->publishers, record.job);
    worker->source.planned = pipeline->job = record.job;
    worker->source.override = (TargetOverride){.broker = record.to_broker,
                                               .queue = record.to_queue,
                                               .is_return = record.job->return_to_source};
    worker->source.accepted = hazards_accepted(record.job->include, record.job->n_include);
    if (record.job->return_to_source)
        worker->source.accepted |= hazards_waived_by_return();
    return bind_config(worker, db, err);
}

/* `trouble` is NULL when there was none. A lease that cannot be given up runs out by itself. */
static void release_job(const Worker *worker, const Error *trouble, Arena *arena)
{
    const Pipeline *pipeline = &worker->pipeline;
    const char *id = id_format(arena, pipeline->lease.job);
    const char *detail = trouble ? arena_printf(arena, "waiting: %s", trouble->message) : "";
    if (trouble && (!pipeline->job || !g_str_equal(pipeline->job->detail, detail)))
        log_warn("job is held up", LOG_TEXT("job", id), LOG_TEXT("error", trouble->message));
    g_autoptr(Db) db = NULL;
    Error err;
    if (!pipeline->has_unrecorded_letters &&
        (!store_acquire(pipeline->store, &db, &err) ||
         !job_lease_release(db, pipeline->lease, trouble ? RETRY_US : worker->rest_us, detail,
                            &err)))
        log_warn("job's lease is left to run out", LOG_TEXT("job", id),
                 LOG_TEXT("error", err.message));
}

void worker_run(LiveConfig *live, Store *store, Telemetry telemetry, Lease lease, Signal *stop,
                Signal *crowded)
{
    g_autoptr(Arena) arena = arena_new();
    HeldConfig *held = live_config_hold(live);
    const Config *config = held->config;
    g_autoptr(TargetDepths) depths = target_depths_new();
    g_autoptr(Evidence) evidence = evidence_new(config);
    Worker worker = {
        .live = live,
        .held = held,
        .arena = arena,
        .source = {.config = config,
                   .store = store,
                   .fetchers = publishers_new(config),
                   .job = lease.job},
        .pipeline = {.store = store,
                     .telemetry = telemetry,
                     .lease = lease,
                     .publishers = publishers_new(config),
                     .depths = depths,
                     .stop = stop},
        .evidence = evidence,
        .window_limit = 1,
        .crowded = crowded,
        .began_us = clock_steady_us(),
    };
    Error err;
    bool is_well = start_on_job(&worker, &err);
    while (is_well && !worker.is_finished && !signal_is_raised(stop))
        is_well = follow_reload(&worker, &err) && run_once(&worker, &err);
    is_well &= pipeline_wait(&worker.pipeline, &err);
    release_job(&worker, is_well ? NULL : &err, arena);
    repairer_free(worker.source.repairer);
    publishers_free(worker.source.fetchers);
    publishers_free(worker.pipeline.publishers);
    arena_free(worker.config_arena);
    held_config_release(worker.held);
}
