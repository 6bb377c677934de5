/* ingest/drains/lane.c: connecting, and subscribing, inspecting and unsubscribing each drain. */
#include "ingest/drains/lane.h"

#include "base/failpoint.h"
#include "base/log.h"
#include "ingest/drains/loop.h"

enum {
    /* One failure of a connection while a drain was starting may be chance. */
    SUSPICIONS_MAX = 2
};

#define REST_US (50 * MILLISECOND_US)
#define STORE_TIMEOUT_US (5 * SECOND_US)
#define INSPECT_INTERVAL_US SECOND_US
/* Each round of subscribing asks the store, so drains that keep failing try again together. */
#define ROUND_US_PER_TASK (15 * MILLISECOND_US)
#define ROUND_LONGEST_US (2 * SECOND_US)
#define SUSPICION_US (2 * MINUTE_US)

struct Lane {
    LaneServices services;
    const BrokerDriver *driver;
    HeldConfig *first_config;
    const BrokerConfig *broker; /* In `first_config`. */
    atomic_size_t capacity;
    _Atomic uint64_t generation; /* Of `config`, or 0 between connections. */
    pthread_t thread;
    Signal stop;
    atomic_bool has_stopped;
    pthread_mutex_t mutex;
    GPtrArray *added; /* Under the mutex. */

    /* The thread's own. */
    GPtrArray *tasks;
    DrainLoop loop;     /* Its receiver is NULL between connections. */
    HeldConfig *config; /* That which letters are read with, or NULL. */
    Arena *config_arena;
    Arena *memory_arena;
    DrainMemory memory;
    int64_t round_us;
    int64_t inspect_us;
    int64_t failed_us;
};

static DrainTask *task_at(const Lane *lane, guint index)
{
    return lane->tasks->pdata[index];
}

bool brokers_connect_alike(const BrokerConfig *a, const BrokerConfig *b)
{
    bool alike = g_str_equal(a->name, b->name) && g_str_equal(a->url, b->url) &&
                 a->options.count == b->options.count;
    for (size_t i = 0; alike && i < a->options.count; i++)
        alike = g_strcmp0(a->options.items[i].value,
                          option_value(b->options, a->options.items[i].name)) == 0;
    return alike;
}

/* The task may be freed at once. */
static void give_back(Lane *lane, guint index, TaskPlace place)
{
    DrainTask *task = g_ptr_array_remove_index(lane->tasks, index);
    g_assert(task->held == 0 && task->subscription.state == SUBSCRIPTION_NONE);
    task->place = place;
}

static void take_added(Lane *lane)
{
    LOCK(&lane->mutex);
    g_ptr_array_extend(lane->tasks, lane->added, NULL, NULL);
    g_ptr_array_set_size(lane->added, 0);
}

/* Only while the loop is empty: its letters point into the config that they were read with. */
static void follow_config(Lane *lane, HeldConfig *held)
{
    Receiver *receiver = lane->loop.receiver;
    g_clear_pointer(&lane->loop.preparer, preparer_free);
    arena_free(lane->config_arena);
    held_config_release(lane->config);
    lane->config = held;
    lane->generation = held->generation;
    lane->config_arena = arena_new();
    receiver->broker = config_broker(held->config, lane->broker->name);
    if (!receiver->broker || !brokers_connect_alike(receiver->broker, lane->broker)) {
        /* Its drains are ending, and read what they still get with the new dialects. */
        BrokerConfig *own = arena_copy(lane->config_arena, lane->broker, sizeof *own);
        own->dialects = held->config->dialects;
        receiver->broker = own;
    }
    receiver->interpreter = broker_interpreter(lane->config_arena, lane->driver, receiver->broker,
                                               NULL, receiver->interpreter.lookup);
    lane->loop.preparer = preparer_new(held);
}

