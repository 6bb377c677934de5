/* store/jobs/turns.h: lets one job at a time, on any replica, fill a target that has a limit. Two
 * that measured its depth together would both use the same room. */
#pragma once
#include "dlo/v1/letter.pb-c.h"
#include "store/store.h"

/* Turns are locks in a transaction of `*holder`, which begins as NULL. Releasing it ends them all.
 * It never waits, so jobs with several targets cannot deadlock. */
MUST_USE bool target_turn_take(Store *store, const Origin *target, Db **holder, bool *is_taken,
                               Error *err);
