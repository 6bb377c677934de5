/* ingest/drains/loop.c: one load fills from the broker while the one before it is being stored.
 * With one load at the store at a time, letters get their ids in the order of the queue. */
#include "ingest/drains/loop.h"

#include "base/failpoint.h"
#include "store/letters/preparer.h"

#include <string.h>

enum {
    LOAD_LETTERS = 500,
    LOAD_BYTES = 6 << 20,
};

#define IDLE_WAIT_US (200 * MILLISECOND_US)
#define BUSY_WAIT_US (5 * MILLISECOND_US)
#define RETRY_FIRST_US (200 * MILLISECOND_US)
#define RETRY_LONGEST_US (5 * SECOND_US)
#define STORE_TIMEOUT_US (5 * SECOND_US)
#define INSPECT_INTERVAL_US SECOND_US
/* A subscription that lasted this long was sound, so the next one comes without a long wait. */
#define STEADY_US (30 * SECOND_US)

/* The batches that are stored in one submission. */
typedef struct {
    Arena *arena;
    Batch *batches;
    size_t batch_count;
    Submission submission;
    bool is_submitted;
    int64_t submit_us; /* When it was submitted, or else when it may be again. */
    unsigned failures;
    Signal done;
    bool failed;
    Error error;
} Load;

/* One subscription. */
typedef struct {
    const DrainLoop *loop;
    Receiver *receiver;
    Preparer *preparer;
    Load *filling;
    Load *storing; /* Or NULL. */
    int64_t inspect_us;
    Arena *memory_arena;
    DrainMemory memory;
    Error problem; /* Why the receiver leaves messages unread. Its code is 0 when it leaves none. */
} Session;

static bool acquire_db(const DrainLoop *loop, Db **out, Error *err)
{
    if (!store_acquire_reserved(loop->store, out, err))
        return false;
    db_set_timeout(*out, STORE_TIMEOUT_US);
    return true;
}

static bool load_memory(Session *session, Error *err)
{
    const DrainLoop *loop = session->loop;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    if (!acquire_db(loop, &db, err) ||
        !drain_memory_load(db, loop->broker->name, loop->drain->from, arena, &session->memory, err))
        return false;
    arena_free(session->memory_arena);
    session->memory_arena = g_steal_pointer(&arena);
    return true;
}

/* For a drain whose letters the store takes. */
static void show_state(const Session *session)
{
    if (session->problem.code != 0)
        drain_health_set(session->loop->health, DRAIN_STATE__DRAIN_STATE_DOWN, &session->problem);
    else
        drain_health_set(session->loop->health, DRAIN_STATE__DRAIN_STATE_RUNNING, NULL);
}

static void load_done(void *context, const Error *err)
{
    Load *load = context;
    load->failed = err != NULL;
    if (err)
        load->error = *err;
    signal_raise(&load->done);
}

static Load *load_new(void)
{
    Load *load = g_new0(Load, 1);
    load->arena = arena_new();
    load->submission = (Submission){.arena = load->arena, .done = load_done, .context = load};
    load->done = SIGNAL_INIT;
    return load;
}

static void load_free(Load *load)
{
    if (!load)
        return;
    arena_free(load->arena);
    g_free(load);
}

static size_t load_count(const Load *load)
{
    return load ? load->submission.count : 0;
}

static bool load_is_full(const Load *load)
{
    return load_count(load) >= LOAD_LETTERS || arena_size(load->arena) >= LOAD_BYTES;
}

/* What the headers say of the way into another queue does not hold for this one. */
static void override_origin(Arena *arena, Letter *letter, const char *queue)
{
    if (*letter->origin->queue && strcmp(letter->origin->queue, queue) != 0) {
        Origin *origin = PROTO_NEW(arena, origin);
        origin->broker = letter->origin->broker;
        origin->consumer = letter->origin->consumer;
        letter->origin = origin;
    }
    letter->origin->queue = queue;
}

static bool fill(Session *session, int64_t wait_us, Error *err)
{
    const DrainLoop *loop = session->loop;
    Load *load = session->filling;
    BatchLimits limits = {LOAD_LETTERS - load_count(load), LOAD_BYTES - arena_size(load->arena),
                          wait_us};
    g_autoptr(Arena) arena = arena_new();
    Batch batch = {0};
    if (!loop->driver->receive(session->receiver, limits, arena, &batch, err))
        return false;
    if (batch.count == 0)
        return true;
    if (FAILPOINT("drain.receive", ERROR_UNAVAILABLE, err))
        return false;
    for (size_t i = 0; i < batch.count; i++) {
        Arrival *arrival = &batch.arrivals[i];
        if (loop->drain->origin)
            override_origin(arena, arrival->letter, loop->drain->origin);
        /* Here, so that it is done while PostgreSQL works on the load before. */
        arrival->prepared = preparer_run(session->preparer, arena, arrival->letter);
        ARENA_APPEND(load->arena, load->submission.arrivals, load->submission.count, *arrival);
    }
    ARENA_APPEND(load->arena, load->batches, load->batch_count, batch);
    arena_adopt(load->arena, g_steal_pointer(&arena));
    return true;
}

static void submit(Session *session)
{
    Load *load = session->storing;
    signal_clear(&load->done);
    load->is_submitted = true;
    load->submit_us = clock_steady_us();
    ingest_submit(session->loop->ingest, &load->submission);
}

static void start_storing(Session *session)
{
    Load *load = session->storing = session->filling;
    session->filling = load_new();
    load->submission.receipts = ARENA_NEW(load->arena, Receipt, load_count(load));
    load->submission.bytes = arena_size(load->arena);
    submit(session);
}

