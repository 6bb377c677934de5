/* replay/run/worker.c: each turn reads the job, asks its safeguards, and sends a window or waits.
 */
#include "replay/run/worker.h"

#include "base/log.h"
#include "job/canary.h"
#include "job/pace.h"
#include "replay/evidence.h"
#include "replay/run/pipeline.h"
#include "store/jobs/eviction.h"

#include <inttypes.h>

#define POLL_US (100 * MILLISECOND_US)
#define RETRY_US (2 * SECOND_US)
#define SHARE_US (2 * SECOND_US)
/* Windows start at one letter, so that a broker that does not answer puts few in doubt. */
#define WINDOW_GROWTH 8

typedef struct {
    WindowSource source;
    Flight flight;
    Pacer pacer;
    Evidence *evidence;
    Watch watch;
    int64_t *limits; /* For each target: the depth at which it is known to evict, or 0. */
    bool minds_depth;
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
    Ruling ruling;
} Turn;

static bool look(Worker *worker, Turn *turn, Error *err)
{
    g_autoptr(Db) db = NULL;
    if (!store_acquire(worker->source.store, &db, err) ||
        !job_get_leased(db, worker->flight.lease, turn->arena, &turn->record, err))
        return false;
    worker->is_finished =
        turn->record.job->state != JOB_STATE__JOB_STATE_RUNNING || worker->flight.has_evicted;
    if (*worker->flight.full)
        turn->ruling =
            (Ruling){.pause = PAUSE_REASON__PAUSE_REASON_OVERFLOW, .detail = worker->flight.full};
    return worker->is_finished || turn->ruling.pause ||
           evidence_check_breaker(worker->evidence, db, &turn->record, turn->arena, &turn->ruling,
                                  err);
}

static Origin address_of(const Target *target)
{
    Origin address = ORIGIN__INIT;
    address.broker = target->broker;
    address.queue = target->queue;
    address.topic = target->topic;
    return address;
}

/* Brokers are asked only while nothing is in flight: the publishers are the sender's otherwise. */
static bool measure_depth(Worker *worker, const Turn *turn, Signs *signs, Error *err)
{
    const Job *job = turn->record.job;
    for (size_t i = 0; i < job->n_targets; i++) {
        Origin target = address_of(job->targets[i]);
        QueueFacts facts;
        Fact is_empty = FACT_UNKNOWN;
        if (!publishers_inspect(worker->flight.publishers, &target, turn->arena, &facts, err) ||
            (facts.depth < 0 && facts.exists != FACT_NO &&
             !publishers_is_empty(worker->flight.publishers, &target, &is_empty, err)))
            return false;
        if (facts.depth >= signs->depth) {
            signs->depth = facts.depth;
            signs->deepest = job->targets[i];
        }
        if (facts.depth < 0 && is_empty != FACT_YES) {
            signs->unread = job->targets[i];
            signs->has_seen_unread = is_empty == FACT_NO;
        }
    }
    return true;
}

static bool watch_step(Worker *worker, Turn *turn, Error *err)
{
    Signs signs = {.now_us = turn->record.now_us};
    g_autoptr(Db) db = NULL;
    if ((!worker->watch.was_consumed && !measure_depth(worker, turn, &signs, err)) ||
        !store_acquire(worker->source.store, &db, err) ||
        !evidence_read_step(worker->evidence, db, &turn->record, turn->arena, &signs, err))
        return false;
    turn->ruling = canary_judge(&worker->watch, &turn->record, &signs, turn->arena);
    return turn->ruling.detail || job_begin_next_step(db, worker->flight.lease, err);
}

