/* watch/alerts/match.h: an alert's `match`, held against what is not a letter. */
#pragma once
#include "config/watch.h"

/* False for a muted cause. */
bool alert_covers_cause(const AlertConfig *alert, const Cause *cause);
bool alert_covers_queue(const AlertConfig *alert, const char *broker, const char *queue);
