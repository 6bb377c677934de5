/* store/watch/gauges.c: from counters and indexes, so a scrape costs the same for any backlog. */
#include "store/watch/gauges.h"

#include "base/clock.h"
#include "letter/cause/queue_group.h"
#include "store/watch/names.h"

static const Metric open_letters = {"dlo_open_letters", METRIC_GAUGE, "Open letters, by origin.",
                                    .labels = {"broker", "queue"}, .sender_labels = 2};
static const Metric oldest_age = {
    "dlo_oldest_open_letter_age_seconds", METRIC_GAUGE,
    .help = "How long ago the oldest open letter was received; 0 when none is open."};
static const Metric jobs = {"dlo_jobs", METRIC_GAUGE,
                            "Jobs that are running, paused or awaiting approval.",
                            .labels = {"state"}};
static const Metric outbox_notices = {"dlo_outbox_notices", METRIC_GAUGE,
                                      "Notices that wait to be sent.", .labels = {"notifier"}};
static const Metric outbox_age = {"dlo_outbox_oldest_notice_age_seconds", METRIC_GAUGE,
                                  "How long the oldest of those has waited.",
                                  .labels = {"notifier"}};

static bool read_open_letters(Db *db, Arena *arena, Metrics *metrics, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_gauges_open_letters, DB_NO_VALUES, &rows, err))
        return false;
    while (rows_next(rows)) {
        const char *broker = rows_text(rows, arena);
        const char *queue = queue_group(arena, rows_text(rows, arena));
        metrics_add(metrics, &open_letters, LABELS(broker, queue), rows_real(rows));
    }
    return true;
}

static bool read_totals(Db *db, Metrics *metrics, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_gauges_totals, DB_NO_VALUES, &rows, err))
        return false;
    rows_next(rows);
    Id oldest = rows_id(rows);
    int64_t age_us = id_is_set(oldest) ? clock_now_us() - id_time_us(oldest) : 0;
    metrics_add(metrics, &oldest_age, NO_LABELS, (double)MAX(age_us, 0) / SECOND_US);
    metrics_add(metrics, &jobs, LABELS("running"), (double)rows_int(rows));
    metrics_add(metrics, &jobs, LABELS("paused"), (double)rows_int(rows));
    metrics_add(metrics, &jobs, LABELS("awaiting_approval"), (double)rows_int(rows));
    return true;
}

static bool read_outbox(Db *db, TextList notifiers, Arena *arena, Metrics *metrics, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_gauges_outbox, DB_VALUES(db_names(arena, notifiers)), &rows, err))
        return false;
    for (size_t i = 0; rows_next(rows); i++) {
        metrics_add(metrics, &outbox_notices, LABELS(notifiers.items[i]), (double)rows_int(rows));
        metrics_add(metrics, &outbox_age, LABELS(notifiers.items[i]), rows_real(rows));
    }
    return true;
}

bool gauges_read(Db *db, TextList notifiers, Metrics *metrics, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return read_open_letters(db, arena, metrics, err) && read_totals(db, metrics, err) &&
           read_outbox(db, notifiers, arena, metrics, err);
}
