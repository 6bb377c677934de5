/* ingest/drains/loop.c: one group of batches is received while the one before it is being stored.
 * With one group at the store at a time, letters get their ids in the order of the queue. */
#include "ingest/drains/loop.h"

#include "base/failpoint.h"
#include "store/letters/preparer.h"

enum {
    GROUP_LETTERS = 500,
    GROUP_BYTES = 6 << 20,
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
} BatchGroup;

/* One subscription. */
typedef struct {
    const DrainLoop *loop;
    Receiver *receiver;
    Preparer *preparer;
    BatchGroup *filling;
    BatchGroup *storing; /* Or NULL. */
    int64_t inspect_us;
    Arena *memory_arena;
    DrainMemory memory;
    Error problem; /* Why the receiver leaves messages unread. Its code is 0 when it leaves none. */
} Subscription;

static bool load_memory(Subscription *subscription, Error *err)
{
    const DrainLoop *loop = subscription->loop;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    if (!store_acquire_reserved(loop->store, STORE_TIMEOUT_US, &db, err) ||
        !drain_memory_load(db, loop->broker->name, loop->drain->from, arena, &subscription->memory,
                           err))
        return false;
    arena_free(subscription->memory_arena);
    subscription->memory_arena = g_steal_pointer(&arena);
    return true;
}

/* For a drain whose letters the store takes. */
static void show_state(const Subscription *subscription)
{
    if (subscription->problem.code != 0)
        drain_health_set(subscription->loop->health, DRAIN_STATE__DRAIN_STATE_DOWN,
                         &subscription->problem);
    else
        drain_health_set(subscription->loop->health, DRAIN_STATE__DRAIN_STATE_RUNNING, NULL);
}

static void group_done(void *context, const Error *err)
{
    BatchGroup *group = context;
    group->failed = err != NULL;
    if (err)
        group->error = *err;
    signal_raise(&group->done);
}

static BatchGroup *group_new(void)
{
    BatchGroup *group = g_new0(BatchGroup, 1);
    group->arena = arena_new();
    group->submission = (Submission){.arena = group->arena, .done = group_done, .context = group};
    group->done = SIGNAL_INIT;
    return group;
}

static void group_free(BatchGroup *group)
{
    if (!group)
        return;
    arena_free(group->arena);
    g_free(group);
}

static size_t group_count(const BatchGroup *group)
{
    return group ? group->submission.count : 0;
}

static bool group_is_full(const BatchGroup *group)
{
    return group_count(group) >= GROUP_LETTERS || arena_size(group->arena) >= GROUP_BYTES;
}

static bool fill(Subscription *subscription, int64_t wait_us, Error *err)
{
    const DrainLoop *loop = subscription->loop;
    BatchGroup *group = subscription->filling;
    BatchLimits limits = {GROUP_LETTERS - group_count(group),
                          GROUP_BYTES - arena_size(group->arena), wait_us};
    g_autoptr(Arena) arena = arena_new();
    Batch batch = {0};
    if (!loop->driver->receive(subscription->receiver, limits, arena, &batch, err))
        return false;
    if (batch.count == 0)
        return true;
    if (FAILPOINT("drain.receive", ERROR_UNAVAILABLE, err))
        return false;
    for (size_t i = 0; i < batch.count; i++) {
        Arrival *arrival = &batch.arrivals[i];
        /* Here, so that it is done while PostgreSQL works on the group before. */
        arrival->prepared = preparer_run(subscription->preparer, arena, arrival->letter);
        ARENA_APPEND(group->arena, group->submission.arrivals, group->submission.count, *arrival);
    }
    ARENA_APPEND(group->arena, group->batches, group->batch_count, batch);
    arena_adopt(group->arena, g_steal_pointer(&arena));
    return true;
}

static void submit(Subscription *subscription)
{
    BatchGroup *group = subscription->storing;
    signal_clear(&group->done);
    group->is_submitted = true;
    group->submit_us = clock_steady_us();
    ingest_submit(subscription->loop->ingest, &group->submission);
}

static void start_storing(Subscription *subscription)
{
    BatchGroup *group = subscription->storing = subscription->filling;
    subscription->filling = group_new();
    group->submission.receipts = ARENA_NEW(group->arena, Receipt, group_count(group));
    group->submission.bytes = arena_size(group->arena);
    submit(subscription);
}

static bool save_position(const DrainLoop *loop, const BatchGroup *group, Error *err)
{
    const StreamPosition *position = group->batches[group->batch_count - 1].position;
    g_autoptr(Db) db = NULL;
    return !position ||
           (store_acquire_reserved(loop->store, STORE_TIMEOUT_US, &db, err) &&
            drain_position_save(db, loop->broker->name, loop->drain->from, *position, err));
}

/* Counts the committed group and, if the subscription still stands, acknowledges it. */
static bool finish_storing(Subscription *subscription, bool may_ack, Error *err)
{
    const DrainLoop *loop = subscription->loop;
    BatchGroup *group = g_steal_pointer(&subscription->storing);
    bool acked = !may_ack || save_position(loop, group, err);
    for (size_t i = 0; may_ack && acked && i < group->batch_count; i++)
        acked = WITH_FAILPOINTS(
            "drain.ack", loop->driver->ack(subscription->receiver, &group->batches[i], err), err);
    drain_health_count(loop->health, &group->submission);
    group_free(group);
    return acked;
}

