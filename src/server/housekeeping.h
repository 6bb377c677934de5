/* server/housekeeping.h: the thread that does the store's chores once a minute. */
#pragma once
#include "config/live.h"
#include "store/store.h"

typedef struct Housekeeping Housekeeping;

Housekeeping *housekeeping_start(LiveConfig *live, Store *store);
void housekeeping_stop(Housekeeping *housekeeping);
