/* config/live.h: the config as it was last loaded, for what a reload may change: rules, alerts and
 * notifiers. Safe from any thread. */
#pragma once
#include "config/config.h"

typedef struct LiveConfig LiveConfig;

/* `first` must outlive it. */
LiveConfig *live_config_new(const Config *first);
void live_config_free(LiveConfig *live);
/* Takes over `arena`, which `config` points into. */
void live_config_replace(LiveConfig *live, Arena *arena, const Config *config);

/* Keeps one config alive across reloads: g_autoptr(HeldConfig) held = live_config_hold(live); */
typedef struct {
    const Config *config;
    Arena *arena;
} HeldConfig;
HeldConfig *live_config_hold(LiveConfig *live);
/* One more hold on the same config. */
HeldConfig *held_config_acquire(HeldConfig *held);
void held_config_release(HeldConfig *held);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeldConfig, held_config_release)
