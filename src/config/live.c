/* config/live.c: a counted reference behind a lock. */
#include "config/live.h"

#include "base/clock.h"
#include "base/thread.h"

#include <stdatomic.h>

struct LiveConfig {
    pthread_mutex_t mutex;
    HeldConfig *_Atomic current;
    Error refusal; /* Its code is 0 when there is none. */
};

/* The count is not GLib's, whose atomic operations ThreadSanitizer cannot see. */
typedef struct {
    HeldConfig held;
    atomic_uint holds;
} CountedConfig;

HeldConfig *held_config_acquire(HeldConfig *held)
{
    ((CountedConfig *)held)->holds++;
    return held;
}

void held_config_release(HeldConfig *held)
{
    if (!held || --((CountedConfig *)held)->holds > 0)
        return;
    arena_free(held->arena);
    g_free(held);
}

LiveConfig *live_config_new(const Config *first)
{
    LiveConfig *live = g_new(LiveConfig, 1);
    *live = (LiveConfig){.mutex = PTHREAD_MUTEX_INITIALIZER};
    live_config_replace(live, NULL, first, (TextList){0});
    return live;
}

void live_config_free(LiveConfig *live)
{
    if (live)
        held_config_release(live->current);
    g_free(live);
}

void live_config_replace(LiveConfig *live, Arena *arena, const Config *config,
                         TextList restart_keys)
{
    CountedConfig *next = g_new(CountedConfig, 1);
    LOCK(&live->mutex);
    HeldConfig *before = live->current;
    *next = (CountedConfig){
        {config, arena, before ? before->generation + 1 : 1, clock_now_us(), restart_keys}, 1};
    live->current = &next->held;
    live->refusal.code = 0;
    held_config_release(before);
}

void live_config_refuse(LiveConfig *live, const Error *why)
{
    LOCK(&live->mutex);
    live->refusal = *why;
}

bool live_config_check_reload(LiveConfig *live, Error *why_not)
{
    LOCK(&live->mutex);
    if (live->refusal.code != 0)
        *why_not = live->refusal;
    return live->refusal.code == 0;
}

HeldConfig *live_config_hold(LiveConfig *live)
{
    LOCK(&live->mutex);
    return held_config_acquire(live->current);
}

bool live_config_is(const LiveConfig *live, const HeldConfig *held)
{
    return live->current == held;
}
