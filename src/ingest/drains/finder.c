/* ingest/drains/finder.c: one question on a thread of its own. */
#include "ingest/drains/finder.h"

#include "base/thread.h"

#include <stdatomic.h>

struct Finder {
    Arena *arena;
    HeldConfig *held;
    const BrokerConfig *broker;
    const BrokerDriver *driver;
    TextList drained;
    pthread_t thread;
    atomic_bool has_ended;
    bool has_answer;
    DrainList answer;
    Error error;
};

static void *find(void *argument)
{
    Finder *finder = argument;
    finder->has_answer = finder->driver->find_drains(finder->broker, finder->drained, finder->arena,
                                                     &finder->answer, &finder->error);
    finder->has_ended = true;
    return NULL;
}

Finder *finder_start(HeldConfig *held, const BrokerConfig *broker, const BrokerDriver *driver,
                     TextList drained)
{
    Finder *finder = g_new(Finder, 1);
    *finder = (Finder){.arena = arena_new(), .held = held, .broker = broker, .driver = driver};
    for (size_t i = 0; i < drained.count; i++)
        ARENA_APPEND(finder->arena, finder->drained.items, finder->drained.count,
                     arena_strdup(finder->arena, drained.items[i]));
    finder->thread = thread_start("drain-finder", find, finder);
    return finder;
}

bool finder_has_ended(const Finder *finder)
{
    return finder->has_ended;
}

bool finder_finish(Finder *finder, Arena *arena, DrainList *out, Error *err)
{
    pthread_join(finder->thread, NULL);
    bool has_answer = finder->has_answer;
    DrainList copy = {0};
    for (size_t i = 0; has_answer && i < finder->answer.count; i++) {
        const DrainConfig *drain = &finder->answer.items[i];
        DrainConfig each = {.from = arena_strdup(arena, drain->from),
                            .origin = drain->origin ? arena_strdup(arena, drain->origin) : NULL,
                            .origin_is_guess = drain->origin_is_guess};
        ARENA_APPEND(arena, copy.items, copy.count, each);
    }
    if (has_answer)
        *out = copy;
    else
        *err = finder->error;
    arena_free(finder->arena);
    held_config_release(finder->held);
    g_free(finder);
    return has_answer;
}
