/* job/rise.h: how many more letters come from a job's targets than came anyway. Pure.
 * A consumer may fail a replay under another message's name, so such a rise counts as deaths. */
#pragma once
#include "base/clock.h"

/* How far back the background is looked for. */
#define BACKGROUND_US (512 * SECOND_US)

/* When each letter that is no known second death came, from `from_us` up to `to_us`. */
typedef struct {
    int64_t from_us;
    int64_t to_us;
    const int64_t *times_us;
    size_t count;
} Failures;

/* Those of `during` that a steady background, seen in `before` and still going on, does not
 * explain. A burst before the job, such as the incident itself, is no background. */
uint64_t rise_above_background(const Failures *before, const Failures *during);
