/* config/live.h: the config as it was last loaded. Each unit of work, such as a call, a batch or a
 * chore, holds one config from its start to its end. Safe from any thread. */
#pragma once
#include "config/config.h"

typedef struct LiveConfig LiveConfig;

/* `first` must outlive it. */
LiveConfig *live_config_new(const Config *first);
void live_config_free(LiveConfig *live);
/* Takes over `arena`, which `config` and `restart_keys` point into. */
void live_config_replace(LiveConfig *live, Arena *arena, const Config *config,
                         TextList restart_keys);
/* Notes why a reload changed nothing, until one succeeds. */
void live_config_refuse(LiveConfig *live, const Error *why);
/* False, with the reason, when the last reload was refused. */
bool live_config_check_reload(LiveConfig *live, Error *why_not);

/* Keeps one config alive across reloads: g_autoptr(HeldConfig) held = live_config_hold(live); */
typedef struct {
    const Config *config;
    Arena *arena;
    uint64_t generation; /* 1 for the first config, and one more with each reload. */
    int64_t loaded_at_us;
    TextList restart_keys; /* Settings whose new values in the file wait for a restart. */
} HeldConfig;
HeldConfig *live_config_hold(LiveConfig *live);
/* False once a reload has replaced it. It takes no lock. */
bool live_config_is(const LiveConfig *live, const HeldConfig *held);
/* One more hold on the same config. */
HeldConfig *held_config_acquire(HeldConfig *held);
void held_config_release(HeldConfig *held);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeldConfig, held_config_release)
