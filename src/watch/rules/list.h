/* watch/rules/list.h: the config's rules as the API shows them. */
#pragma once
#include "config/watch.h"
#include "dlo/v1/watch_service.pb-c.h"

/* Without their counts. Nothing in them points into the config. */
Rule **rules_describe(Arena *arena, const RuleList *rules);
