/* search/trends.c: failures over time, by reason and by cause. */
#include "search/search.h"

#include "base/clock.h"
#include "store/causes/causes.h"
#include "store/causes/trends.h"

enum {
    BUCKET_HOURS_MAX = 31 * 24,
    BUCKETS_DEFAULT = 24,
    BUCKETS_MAX = 200,
    CAUSES_MAX = 1000,
};

bool search_trends(Reader *reader, const GetTrendsRequest *request, GetTrendsResponse *out,
                   Error *err)
{
    if (request->bucket_hours > BUCKET_HOURS_MAX)
        return error_set(err, ERROR_INVALID, "bucket_hours is at most %d", BUCKET_HOURS_MAX);
    if (request->bucket_count > BUCKETS_MAX)
        return error_set(err, ERROR_INVALID, "bucket_count is at most %d", BUCKETS_MAX);
    if (request->n_cause_ids > CAUSES_MAX)
        return error_set(err, ERROR_INVALID, "cause_ids holds at most %d ids", CAUSES_MAX);
    int64_t *causes = ARENA_NEW(reader->arena, int64_t, request->n_cause_ids);
    for (size_t i = 0; i < request->n_cause_ids; i++)
        if (!cause_id_parse(request->cause_ids[i], &causes[i], err))
            return error_wrap(err, "cause_ids[%zu]", i);

    Buckets buckets = {.hours = MAX(request->bucket_hours, 1),
                       .count = request->bucket_count ? request->bucket_count : BUCKETS_DEFAULT};
    int64_t next_hour = clock_now_us() / HOUR_US + 1;
    buckets.start_us = (next_hour - (int64_t)buckets.hours * buckets.count) * HOUR_US;
    return reader_connect(reader, err) &&
           trends_read(reader->db, buckets, causes, request->n_cause_ids, reader->caller.scope,
                       reader->arena, out, err);
}
