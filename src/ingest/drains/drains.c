/* ingest/drains/drains.c: compares the drains that are wanted with those that run. */
#include "ingest/drains/drains.h"

#include "base/log.h"
#include "base/thread.h"
#include "config/changes.h"
#include "ingest/drains/finder.h"
#include "ingest/drains/placement.h"
#include "net/url.h"

#define REVIEW_INTERVAL_US (100 * MILLISECOND_US)
#define FOLLOW_PATIENCE_US (2 * SECOND_US)
#define FIND_INTERVAL_US (10 * SECOND_US)

/* The drains of one broker. It lasts until dlo stops, even when a reload drops the broker. */
typedef struct {
    char *name;
    GHashTable *tasks; /* By queue. */
    /* As of the last review, and in Drains.held. NULL when the config does not have it. */
    const BrokerConfig *config;
    const BrokerDriver *driver;

    Finder *finder; /* NULL between questions. */
    bool is_finder_outdated;
    int64_t find_us;
    bool cannot_find;
    Arena *found_arena;
    bool has_answered;
    DrainList answer; /* The latest. */
    DrainList found;  /* Those of it that are drained. */
} BrokerDrains;

struct Drains {
    LaneServices services;
    Budget budget;
    HealthBoard *board;
    Placement *placement;
    HeldConfig *held;
    GHashTable *brokers; /* Of BrokerDrains, by name. */
    pthread_t thread;
    Signal stop;
    _Atomic uint64_t followed; /* The generation of the latest config that all drains go by. */
    Signal has_followed;
};

static void end_task(void *task)
{
    drain_health_leave(((DrainTask *)task)->health);
    drain_task_free(task);
}

static void broker_drains_free(void *argument)
{
    BrokerDrains *broker = argument;
    Error ignored;
    bool found G_GNUC_UNUSED = broker->finder && finder_finish(broker->finder, broker->found_arena,
                                                               &broker->found, &ignored);
    g_hash_table_unref(broker->tasks);
    arena_free(broker->found_arena);
    g_free(broker->name);
    g_free(broker);
}

static bool is_pattern(const BrokerDrains *broker, const DrainConfig *drain)
{
    return broker->driver->is_pattern && broker->driver->is_pattern(drain);
}

/* Of any queue when `queue` is NULL. */
static bool has_pattern_for(const BrokerDrains *broker, const char *queue)
{
    for (size_t i = 0; broker->config && i < broker->config->drains.count; i++) {
        const DrainConfig *drain = &broker->config->drains.items[i];
        if (is_pattern(broker, drain) && (!queue || broker->driver->drain_reads(drain, queue)))
            return true;
    }
    return false;
}

static void want(GHashTable *wanted, GPtrArray *in_order, DrainConfig *drain)
{
    if (g_hash_table_contains(wanted, drain->from))
        return;
    g_hash_table_insert(wanted, (char *)drain->from, drain);
    g_ptr_array_add(in_order, drain);
}

/* A queue that the config names wins over one that was found. */
static void list_wanted(const BrokerDrains *broker, GHashTable *wanted, GPtrArray *in_order)
{
    for (size_t i = 0; broker->config && i < broker->config->drains.count; i++)
        if (!is_pattern(broker, &broker->config->drains.items[i]))
            want(wanted, in_order, &broker->config->drains.items[i]);
    for (size_t i = 0; i < broker->found.count; i++)
        if (has_pattern_for(broker, broker->found.items[i].from))
            want(wanted, in_order, &broker->found.items[i]);
}

/* A drain that has changed starts again in a later call, once its old task has ended. */
static void reconcile(Drains *drains, BrokerDrains *broker)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    list_wanted(broker, wanted, in_order);

    g_autoptr(GList) running = g_hash_table_get_values(broker->tasks);
    for (const GList *link = running; link; link = link->next) {
        DrainTask *task = link->data;
        const DrainConfig *drain = g_hash_table_lookup(wanted, task->subscription.drain.from);
        if (!drain || g_strcmp0(drain->origin, task->subscription.drain.origin) != 0 ||
            drain->origin_is_guess != task->subscription.drain.origin_is_guess)
            task->is_unwanted = true;
    }

    g_autoptr(GPtrArray) started = g_ptr_array_new();
    for (guint i = 0; i < in_order->len; i++) {
        const DrainConfig *drain = in_order->pdata[i];
        if (g_hash_table_contains(broker->tasks, drain->from))
            continue;
        DrainTask *task =
            drain_task_new(drain, health_board_join(drains->board, broker->name, drain->from));
        g_hash_table_insert(broker->tasks, (char *)task->subscription.drain.from, task);
        g_ptr_array_add(started, task);
    }
    placement_add(drains->placement, drains->held, broker->config, broker->driver, started);
}

