/* config/changes.h: which settings a reload has read but cannot apply. */
#pragma once
#include "config/config.h"

/* The keys, such as "brokers.rabbit.url", whose values differ and take effect only at a start. It
 * names no value, which may be a secret. A NULL follows the last. */
TextList config_changes_needing_restart(Arena *arena, const Config *running, const Config *loaded);