static bool fit_to_depth(Worker *worker, Turn *turn, uint64_t *room, Error *err)
{
    const Job *job = turn->record.job;
    for (size_t i = 0; i<job->n_targets && * room> 0; i++) {
        Origin target = address_of(job->targets[i]);
        QueueFacts facts = {.depth = -1};
        if ((job->pace->max_depth > 0 || worker->limits[i] > 0) &&
            !publishers_inspect(worker->flight.publishers, &target, turn->arena, &facts, err))
            return false;
        if (facts.depth < 0)
            continue;
        uint64_t most = eviction_safe_depth(job->pace->max_depth, worker->limits[i], facts.depth);
        *room = MIN(*room, most - MIN(most, (uint64_t)facts.depth));
        if (*room == 0)
            turn->ruling.detail = arena_printf(
                turn->arena, "waiting for %s on %s to hold fewer than %" PRIu64 " messages",
                target.queue, target.broker, most);
    }
    return true;
}

static bool send_window(Worker *worker, uint64_t room, Error *err)
{
    g_autoptr(Window) window = NULL;
    if (!window_load(&worker->source, MIN(room, worker->window_limit), &window, err))
        return false;
    if (window->chunk.count == 0 && !worker->flight.window)
        signal_wait(worker->flight.stop, POLL_US); /* It was cancelled a moment ago. */
    if (window->chunk.count == 0)
        return flight_land(&worker->flight, err);
    size_t held = 0;
    worker->window_limit = MIN(worker->window_limit * WINDOW_GROWTH, JOB_CHUNK_LETTERS);
    if (!flight_launch(&worker->flight, g_steal_pointer(&window), &held, err))
        return false;
    pacer_spend(&worker->pacer, held);
    return true;
}

/* Whatever must wait, or ask a broker, first lands the window in flight and looks again. */
static bool advance(Worker *worker, Turn *turn, Error *err)
{
    Flight *flight = &worker->flight;
    const Pace *pace = turn->record.job->pace;
    uint64_t step_room = canary_room(&turn->record);
    step_room -= MIN(step_room, flight->window ? window_held(flight->window) : 0);
    int64_t wait_us = 0;
    uint64_t allowance = pacer_allowance(&worker->pacer, pace->rate, clock_steady_us(), &wait_us);
    uint64_t room = MIN(step_room, allowance);
    if (flight->window && (room == 0 || worker->minds_depth))
        return flight_land(flight, err);
    if (step_room == 0)
        return watch_step(worker, turn, err);
    worker->watch = (Watch){0};
    if (room == 0) {
        signal_wait(flight->stop, MIN(wait_us, POLL_US));
        return true;
    }
    if (worker->minds_depth && !fit_to_depth(worker, turn, &room, err))
        return false;
    return room == 0 || send_window(worker, room, err);
}

static bool obey(Worker *worker, const Turn *turn, Error *err)
{
    const Job *job = turn->record.job;
    Ruling ruling = turn->ruling;
    Flight *flight = &worker->flight;
    g_autoptr(Db) db = NULL;
    if (ruling.pause) {
        worker->is_finished = true;
        log_warn("job pauses itself", LOG_TEXT("job", job->id), LOG_TEXT("reason", ruling.detail));
        return store_acquire(flight->store, &db, err) &&
               job_pause_itself(db, flight->lease, ruling, err);
    }
    if (!g_str_equal(job->detail, ruling.detail) &&
        (!store_acquire(flight->store, &db, err) ||
         !job_set_detail(db, flight->lease, ruling.detail, err)))
        return false;
    db_release(g_steal_pointer(&db));
    signal_wait(flight->stop, POLL_US);
    return true;
}

/* Not during a canary's watch, which would start over. */
static bool gives_way(Worker *worker, const Turn *turn)
{
    int64_t now_us = clock_steady_us();
    if (now_us - worker->began_us < SHARE_US || canary_room(&turn->record) == 0 ||
        !signal_is_raised(worker->crowded))
        return false;
    pacer_allowance(&worker->pacer, turn->record.job->pace->rate, now_us, &worker->rest_us);
    return true;
}

