/* watch/metrics_page.c: the page needs no token, so the store is asked at most once a second. */
#include "watch/metrics_page.h"

#include "base/clock.h"
#include "base/thread.h"
#include "store/archive/runs.h"
#include "store/intake/drains.h"
#include "store/watch/gauges.h"
#include "store/watch/rules.h"
#include "watch/chore.h"
#include "watch/rules/list.h"

#define GAUGES_FRESH_US SECOND_US
#define STORE_TIMEOUT_US (2 * SECOND_US)

static const Metric build_info = {"dlo_build_info", METRIC_GAUGE, "Always 1.",
                                  .labels = {"version"}};
static const Metric store_up = {"dlo_store_up", METRIC_GAUGE,
                                .help = "Whether this replica could read the store's gauges."};
static const Metric drain_state = {"dlo_drain_state", METRIC_GAUGE,
                                   "1 for the state that a drain is in, and 0 for the others.",
                                   .labels = {"broker", "queue", "state"}};
static const Metric drain_backlog = {"dlo_drain_backlog_messages", METRIC_GAUGE,
                                     "Messages that a drain has yet to store; absent when unknown.",
                                     .labels = {"broker", "queue"}};
static const Metric rule_letters = {"dlo_rule_letters_total", METRIC_COUNTER,
                                    "Letters that a rule has dealt with, on all replicas.",
                                    .labels = {"rule", "outcome"}};
static const Metric rule_waiting = {"dlo_rule_waiting_letters", METRIC_GAUGE,
                                    "Letters that wait for a rule's delay or webhook.",
                                    .labels = {"rule"}};
static const Metric archive_age = {"dlo_archive_age_seconds", METRIC_GAUGE,
                                   .help = "How long ago a run last archived all that was due."};

struct Scraper {
    const Config *config;
    LiveConfig *live;
    Store *store;
    Metrics *metrics;
    int64_t started_at_us;
    pthread_mutex_t mutex;
    Metrics *gauges;
    int64_t stale_at_us;
};

Scraper *scraper_new(const Config *config, LiveConfig *live, Store *store, Metrics *metrics)
{
    Scraper *scraper = g_new(Scraper, 1);
    *scraper =
        (Scraper){config, live, store, metrics, clock_now_us(), .mutex = PTHREAD_MUTEX_INITIALIZER};
    metrics_add(metrics, &build_info, LABELS(DLO_VERSION), 1);
    return scraper;
}

void scraper_free(Scraper *scraper)
{
    if (scraper)
        metrics_free(scraper->gauges);
    g_free(scraper);
}

static bool read_drains(Db *db, const Config *config, Arena *arena, Metrics *gauges, Error *err)
{
    Drain **drains = NULL;
    size_t count = 0;
    if (!drains_list(db, config, arena, &drains, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        const Drain *drain = drains[i];
        for (DrainState state = DRAIN_STATE__DRAIN_STATE_RUNNING;
             state <= DRAIN_STATE__DRAIN_STATE_STOPPED; state++) {
            const char *word = proto_enum_word(arena, &drain_state__descriptor, (int)state);
            metrics_add(gauges, &drain_state, LABELS(drain->broker, drain->queue, word),
                        drain->state == state);
        }
        if (drain->backlog_value_case != DRAIN__BACKLOG_VALUE__NOT_SET)
            metrics_add(gauges, &drain_backlog, LABELS(drain->broker, drain->queue),
                        (double)drain->backlog);
    }
    return true;
}

static bool read_rules(Db *db, const RuleList *list, Arena *arena, Metrics *gauges, Error *err)
{
    Rule **rules = rules_describe(arena, list);
    if (!rules_read_progress(db, rules, list->count, arena, err))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        const Rule *rule = rules[i];
        const char *name = rule->name;
        metrics_add(gauges, &rule_waiting, LABELS(name), (double)rule->waiting_count);
        metrics_add(gauges, &rule_letters, LABELS(name, "done"), (double)rule->done_count);
        metrics_add(gauges, &rule_letters, LABELS(name, "exhausted"),
                    (double)rule->exhausted_count);
        metrics_add(gauges, &rule_letters, LABELS(name, "too_old"), (double)rule->too_old_count);
        metrics_add(gauges, &rule_letters, LABELS(name, "unsendable"),
                    (double)rule->unsendable_count);
    }
    return true;
}

static bool read_archive(Db *db, const Scraper *scraper, Metrics *gauges, Error *err)
{
    if (!scraper->config->archive.url || !scraper->config->archive.automatic)
        return true;
    int64_t succeeded_at_us = 0;
    if (!archive_last_success(db, &succeeded_at_us, err))
        return false;
    /* Count from the start if no run has ever succeeded, so that an alert on the age still fires.
     */
    int64_t age_us =
        clock_now_us() - (succeeded_at_us != 0 ? succeeded_at_us : scraper->started_at_us);
    metrics_add(gauges, &archive_age, NO_LABELS, (double)MAX(age_us, 0) / SECOND_US);
    return true;
}

static bool read_gauges(Scraper *scraper, Metrics *gauges, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(scraper->live);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    if (!store_acquire_reserved(scraper->store, &db, err))
        return false;
    db_set_timeout(db, STORE_TIMEOUT_US);
    return gauges_read(db, NAMES_OF(arena, held->config->notifiers), gauges, err) &&
           read_drains(db, scraper->config, arena, gauges, err) &&
           read_archive(db, scraper, gauges, err) &&
           read_rules(db, &held->config->rules, arena, gauges, err);
}

static void write_gauges(Scraper *scraper, GString *page)
{
    LOCK(&scraper->mutex);
    if (!scraper->gauges || clock_steady_us() >= scraper->stale_at_us) {
        g_autoptr(Metrics) gauges = metrics_new();
        Error err;
        bool is_up = read_gauges(scraper, gauges, &err);
        metrics_free(scraper->gauges);
        scraper->gauges = is_up ? g_steal_pointer(&gauges) : metrics_new();
        scraper->stale_at_us = clock_steady_us() + GAUGES_FRESH_US;
        metrics_add(scraper->gauges, &store_up, NO_LABELS, is_up);
    }
    metrics_write(scraper->gauges, page);
}

Bytes scraper_page(Scraper *scraper, Arena *arena)
{
    g_autoptr(GString) page = g_string_new(NULL);
    write_gauges(scraper, page);
    metrics_write(scraper->metrics, page);
    return bytes_copy(arena, bytes_of(page->str, page->len));
}
