/* config/changes.h: how two configs differ. A key is such as "brokers.rabbit.url"; no value is
 * named, since it may be a secret. */
#pragma once
#include "config/config.h"

TextList config_changes(Arena *arena, const Config *before, const Config *after);
/* Whether they have the same settings, drains and dialects. */
bool config_brokers_equal(const BrokerConfig *a, const BrokerConfig *b);

/* Gives each setting of `loaded` that needs a restart the value that it has in `started`, which
 * must outlive it. Returns the keys of those that had another. */
TextList config_keep_until_restart(Arena *arena, const Config *started, Config *loaded);