static bool take_turn(Worker *worker, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Turn turn = {.arena = arena};
    if (!look(worker, &turn, err))
        return false;
    worker->is_finished |= !turn.ruling.pause && gives_way(worker, &turn);
    if (worker->is_finished)
        return true;
    return (turn.ruling.pause || advance(worker, &turn, err)) &&
           (!turn.ruling.detail || obey(worker, &turn, err));
}

static bool take_up(Worker *worker, Arena *arena, Error *err)
{
    Flight *flight = &worker->flight;
    g_autoptr(Db) db = NULL;
    JobRecord record;
    Repair *repair = NULL;
    flight->is_stranded = true;
    if (!store_acquire(flight->store, &db, err) || !job_chunks_recover(db, flight->lease, err))
        return false;
    flight->is_stranded = false;
    if (!job_get_leased(db, flight->lease, arena, &record, err) ||
        !job_get_repair(db, record.id, arena, &repair, err) ||
        !targets_limits(db, record.job->targets, record.job->n_targets, record.job->pace,
                        id_time_us(record.id), arena, &worker->limits, err))
        return false;
    worker->minds_depth = record.job->pace->max_depth > 0;
    for (size_t i = 0; i < record.job->n_targets; i++)
        worker->minds_depth |= worker->limits[i] > 0;
    flight->job = record.job;
    worker->source.detour = (Detour){record.to_broker, record.to_queue};
    worker->source.accepted = hazards_accepted(record.job->include, record.job->n_include);
    /* Whoever sends letters again has said that their values may be sent again. */
    bool repeats =
        worker->source.accepted & hazards_accepted(&(Inclusion){INCLUSION__INCLUSION_REPLAYED}, 1);
    return once_per_parse(arena, repeats ? "" : record.job->once_per, &worker->source.config->keys,
                          &worker->source.once_per, err) &&
           repairer_new(worker->source.config, repair, &worker->source.repairer, err);
}

/* `trouble` is NULL when there was none. A lease that cannot be given up runs out by itself. */
static void hand_back(const Worker *worker, const Error *trouble, Arena *arena)
{
    const Flight *flight = &worker->flight;
    const char *id = id_format(arena, flight->lease.job);
    const char *detail = trouble ? arena_printf(arena, "waiting: %s", trouble->message) : "";
    if (trouble && (!flight->job || !g_str_equal(flight->job->detail, detail)))
        log_warn("job is held up", LOG_TEXT("job", id), LOG_TEXT("error", trouble->message));
    g_autoptr(Db) db = NULL;
    Error err;
    if (!flight->is_stranded &&
        (!store_acquire(flight->store, &db, &err) ||
         !job_lease_release(db, flight->lease, trouble ? RETRY_US : worker->rest_us, detail, &err)))
        log_warn("job's lease is left to run out", LOG_TEXT("job", id),
                 LOG_TEXT("error", err.message));
}

void worker_run(const Config *config, Store *store, Telemetry telemetry, Lease lease, Signal *stop,
                Signal *crowded)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Publishers) publishers = publishers_new(config);
    g_autoptr(TargetDepths) depths = target_depths_new();
    g_autoptr(Evidence) evidence = evidence_new(config);
    Worker worker = {
        .source = {.config = config, .store = store, .job = lease.job},
        .flight = {.store = store,
                   .telemetry = telemetry,
                   .lease = lease,
                   .publishers = publishers,
                   .depths = depths,
                   .stop = stop},
        .evidence = evidence,
        .window_limit = 1,
        .crowded = crowded,
        .began_us = clock_steady_us(),
    };
    Error err;
    bool is_well = take_up(&worker, arena, &err);
    while (is_well && !worker.is_finished && !signal_is_raised(stop))
        is_well = take_turn(&worker, &err);
    is_well &= flight_land(&worker.flight, &err);
    hand_back(&worker, is_well ? NULL : &err, arena);
    repairer_free(worker.source.repairer);
}