/* With the position of each of `tasks`. */
static bool load_memory(Lane *lane, const GPtrArray *tasks, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    DrainMemory memory;
    if (!store_acquire_reserved(lane->services.store, STORE_TIMEOUT_US, &db, err) ||
        !drain_memory_load(db, lane->broker->name, "", arena, &memory, err))
        return false;
    TextList queues = {0};
    StreamPosition *positions = NULL;
    for (guint i = 0; i < tasks->len; i++)
        ARENA_APPEND(arena, queues.items, queues.count,
                     ((DrainTask *)tasks->pdata[i])->subscription.drain.from);
    if (!drain_positions_load(db, lane->broker->name, queues, arena, &positions, err))
        return false;
    for (guint i = 0; i < tasks->len; i++)
        ((DrainTask *)tasks->pdata[i])->subscription.position = positions[i];
    arena_free(lane->memory_arena);
    lane->memory_arena = g_steal_pointer(&arena);
    lane->memory = memory;
    return true;
}

static bool connect_if_needed(Lane *lane, Error *err)
{
    if (lane->loop.receiver)
        return true;
    if (!lane->driver->receiver_open(lane->broker, &lane->memory, &lane->loop.receiver, err))
        return false;
    lane->capacity = lane->loop.receiver->capacity;
    lane->loop.share = budget_join(lane->services.budget);
    follow_config(lane, live_config_hold(lane->services.live));
    return true;
}

/* Those without a subscription, if it is time for one of them. */
static GPtrArray *list_due(const Lane *lane)
{
    GPtrArray *due = g_ptr_array_new();
    int64_t now_us = clock_steady_us();
    if (now_us < lane->round_us || drain_loop_is_holding(&lane->loop))
        return due;
    for (guint i = 0; i < lane->tasks->len; i++) {
        DrainTask *task = task_at(lane, i);
        if (task->subscription.state == SUBSCRIPTION_NONE && now_us >= task->start_us)
            g_ptr_array_add(due, task);
    }
    return due;
}

static bool is_store_ready(Lane *lane, const GPtrArray *due, Error *err)
{
    return (store_ping(lane->services.store, err) && load_memory(lane, due, err)) ||
           error_wrap(err, "waiting for the store");
}

/* Nothing is subscribed to while the store is down. False when the connection has failed. */
static bool subscribe_due(Lane *lane, Error *err)
{
    g_autoptr(GPtrArray) due = list_due(lane);
    if (due->len == 0)
        return true;
    Error why;
    bool is_ready = is_store_ready(lane, due, &why) && connect_if_needed(lane, &why);
    lane->round_us =
        clock_steady_us() + MIN(lane->tasks->len * ROUND_US_PER_TASK, ROUND_LONGEST_US);
    for (guint i = 0; i < due->len; i++) {
        DrainTask *task = due->pdata[i];
        guint index = 0;
        g_ptr_array_find(lane->tasks, task, &index);
        if (!is_ready) {
            drain_task_back_off(task, &why);
        } else if (index >= lane->capacity) {
            give_back(lane, index, TASK_EVICTED);
        } else {
            task->subscription.state = SUBSCRIPTION_STARTING;
            task->start_us = clock_steady_us();
            task->is_holding = task->is_finishing = task->was_inspected = false;
            if (!lane->driver->subscribe(lane->loop.receiver, &task->subscription, err))
                return false;
        }
    }
    return true;
}

/* Takes a drain off the connection once it has failed or finished, and holds nothing. */
static bool wind_down(Lane *lane, DrainTask *task, Error *err)
{
    Subscription *subscription = &task->subscription;
    Receiver *receiver = lane->loop.receiver;
    if (subscription->state == SUBSCRIPTION_NONE || !lane->driver->unsubscribe)
        return true;
    if (task->is_unwanted && !task->is_finishing && subscription->state == SUBSCRIPTION_LIVE) {
        task->is_finishing = true;
        return lane->driver->finish(receiver, subscription, err);
    }
    bool has_failed = subscription->state == SUBSCRIPTION_FAILED;
    if (task->held > 0 || (!has_failed && subscription->state != SUBSCRIPTION_FINISHED))
        return true;
    bool sound = lane->driver->unsubscribe(receiver, subscription, err);
    if (has_failed)
        drain_task_back_off(task, &subscription->failure);
    subscription->state = SUBSCRIPTION_NONE;
    return sound;
}

