/* server/housekeeping.h: the thread that does the store's chores once a minute. */
#pragma once
#include "config/config.h"
#include "store/store.h"

typedef struct Housekeeping Housekeeping;

Housekeeping *housekeeping_start(const Config *config, Store *store);
void housekeeping_stop(Housekeeping *housekeeping);