static bool save_position(const DrainLoop *loop, const Load *load, Error *err)
{
    const StreamPosition *position = load->batches[load->batch_count - 1].position;
    g_autoptr(Db) db = NULL;
    return !position ||
           (acquire_db(loop, &db, err) &&
            drain_position_save(db, loop->broker->name, loop->drain->from, *position, err));
}

/* Counts the committed load and, if the subscription still stands, acknowledges it. */
static bool finish_storing(Session *session, bool may_ack, Error *err)
{
    const DrainLoop *loop = session->loop;
    Load *load = g_steal_pointer(&session->storing);
    bool acked = !may_ack || save_position(loop, load, err);
    for (size_t i = 0; may_ack && acked && i < load->batch_count; i++)
        acked = WITH_FAILPOINTS("drain.ack",
                                loop->driver->ack(session->receiver, &load->batches[i], err), err);
    drain_health_count(loop->health, &load->submission);
    load_free(load);
    return acked;
}

/* Nothing goes back to the broker however long the store refuses: each return would count against
 * a quorum queue's delivery limit. */
static bool follow_store(Session *session, Error *err)
{
    Load *load = session->storing;
    if (!load->is_submitted) {
        if (clock_steady_us() >= load->submit_us)
            submit(session);
        return true;
    }
    if (!signal_is_raised(&load->done))
        return true;
    if (!load->failed) {
        show_state(session);
        return finish_storing(session, true, err);
    }
    drain_health_set(session->loop->health, DRAIN_STATE__DRAIN_STATE_HOLDING, &load->error);
    load->is_submitted = false;
    load->submit_us =
        clock_steady_us() + backoff_us(++load->failures, RETRY_FIRST_US, RETRY_LONGEST_US);
    return true;
}

static bool wait_for_store(Session *session, Error *err)
{
    const DrainLoop *loop = session->loop;
    Load *load = session->storing;
    bool is_late = load->failures > 0 || clock_steady_us() > load->submit_us + IDLE_WAIT_US;
    if (!is_late && !load_is_full(session->filling)) {
        size_t before = load_count(session->filling);
        if (!fill(session, 0, err))
            return false;
        if (load_count(session->filling) == before)
            signal_wait(&load->done, BUSY_WAIT_US);
        return true;
    }
    return signal_wait(load->is_submitted ? &load->done : loop->stop, IDLE_WAIT_US) ||
           loop->driver->hold(session->receiver, err);
}

static bool inspect(Session *session, Error *err)
{
    if (clock_steady_us() < session->inspect_us)
        return true;
    g_autoptr(Arena) arena = arena_new();
    QueueFacts facts;
    if (!session->loop->driver->receiver_inspect(session->receiver, arena, &facts, err))
        return false;
    session->problem.code = 0;
    if (facts.problem) {
        error_set(&session->problem, ERROR_CONFLICT, "%s", facts.problem);
        facts.depth = -1;
        /* Another replica may have learnt what settles it. If the store is away, that can wait. */
        Error ignored;
        load_memory(session, &ignored);
    }
    if (!session->storing || session->storing->failures == 0)
        show_state(session);
    if (facts.depth >= 0)
        facts.depth += (int64_t)(load_count(session->filling) + load_count(session->storing));
    drain_health_observe(session->loop->health, &facts);
    session->inspect_us = clock_steady_us() + INSPECT_INTERVAL_US;
    return true;
}

static bool step(Session *session, Error *err)
{
    if (session->storing && !follow_store(session, err))
        return false;
    if (session->storing)
        return wait_for_store(session, err);
    bool has_letters = load_count(session->filling) > 0;
    if (!load_is_full(session->filling) && !fill(session, has_letters ? 0 : IDLE_WAIT_US, err))
        return false;
    if (load_count(session->filling) > 0)
        start_storing(session);
    return true;
}

/* The writers may still hold a load. What they did not commit, the broker delivers again. */
static bool wind_up(Session *session, bool may_ack, Error *err)
{
    Load *load = session->storing;
    while (load && load->is_submitted && !signal_wait(&load->done, IDLE_WAIT_US))
        may_ack = may_ack && session->loop->driver->hold(session->receiver, err);
    bool acked = !load || load->failed || finish_storing(session, may_ack, err);
    load_free(session->storing);
    load_free(session->filling);
    return may_ack && acked;
}

/* True when it ended because it was told to. */
static bool subscribe_and_drain(Session *session, Error *err)
{
    const DrainLoop *loop = session->loop;
    g_autoptr(Receiver) receiver = NULL;
    if (!store_ping(loop->store, err) || !load_memory(session, err))
        return error_wrap(err, "waiting for the store");
    if (!loop->driver->receiver_open(loop->broker, loop->drain, &session->memory, &receiver, err))
        return false;

    g_autoptr(Preparer) preparer = preparer_new();
    session->receiver = receiver;
    session->preparer = preparer;
    session->filling = load_new();
    bool sound = true;
    while (sound && !signal_is_raised(loop->stop))
        sound = inspect(session, err) && step(session, err);
    return wind_up(session, sound, err);
}

void drain_loop_run(const DrainLoop *loop)
{
    unsigned failures = 0;
    int64_t pause_us = 0;
    while (!signal_wait(loop->stop, pause_us)) {
        int64_t start_us = clock_steady_us();
        Error err = {0};
        Session session = {.loop = loop};
        bool was_stopped = subscribe_and_drain(&session, &err);
        arena_free(session.memory_arena);
        if (was_stopped)
            break;
        drain_health_set(loop->health, DRAIN_STATE__DRAIN_STATE_DOWN, &err);
        failures = clock_steady_us() - start_us > STEADY_US ? 1 : failures + 1;
        pause_us = backoff_us(failures, RETRY_FIRST_US, RETRY_LONGEST_US);
    }
    drain_health_set(loop->health, DRAIN_STATE__DRAIN_STATE_STOPPED, NULL);
}
