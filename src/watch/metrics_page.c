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
static const Metric ready = {"dlo_ready", METRIC_GAUGE,
                             .help = "1 when the store takes this replica's letters."};
static const Metric reload_refused = {"dlo_config_reload_refused", METRIC_GAUGE,
                                      .help =
                                          "1 when the last reload of the config changed nothing."};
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

struct MetricsPage {
    LiveConfig *live;
    Store *store;
    Metrics *metrics;
    int64_t started_at_us;
    pthread_mutex_t mutex;
    Metrics *gauges;
    int64_t stale_at_us;
};

MetricsPage *metrics_page_new(LiveConfig *live, Store *store, Metrics *metrics)
{
    MetricsPage *metrics_page = g_new(MetricsPage, 1);
    *metrics_page =
        (MetricsPage){live, store, metrics, clock_now_us(), .mutex = PTHREAD_MUTEX_INITIALIZER};
    metrics_add(metrics, &build_info, LABELS(DLO_VERSION), 1);
    return metrics_page;
}

void metrics_page_free(MetricsPage *metrics_page)
{
    if (metrics_page)
        metrics_free(metrics_page->gauges);
    g_free(metrics_page);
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

static bool read_archive(Db *db, const MetricsPage *metrics_page, const ArchiveConfig *archive,
                         Metrics *gauges, Error *err)
{
    if (!archive->url || !archive->automatic)
        return true;
    int64_t succeeded_at_us = 0;
    if (!archive_last_success(db, &succeeded_at_us, err))
        return false;
    /* Count from the start if no run has ever succeeded, so that an age alert fires. */
    int64_t age_us =
        clock_now_us() - (succeeded_at_us != 0 ? succeeded_at_us : metrics_page->started_at_us);
    metrics_add(gauges, &archive_age, NO_LABELS, (double)MAX(age_us, 0) / SECOND_US);
    return true;
}

static bool read_gauges(MetricsPage *metrics_page, Metrics *gauges, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(metrics_page->live);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    if (!store_acquire_reserved(metrics_page->store, STORE_TIMEOUT_US, &db, err))
        return false;
    return gauges_read(db, NAMES_OF(arena, held->config->notifiers), gauges, err) &&
           read_drains(db, held->config, arena, gauges, err) &&
           read_archive(db, metrics_page, &held->config->archive, gauges, err) &&
           read_rules(db, &held->config->rules, arena, gauges, err);
}

static void write_gauges(MetricsPage *metrics_page, GString *page)
{
    LOCK(&metrics_page->mutex);
    if (!metrics_page->gauges || clock_steady_us() >= metrics_page->stale_at_us) {
        g_autoptr(Metrics) gauges = metrics_new();
        Error err;
        bool is_up = read_gauges(metrics_page, gauges, &err);
        metrics_free(metrics_page->gauges);
        metrics_page->gauges = is_up ? g_steal_pointer(&gauges) : metrics_new();
        metrics_page->stale_at_us = clock_steady_us() + GAUGES_FRESH_US;
        metrics_add(metrics_page->gauges, &store_up, NO_LABELS, is_up);
    }
    metrics_write(metrics_page->gauges, page);
}

Bytes metrics_page_render(MetricsPage *metrics_page, bool is_ready, Arena *arena)
{
    g_autoptr(GString) page = g_string_new(NULL);
    g_autoptr(Metrics) own = metrics_new();
    metrics_add(own, &ready, NO_LABELS, is_ready);
    Error ignored;
    metrics_add(own, &reload_refused, NO_LABELS,
                !live_config_check_reload(metrics_page->live, &ignored));
    metrics_write(own, page);
    write_gauges(metrics_page, page);
    metrics_write(metrics_page->metrics, page);
    return bytes_copy(arena, bytes_of(page->str, page->len));
}
