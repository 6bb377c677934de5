/* job/pace.c: a job's pace: its limits, its steps, and a token bucket. */
#include "job/pace.h"

#include "protobuf/proto.h"

#include <math.h>

#define RATE_MIN 0.001
#define RATE_MAX 1e9
#define WATCH_DEFAULT_US (30 * SECOND_US)
#define MAX_DEATHS_DEFAULT 20
#define STEP_GROWTH 10
/* What an estimate assumes where nothing slower was asked for. */
#define ASSUMED_RATE 5000.0
/* Letters go in batches of this many seconds' worth. */
#define BATCH_S 0.05
/* A job that fell behind makes up for this many seconds at most, so it never floods a target. */
#define CATCH_UP_S 0.5

bool rate_check(const char *field, double rate, Error *err)
{
    return rate == 0 || (rate >= RATE_MIN && rate <= RATE_MAX) ||
           error_set(err, ERROR_INVALID, "%s must be from %g to %.0f a second, or 0 for no limit",
                     field, RATE_MIN, RATE_MAX);
}

int64_t span_us(const Duration *span)
{
    return span->seconds * SECOND_US + span->nanos / 1000;
}

Duration *span_new(Arena *arena, int64_t length_us)
{
    Duration *span = PROTO_NEW(arena, duration);
    span->seconds = length_us / SECOND_US;
    span->nanos = (int32_t)(length_us % SECOND_US * 1000);
    return span;
}

bool span_read(const char *field, const Duration *span, int64_t *out_us, Error *err)
{
    if (span->seconds < 0 || span->nanos < 0 || span->seconds > 366 * DAY_US / SECOND_US)
        return error_set(err, ERROR_INVALID, "%s must be from 0 to a year", field);
    *out_us = span_us(span);
    return true;
}

bool pace_resolve(Arena *arena, const Pace *pace, Pace **out, Error *err)
{
    Pace *resolved = pace ? proto_copy(arena, pace) : PROTO_NEW(arena, pace);
    if (resolved->max_deaths_value_case != PACE__MAX_DEATHS_VALUE_MAX_DEATHS) {
        resolved->max_deaths_value_case = PACE__MAX_DEATHS_VALUE_MAX_DEATHS;
        resolved->max_deaths = MAX_DEATHS_DEFAULT;
    }
    int64_t watch_us = WATCH_DEFAULT_US;
    if (!rate_check("pace.rate", resolved->rate, err) ||
        (resolved->watch && !span_read("pace.watch", resolved->watch, &watch_us, err)))
        return false;
    if (watch_us == 0)
        return error_set(err, ERROR_INVALID, "pace.watch must be longer than 0");
    if (!(resolved->max_deaths >= 0 && resolved->max_deaths <= 100))
        return error_set(err, ERROR_INVALID, "pace.max_deaths must be from 0 to 100 percent");
    resolved->watch = span_new(arena, watch_us);
    *out = resolved;
    return true;
}

uint64_t pace_step_size(const Pace *pace, int64_t step)
{
    uint64_t size = pace->canary ? pace->canary : UINT64_MAX;
    for (int64_t i = 0; i < step && size < UINT64_MAX; i++)
        size = size > UINT64_MAX / STEP_GROWTH ? UINT64_MAX : size * STEP_GROWTH;
    return size;
}

int64_t pace_estimate_us(const Pace *pace, uint64_t letters)
{
    double rate = pace->rate > 0 ? MIN(pace->rate, ASSUMED_RATE) : ASSUMED_RATE;
    int64_t estimate_us = (int64_t)((double)letters / rate * (double)SECOND_US);
    for (int64_t step = 0; letters > pace_step_size(pace, step); step++) {
        letters -= pace_step_size(pace, step);
        estimate_us += span_us(pace->watch);
    }
    return estimate_us;
}

uint64_t pacer_allowance(Pacer *pacer, double rate, int64_t now_us, int64_t *wait_us)
{
    if (rate == 0) {
        *pacer = (Pacer){0};
        return UINT64_MAX;
    }
    double batch = MAX(1, floor(rate * BATCH_S));
    double elapsed_s = (double)(now_us - pacer->updated_us) / (double)SECOND_US;
    pacer->earned = pacer->updated_us
                        ? MIN(pacer->earned + elapsed_s * rate, batch + rate * CATCH_UP_S)
                        : batch;
    pacer->updated_us = now_us;
    if (pacer->earned >= batch)
        return (uint64_t)pacer->earned;
    *wait_us = (int64_t)ceil((batch - pacer->earned) / rate * (double)SECOND_US);
    return 0;
}

void pacer_spend(Pacer *pacer, uint64_t letters)
{
    pacer->earned -= (double)letters;
}