static void mark_unwanted(G_GNUC_UNUSED void *queue, void *task, G_GNUC_UNUSED void *context)
{
    ((DrainTask *)task)->is_unwanted = true;
}

/* Whether they differ at most in their logins, and so have the same queues. */
static bool are_one_broker(const BrokerConfig *a, const BrokerConfig *b)
{
    g_autoptr(Arena) arena = arena_new();
    BrokerUrl one;
    BrokerUrl other;
    Error ignored;
    bool is_same = broker_url_parse(arena, a->url, 0, &one, &ignored) &&
                   broker_url_parse(arena, b->url, 0, &other, &ignored) &&
                   g_strcmp0(one.path, other.path) == 0 &&
                   one.endpoint_count == other.endpoint_count;
    for (size_t i = 0; is_same && i < one.endpoint_count; i++)
        is_same = g_str_equal(one.endpoints[i].text, other.endpoints[i].text);
    return is_same;
}

/* A pattern may have a new `origin`, which must not wait for the management API. */
static void renew_found_origins(BrokerDrains *broker)
{
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < broker->found.count; i++) {
        DrainConfig *found = &broker->found.items[i];
        const DrainConfig *drain = config_drain(arena, broker->config, found->from);
        if (drain && g_strcmp0(drain->origin, found->origin) != 0)
            found->origin = drain->origin ? arena_strdup(broker->found_arena, drain->origin) : NULL;
        if (drain)
            found->origin_is_guess = drain->origin_is_guess;
    }
}

static void follow_broker(BrokerDrains *broker, const BrokerConfig *config)
{
    Error err;
    if (config && !broker_driver(config, &broker->driver, &err))
        g_error("the config was not checked: %s", err.message);
    const BrokerConfig *before = broker->config;
    broker->config = config;
    if (config && before && config_brokers_equal(config, before))
        return;
    if (!config || !before || !brokers_connect_alike(config, before))
        g_hash_table_foreach(broker->tasks, mark_unwanted, NULL);
    if (!config || !before || !are_one_broker(config, before)) {
        /* On another broker, queues of those names are not dlo's to take. */
        broker->found = (DrainList){0};
        broker->has_answered = false;
    }
    renew_found_origins(broker);
    broker->is_finder_outdated = true;
    broker->find_us = 0;
}

static void add_new_brokers(Drains *drains, const Config *config)
{
    for (size_t i = 0; i < config->brokers.count; i++) {
        const char *name = config->brokers.items[i].name;
        if (g_hash_table_contains(drains->brokers, name))
            continue;
        BrokerDrains *broker = g_new(BrokerDrains, 1);
        *broker =
            (BrokerDrains){.name = g_strdup(name),
                           .tasks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, end_task),
                           .found_arena = arena_new()};
        g_hash_table_insert(drains->brokers, broker->name, broker);
    }
}

static void start_finding(Drains *drains, BrokerDrains *broker)
{
    guint count = 0;
    g_autofree void **queues = g_hash_table_get_keys_as_array(broker->tasks, &count);
    broker->finder = finder_start(held_config_acquire(drains->held), broker->config, broker->driver,
                                  (TextList){(const char **)queues, count});
    broker->is_finder_outdated = false;
}

/* A service declares its queue a moment before it consumes, and leaves it for a moment when it
 * restarts. So after the first answer, a queue is taken only when two in a row have it. */
static DrainList keep_settled(const BrokerDrains *broker, DrainList answer, Arena *arena)
{
    if (!broker->has_answered)
        return answer;
    g_autoptr(GHashTable) before = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < broker->answer.count; i++)
        g_hash_table_add(before, (char *)broker->answer.items[i].from);
    DrainList settled = {0};
    for (size_t i = 0; i < answer.count; i++)
        if (g_hash_table_contains(before, answer.items[i].from))
            ARENA_APPEND(arena, settled.items, settled.count, answer.items[i]);
    return settled;
}