static bool tend_tasks(Lane *lane, Error *err)
{
    take_added(lane);
    for (guint i = lane->tasks->len; i-- > 0;) {
        DrainTask *task = task_at(lane, i);
        if (!wind_down(lane, task, err))
            return false;
        if (task->is_unwanted && task->subscription.state == SUBSCRIPTION_NONE)
            give_back(lane, i, TASK_ENDED);
    }
    return subscribe_due(lane, err);
}

static bool inspect_task(Lane *lane, DrainTask *task, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    QueueFacts facts;
    if (FAILPOINT("drain.inspect", ERROR_UNAVAILABLE, err) ||
        !lane->driver->receiver_inspect(lane->loop.receiver, &task->subscription, arena, &facts,
                                        err))
        return false;
    task->was_inspected = true;
    task->problem.code = 0;
    if (facts.problem) {
        error_set(&task->problem, ERROR_CONFLICT, "%s", facts.problem);
        facts.depth = -1;
    }
    drain_task_show_state(task);
    if (facts.depth >= 0)
        facts.depth += (int64_t)task->held;
    drain_health_observe(task->health, &facts);
    return true;
}

static bool inspect_tasks(Lane *lane, Error *err)
{
    bool is_due = clock_steady_us() >= lane->inspect_us;
    bool has_problem = false;
    for (guint i = 0; i < lane->tasks->len; i++) {
        DrainTask *task = task_at(lane, i);
        if (task->subscription.state != SUBSCRIPTION_LIVE || (task->was_inspected && !is_due))
            continue;
        if (!inspect_task(lane, task, err))
            return false;
        has_problem |= task->problem.code != 0;
    }
    if (has_problem && !drain_loop_is_holding(&lane->loop)) {
        /* Another replica may have learnt what settles it. If the store is away, that can wait. */
        g_autoptr(GPtrArray) none = g_ptr_array_new();
        Error ignored;
        load_memory(lane, none, &ignored);
    }
    if (is_due)
        lane->inspect_us = clock_steady_us() + INSPECT_INTERVAL_US;
    return true;
}

/* Counts a failure of the connection against the drains that may have caused it. True when some
 * of them should have a connection of their own, and others would be left. */
static bool count_suspicions(Lane *lane, const Subscription *culprit)
{
    bool is_recent = clock_steady_us() - lane->failed_us < SUSPICION_US;
    bool has_suspect = false;
    bool has_victim = false;
    lane->failed_us = clock_steady_us();
    for (guint i = 0; i < lane->tasks->len; i++) {
        DrainTask *task = task_at(lane, i);
        const Subscription *subscription = &task->subscription;
        bool is_suspect =
            culprit ? subscription == culprit : subscription->state == SUBSCRIPTION_STARTING;
        task->suspicions = is_suspect ? (is_recent ? task->suspicions : 0) + 1 : 0;
        has_suspect |= task->suspicions >= SUSPICIONS_MAX;
        has_victim |= !is_suspect && subscription->state != SUBSCRIPTION_NONE;
    }
    return has_suspect && has_victim;
}

static void evict_suspects(Lane *lane)
{
    for (guint i = lane->tasks->len; i-- > 0;) {
        DrainTask *task = task_at(lane, i);
        if (task->suspicions < SUSPICIONS_MAX)
            continue;
        log_warn("drain moves to another connection, since it may have broken the shared one",
                 LOG_TEXT("broker", lane->broker->name),
                 LOG_TEXT("queue", task->subscription.drain.from));
        task->suspicions = 0;
        give_back(lane, i, TASK_EVICTED);
    }
}

