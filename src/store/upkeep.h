/* store/upkeep.h: the store's chores. Any number of replicas may do them at once. */
#pragma once
#include "config/config.h"
#include "store/store.h"

/* Makes this month's partitions and the next's. */
MUST_USE bool upkeep_prepare_months(Db *db, int64_t now_us, Error *err);
/* Deletes a chunk of what has outlived its window; `*more` says that there may be more. */
MUST_USE bool upkeep_expire(Db *db, const Config *config, int64_t now_us, bool *more, Error *err);
