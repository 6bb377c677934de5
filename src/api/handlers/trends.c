/* api/handlers/trends.c: checks a request for trends, and lays its buckets out up to now. */
#include "api/handlers/trend_service.h"

#include "base/clock.h"
#include "store/causes/causes.h"
#include "store/causes/trends.h"

enum {
    BUCKET_HOURS_MAX = 31 * 24,
    BUCKETS_DEFAULT = 24,
    BUCKETS_MAX = 200,
    CAUSES_MAX = 1000,
};

bool handle_get_trends(Call *call, Error *err)
{
    const GetTrendsRequest *request = call->request;
    if (request->bucket_hours > BUCKET_HOURS_MAX)
        return error_set(err, ERROR_INVALID, "bucket_hours is at most %d", BUCKET_HOURS_MAX);
    if (request->bucket_count > BUCKETS_MAX)
        return error_set(err, ERROR_INVALID, "bucket_count is at most %d", BUCKETS_MAX);
    if (request->n_cause_ids > CAUSES_MAX)
        return error_set(err, ERROR_INVALID, "cause_ids holds at most %d ids", CAUSES_MAX);
    int64_t *causes = ARENA_NEW(call->arena, int64_t, request->n_cause_ids);
    for (size_t i = 0; i < request->n_cause_ids; i++)
        if (!cause_id_parse(request->cause_ids[i], &causes[i], err))
            return error_wrap(err, "cause_ids[%zu]", i);

    Buckets buckets = {.hours = MAX(request->bucket_hours, 1),
                       .count = request->bucket_count ? request->bucket_count : BUCKETS_DEFAULT};
    int64_t next_hour = clock_now_us() / HOUR_US + 1;
    buckets.start_us = (next_hour - (int64_t)buckets.hours * buckets.count) * HOUR_US;
    g_autoptr(Db) db = NULL;
    return call_acquire_db(call, &db, err) &&
           trends_read(db, buckets, causes, request->n_cause_ids, call->arena, call->response, err);
}
