/* config/live.c: a counted reference behind a lock. */
#include "config/live.h"

#include "base/thread.h"

struct LiveConfig {
    pthread_mutex_t mutex;
    HeldConfig *current;
};

static void free_arena_of(void *held)
{
    arena_free(((HeldConfig *)held)->arena);
}

HeldConfig *held_config_acquire(HeldConfig *held)
{
    return g_atomic_rc_box_acquire(held);
}

void held_config_release(HeldConfig *held)
{
    if (held)
        g_atomic_rc_box_release_full(held, free_arena_of);
}

LiveConfig *live_config_new(const Config *first)
{
    LiveConfig *live = g_new(LiveConfig, 1);
    *live = (LiveConfig){.mutex = PTHREAD_MUTEX_INITIALIZER};
    live_config_replace(live, NULL, first);
    return live;
}

void live_config_free(LiveConfig *live)
{
    if (live)
        held_config_release(live->current);
    g_free(live);
}

void live_config_replace(LiveConfig *live, Arena *arena, const Config *config)
{
    HeldConfig *next = g_atomic_rc_box_new(HeldConfig);
    *next = (HeldConfig){config, arena};
    LOCK(&live->mutex);
    held_config_release(live->current);
    live->current = next;
}

HeldConfig *live_config_hold(LiveConfig *live)
{
    LOCK(&live->mutex);
    return g_atomic_rc_box_acquire(live->current);
}