/* True when there is a new answer. Without one, the drains that are known go on. */
static bool finish_finding(BrokerDrains *broker)
{
    g_autoptr(Arena) arena = arena_new();
    DrainList answer;
    Error err;
    bool has_answer = finder_finish(g_steal_pointer(&broker->finder), arena, &answer, &err);
    if (broker->is_finder_outdated)
        return false;
    broker->find_us = clock_steady_us() + FIND_INTERVAL_US;
    if (!has_answer && !broker->cannot_find)
        log_warn("cannot look for queues to drain, so only the known ones are drained",
                 LOG_TEXT("broker", broker->name), LOG_TEXT("error", err.message));
    if (has_answer && broker->cannot_find)
        log_info("looking for queues to drain again", LOG_TEXT("broker", broker->name));
    broker->cannot_find = !has_answer;
    if (!has_answer)
        return false;
    broker->found = keep_settled(broker, answer, arena);
    broker->answer = answer;
    broker->has_answered = true;
    arena_free(broker->found_arena);
    broker->found_arena = g_steal_pointer(&arena);
    return true;
}

static bool follow_patterns(Drains *drains, BrokerDrains *broker)
{
    if (broker->finder)
        return finder_has_ended(broker->finder) && finish_finding(broker);
    if (clock_steady_us() >= broker->find_us && has_pattern_for(broker, NULL))
        start_finding(drains, broker);
    return false;
}

/* True when it had any of them. */
static bool forget_ended(BrokerDrains *broker, GPtrArray *ended)
{
    guint before = ended->len;
    for (guint i = before; i-- > 0;) {
        DrainTask *task = ended->pdata[i];
        if (g_hash_table_lookup(broker->tasks, task->subscription.drain.from) != task)
            continue;
        g_ptr_array_remove_index_fast(ended, i);
        g_hash_table_remove(broker->tasks, task->subscription.drain.from);
    }
    return ended->len < before;
}

static void review(Drains *drains)
{
    g_autoptr(HeldConfig) before = drains->held;
    drains->held = live_config_hold(drains->services.live);
    bool was_reloaded = drains->held != before;
    if (was_reloaded)
        add_new_brokers(drains, drains->held->config);
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    placement_review(drains->placement, ended);

    g_autoptr(GList) brokers = g_hash_table_get_values(drains->brokers);
    for (const GList *link = brokers; link; link = link->next) {
        BrokerDrains *broker = link->data;
        if (was_reloaded)
            follow_broker(broker, config_broker(drains->held->config, broker->name));
        bool has_lost_tasks = forget_ended(broker, ended);
        if (follow_patterns(drains, broker) || was_reloaded || has_lost_tasks)
            reconcile(drains, broker);
    }
    uint64_t generation = drains->held->generation;
    /* A return is refused for as long as the store says that its queue is drained. */
    if (drains->followed != generation && placement_has_followed(drains->placement, generation) &&
        health_board_flush_leaves(drains->board)) {
        drains->followed = generation;
        signal_raise(&drains->has_followed);
    }
}

static void *supervise(void *argument)
{
    Drains *drains = argument;
    do
        review(drains);
    while (!signal_wait(&drains->stop, REVIEW_INTERVAL_US));
    return NULL;
}

Drains *drains_start(LiveConfig *live, Store *store, Ingest *ingest)
{
    Drains *drains = g_new0(Drains, 1);
    drains->services = (LaneServices){live, store, ingest, &drains->budget};
    drains->board = health_board_start(store);
    drains->placement = placement_new(drains->services);
    drains->brokers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, broker_drains_free);
    drains->stop = SIGNAL_INIT;
    drains->has_followed = SIGNAL_INIT;
    drains->thread = thread_start("drains", supervise, drains);
    return drains;
}

void drains_await_reload(Drains *drains)
{
    g_autoptr(HeldConfig) held = live_config_hold(drains->services.live);
    int64_t deadline_us = clock_steady_us() + FOLLOW_PATIENCE_US;
    do
        signal_clear(&drains->has_followed);
    while (drains->followed < held->generation &&
           signal_wait(&drains->has_followed, MAX(deadline_us - clock_steady_us(), 0)));
}

void drains_stop(Drains *drains)
{
    if (!drains)
        return;
    signal_raise(&drains->stop);
    pthread_join(drains->thread, NULL);
    placement_free(drains->placement);
    g_hash_table_unref(drains->brokers);
    health_board_stop(drains->board);
    held_config_release(drains->held);
    g_free(drains);
}
