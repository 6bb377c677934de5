/* store/causes/trends.c: reading the table trend. */
#include "store/causes/trends.h"

#include "base/clock.h"
#include "protobuf/proto.h"
#include "store/causes/causes.h"
#include "store/letters/owners.h"
#include "store/pg/statement.h"

typedef struct {
    int64_t key;
    uint64_t *counts;
} Series;

/* The rows are (key, bucket, letters), sorted by key. */
static Series *read_series(Rows *rows, Buckets buckets, Arena *arena, size_t *count)
{
    Series *series = ARENA_NEW(arena, Series, rows_count(rows));
    for (*count = 0; rows_next(rows);) {
        int64_t key = rows_int(rows);
        if (*count == 0 || series[*count - 1].key != key)
            series[(*count)++] = (Series){key, ARENA_NEW(arena, uint64_t, buckets.count)};
        int64_t bucket = rows_int(rows);
        series[*count - 1].counts[bucket] = (uint64_t)rows_int(rows);
    }
    return series;
}

static void read_reasons(Rows *rows, Buckets buckets, Arena *arena, GetTrendsResponse *out)
{
    const Series *series = read_series(rows, buckets, arena, &out->n_reasons);
    out->reasons = ARENA_NEW(arena, ReasonTrend *, out->n_reasons);
    for (size_t i = 0; i < out->n_reasons; i++) {
        ReasonTrend *trend = out->reasons[i] = PROTO_NEW(arena, reason_trend);
        trend->reason = (Reason)series[i].key;
        trend->counts = series[i].counts;
        trend->n_counts = buckets.count;
    }
}

static void read_causes(Rows *rows, Buckets buckets, Arena *arena, GetTrendsResponse *out)
{
    const Series *series = read_series(rows, buckets, arena, &out->n_causes);
    out->causes = ARENA_NEW(arena, CauseTrend *, out->n_causes);
    for (size_t i = 0; i < out->n_causes; i++) {
        CauseTrend *trend = out->causes[i] = PROTO_NEW(arena, cause_trend);
        trend->cause_id = cause_id_format(arena, series[i].key);
        trend->counts = series[i].counts;
        trend->n_counts = buckets.count;
    }
}

bool trends_read(Db *db, Buckets buckets, const int64_t *causes, size_t cause_count,
                 const Scope *scope, Arena *arena, GetTrendsResponse *out, Error *err)
{
    DbValue start = db_time(buckets.start_us);
    DbValue end = db_time(buckets.start_us + HOUR_US * buckets.hours * buckets.count);
    DbValue hours = db_int(buckets.hours);
    g_autoptr(Rows) by_reason = NULL;
    g_autoptr(Rows) by_cause = NULL;
    const Numbers *owned = NULL;
    if (!origins_owned(db, scope, arena, &owned, err) ||
        !db_query(db, sql_trends_by_reason, DB_VALUES(start, end, hours, db_numbers(arena, owned)),
                  &by_reason, err) ||
        !db_query(db, sql_trends_by_cause,
                  DB_VALUES(start, end, hours, db_ints(arena, causes, cause_count),
                            db_numbers(arena, owned)),
                  &by_cause, err))
        return error_wrap(err, "reading trends");
    out->start_time = timestamp_new(arena, buckets.start_us);
    read_reasons(by_reason, buckets, arena, out);
    read_causes(by_cause, buckets, arena, out);
    return true;
}