/* Nothing goes back to the broker however long the store refuses: each return would count against
 * a quorum queue's delivery limit. */
static bool follow_store(Subscription *subscription, Error *err)
{
    BatchGroup *group = subscription->storing;
    if (!group->is_submitted) {
        if (clock_steady_us() >= group->submit_us)
            submit(subscription);
        return true;
    }
    if (!signal_is_raised(&group->done))
        return true;
    if (!group->failed) {
        show_state(subscription);
        return finish_storing(subscription, true, err);
    }
    drain_health_set(subscription->loop->health, DRAIN_STATE__DRAIN_STATE_HOLDING, &group->error);
    group->is_submitted = false;
    group->submit_us =
        clock_steady_us() + backoff_us(++group->failures, RETRY_FIRST_US, RETRY_LONGEST_US);
    return true;
}

static bool wait_for_store(Subscription *subscription, Error *err)
{
    const DrainLoop *loop = subscription->loop;
    BatchGroup *group = subscription->storing;
    bool is_late = group->failures > 0 || clock_steady_us() > group->submit_us + IDLE_WAIT_US;
    if (!is_late && !group_is_full(subscription->filling)) {
        size_t before = group_count(subscription->filling);
        if (!fill(subscription, 0, err))
            return false;
        if (group_count(subscription->filling) == before)
            signal_wait(&group->done, BUSY_WAIT_US);
        return true;
    }
    return signal_wait(group->is_submitted ? &group->done : loop->stop, IDLE_WAIT_US) ||
           loop->driver->hold(subscription->receiver, err);
}

static bool inspect(Subscription *subscription, Error *err)
{
    if (clock_steady_us() < subscription->inspect_us)
        return true;
    g_autoptr(Arena) arena = arena_new();
    QueueFacts facts;
    if (FAILPOINT("drain.inspect", ERROR_UNAVAILABLE, err) ||
        !subscription->loop->driver->receiver_inspect(subscription->receiver, arena, &facts, err))
        return false;
    subscription->problem.code = 0;
    if (facts.problem) {
        error_set(&subscription->problem, ERROR_CONFLICT, "%s", facts.problem);
        facts.depth = -1;
        /* Another replica may have learnt what settles it. If the store is away, that can wait. */
        Error ignored;
        load_memory(subscription, &ignored);
    }
    if (!subscription->storing || subscription->storing->failures == 0)
        show_state(subscription);
    if (facts.depth >= 0)
        facts.depth +=
            (int64_t)(group_count(subscription->filling) + group_count(subscription->storing));
    drain_health_observe(subscription->loop->health, &facts);
    subscription->inspect_us = clock_steady_us() + INSPECT_INTERVAL_US;
    return true;
}

static bool step(Subscription *subscription, Error *err)
{
    if (subscription->storing && !follow_store(subscription, err))
        return false;
    if (subscription->storing)
        return wait_for_store(subscription, err);
    bool has_letters = group_count(subscription->filling) > 0;
    if (!group_is_full(subscription->filling) &&
        !fill(subscription, has_letters ? 0 : IDLE_WAIT_US, err))
        return false;
    if (group_count(subscription->filling) > 0)
        start_storing(subscription);
    return true;
}

/* The writers may still hold a group. What they did not commit, the broker delivers again. */
static bool finish_subscription(Subscription *subscription, bool may_ack, Error *err)
{
    BatchGroup *group = subscription->storing;
    while (group && group->is_submitted && !signal_wait(&group->done, IDLE_WAIT_US))
        may_ack = may_ack && subscription->loop->driver->hold(subscription->receiver, err);
    bool acked = !group || group->failed || finish_storing(subscription, may_ack, err);
    group_free(subscription->storing);
    group_free(subscription->filling);
    return may_ack && acked;
}

/* True when it ended because it was told to. */
static bool subscribe_and_drain(Subscription *subscription, Error *err)
{
    const DrainLoop *loop = subscription->loop;
    g_autoptr(Receiver) receiver = NULL;
    if (!store_ping(loop->store, err) || !load_memory(subscription, err))
        return error_wrap(err, "waiting for the store");
    if (!loop->driver->receiver_open(loop->broker, loop->drain, &subscription->memory, &receiver,
                                     err))
        return false;

    g_autoptr(Preparer) preparer = preparer_new(loop->grouping, loop->keys);
    subscription->receiver = receiver;
    subscription->preparer = preparer;
    subscription->filling = group_new();
    bool sound = true;
    while (sound && !signal_is_raised(loop->stop))
        sound = inspect(subscription, err) && step(subscription, err);
    return finish_subscription(subscription, sound, err);
}

void drain_loop_run(const DrainLoop *loop)
{
    unsigned failures = 0;
    int64_t pause_us = 0;
    while (!signal_wait(loop->stop, pause_us)) {
        int64_t start_us = clock_steady_us();
        Error err = {0};
        Subscription subscription = {.loop = loop};
        bool was_stopped = subscribe_and_drain(&subscription, &err);
        arena_free(subscription.memory_arena);
        if (was_stopped)
            break;
        drain_health_set(loop->health, DRAIN_STATE__DRAIN_STATE_DOWN, &err);
        failures = clock_steady_us() - start_us > STEADY_US ? 1 : failures + 1;
        pause_us = backoff_us(failures, RETRY_FIRST_US, RETRY_LONGEST_US);
    }
    drain_health_set(loop->health, DRAIN_STATE__DRAIN_STATE_STOPPED, NULL);
}
