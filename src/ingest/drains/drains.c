/* ingest/drains/drains.c: starting and stopping the drains, and the thread that publishes their
 * health. */
#include "ingest/drains/drains.h"

#include "ingest/drains/loop.h"

#define PUBLISH_INTERVAL_US (SECOND_US / 2)

struct Drains {
    Arena *arena;
    Store *store;
    Id replica;
    DrainLoop *loops;
    pthread_t *threads;
    size_t count;
    pthread_t publisher;
    Signal stop;
    Signal loops_ended;
};

static void *run_loop(void *loop)
{
    drain_loop_run(loop);
    return NULL;
}

/* A failure is not logged: the drains themselves tell when the store is down. */
static void *publish_health(void *argument)
{
    Drains *drains = argument;
    for (bool last = false; !last;) {
        last = signal_wait(&drains->loops_ended, PUBLISH_INTERVAL_US);
        Error ignored;
        for (size_t i = 0; i < drains->count; i++)
            if (!drain_health_publish(drains->loops[i].health, drains->store, drains->replica,
                                      &ignored))
                break;
    }
    return NULL;
}

static bool list_loops(Drains *drains, const Config *config, Ingest *ingest, Error *err)
{
    for (size_t b = 0; b < config->brokers.count; b++) {
        DrainLoop loop = {.broker = &config->brokers.items[b],
                          .grouping = &config->grouping,
                          .keys = &config->keys,
                          .store = drains->store,
                          .ingest = ingest,
                          .stop = &drains->stop};
        if (!broker_driver(loop.broker, &loop.driver, err))
            return false;
        for (size_t d = 0; d < loop.broker->drains.count; d++) {
            loop.drain = &loop.broker->drains.items[d];
            ARENA_APPEND(drains->arena, drains->loops, drains->count, loop);
        }
    }
    return true;
}

bool drains_start(const Config *config, Store *store, Ingest *ingest, Drains **out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Drains *drains = ARENA_NEW(arena, Drains, 1);
    *drains = (Drains){.arena = arena,
                       .store = store,
                       .replica = id_new(clock_now_us()),
                       .stop = SIGNAL_INIT,
                       .loops_ended = SIGNAL_INIT};
    if (!list_loops(drains, config, ingest, err))
        return false;

    drains->threads = ARENA_NEW(arena, pthread_t, drains->count);
    for (size_t i = 0; i < drains->count; i++) {
        DrainLoop *loop = &drains->loops[i];
        loop->health = drain_health_new(loop->broker->name, loop->drain->from);
        drains->threads[i] = thread_start("drain", run_loop, loop);
    }
    drains->arena = g_steal_pointer(&arena);
    drains->publisher = thread_start("drain-health", publish_health, drains);
    *out = drains;
    return true;
}

void drains_stop(Drains *drains)
{
    if (!drains)
        return;
    signal_raise(&drains->stop);
    for (size_t i = 0; i < drains->count; i++)
        pthread_join(drains->threads[i], NULL);
    signal_raise(&drains->loops_ended);
    pthread_join(drains->publisher, NULL);
    for (size_t i = 0; i < drains->count; i++)
        drain_health_free(drains->loops[i].health);
    arena_free(drains->arena);
}