/* `failure` is NULL while the connection is sound. */
static void disconnect(Lane *lane, const Error *failure)
{
    Error late_failure;
    if (!drain_loop_finish(&lane->loop, !failure, &late_failure) && !failure)
        failure = &late_failure;
    const Subscription *culprit = lane->loop.receiver->culprit;
    bool must_evict = failure && count_suspicions(lane, culprit);
    g_clear_pointer(&lane->loop.receiver, receiver_close);
    lane->generation = 0;
    budget_leave(&lane->loop.share);
    for (guint i = 0; i < lane->tasks->len; i++) {
        DrainTask *task = task_at(lane, i);
        Subscription *subscription = &task->subscription;
        if (subscription->state == SUBSCRIPTION_FAILED)
            drain_task_back_off(task, &subscription->failure);
        else if (failure && subscription->state != SUBSCRIPTION_NONE &&
                 (!culprit || subscription == culprit))
            drain_task_back_off(task, failure);
        subscription->state = SUBSCRIPTION_NONE;
    }
    if (must_evict)
        evict_suspects(lane);
}

/* Some drivers drop a drain only with their connection. */
static bool must_reconnect(const Lane *lane)
{
    for (guint i = 0; !lane->driver->unsubscribe && i < lane->tasks->len; i++)
        if (task_at(lane, i)->is_unwanted)
            return true;
    return false;
}

static bool move_letters(Lane *lane, Error *err)
{
    LiveConfig *live = lane->services.live;
    if (!live_config_is(live, lane->config) && drain_loop_is_empty(&lane->loop))
        follow_config(lane, live_config_hold(live));
    bool is_current = live_config_is(live, lane->config);
    return drain_loop_step(&lane->loop, is_current && !must_reconnect(lane), err);
}

static void take_turn(Lane *lane)
{
    Error err;
    bool sound = tend_tasks(lane, &err);
    if (!lane->loop.receiver)
        signal_wait(&lane->stop, REST_US);
    else if (!sound || !inspect_tasks(lane, &err) || !move_letters(lane, &err))
        disconnect(lane, &err);
    else if (must_reconnect(lane) && drain_loop_is_empty(&lane->loop))
        disconnect(lane, NULL);
}

static void *run(void *argument)
{
    Lane *lane = argument;
    while (!signal_is_raised(&lane->stop))
        take_turn(lane);
    if (lane->loop.receiver)
        disconnect(lane, NULL);
    take_added(lane);
    while (lane->tasks->len > 0)
        give_back(lane, lane->tasks->len - 1, TASK_ENDED);
    lane->has_stopped = true;
    return NULL;
}

Lane *lane_start(LaneServices services, HeldConfig *held, const BrokerConfig *broker,
                 const BrokerDriver *driver)
{
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){
        .services = services,
        .driver = driver,
        .first_config = held,
        .broker = broker,
        .capacity = driver->drains_per_receiver,
        .stop = SIGNAL_INIT,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .added = g_ptr_array_new(),
        .tasks = g_ptr_array_new(),
        .loop = {.store = services.store, .ingest = services.ingest, .stop = &lane->stop},
    };
    lane->thread = thread_start("drain", run, lane);
    return lane;
}

const BrokerConfig *lane_broker(const Lane *lane)
{
    return lane->broker;
}

size_t lane_capacity(const Lane *lane)
{
    return lane->capacity;
}

bool lane_is_behind(const Lane *lane, uint64_t generation)
{
    uint64_t own = lane->generation;
    return own != 0 && own < generation;
}

void lane_add(Lane *lane, const GPtrArray *tasks)
{
    LOCK(&lane->mutex);
    for (guint i = 0; i < tasks->len; i++) {
        ((DrainTask *)tasks->pdata[i])->place = TASK_IN_LANE;
        g_ptr_array_add(lane->added, tasks->pdata[i]);
    }
}

void lane_stop(Lane *lane)
{
    signal_raise(&lane->stop);
}

bool lane_has_stopped(const Lane *lane)
{
    return lane->has_stopped;
}

void lane_free(Lane *lane)
{
    pthread_join(lane->thread, NULL);
    g_ptr_array_unref(lane->added);
    g_ptr_array_unref(lane->tasks);
    preparer_free(lane->loop.preparer);
    arena_free(lane->config_arena);
    arena_free(lane->memory_arena);
    held_config_release(lane->config);
    held_config_release(lane->first_config);
    g_free(lane);
}
