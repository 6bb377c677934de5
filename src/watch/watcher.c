/* watch/watcher.c: the table of chores, and a few threads for each. */
#include "watch/watcher.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "replay/route.h"
#include "store/watch/alerts.h"
#include "watch/chore.h"

TextList names_of(Arena *arena, const void *items, size_t count, size_t size)
{
    TextList names = {0};
    for (size_t i = 0; i < count; i++)
        ARENA_APPEND(arena, names.items, names.count,
                     *(const char *const *)((const char *)items + i * size));
    return names;
}

static bool sweep(ChoreContext *context, Error *err)
{
    g_autoptr(Db) db = NULL;
    int64_t given_up = 0;
    if (!store_acquire(context->store, &db, err) ||
        !watch_sweep(db, NAMES_OF(context->arena, context->config->rules),
                     NAMES_OF(context->arena, context->config->alerts), &given_up, &context->more,
                     err))
        return false;
    if (given_up > 0)
        log_error("gave up on notices after three days", LOG_NUMBER("notices", given_up));
    return true;
}

typedef struct {
    const char *name;
    Chore *chore;
    int64_t every_us;
    unsigned threads; /* More than one where a slow endpoint must not hold up the others. */
} ChoreSchedule;

static const ChoreSchedule schedules[] = {
    {"rules", run_due_rules, 200 * MILLISECOND_US, 1},
    {"compensations", post_compensation, SECOND_US, 4},
    {"abandoned", release_abandoned_letter, 2 * SECOND_US, 1},
    {"events", alert_on_events, SECOND_US, 1},
    {"conditions", alert_on_conditions, 2 * SECOND_US, 1},
    {"notices", deliver_notice, SECOND_US, 3},
    {"watch-sweep", sweep, MINUTE_US, 1},
};

typedef struct {
    Watcher *watcher;
    const ChoreSchedule *schedule;
    pthread_t thread;
} ChoreThread;

struct Watcher {
    LiveConfig *live;
    Store *store;
    Metrics *metrics;
    Signal stop;
    GPtrArray *runners;
};

static bool run_chore(const ChoreThread *runner, HttpClient *http, bool *more, Error *err)
{
    const Watcher *watcher = runner->watcher;
    g_autoptr(HeldConfig) held = live_config_hold(watcher->live);
    g_autoptr(Arena) arena = arena_new();
    ChoreContext context = {held->config, watcher->store, watcher->metrics, http, .arena = arena};
    bool done = runner->schedule->chore(&context, err);
    *more = done && context.more;
    return done;
}

static void *work(void *argument)
{
    const ChoreThread *runner = argument;
    g_autoptr(HttpClient) http = http_client_new();
    bool was_well = true;
    bool more = false;
    do {
        Error err;
        /* Log no outage of the store: ingest and the drains already do. */
        bool is_well = run_chore(runner, http, &more, &err) || err.code == ERROR_UNAVAILABLE;
        if (!is_well && was_well)
            log_warn("a chore failed", LOG_TEXT("chore", runner->schedule->name),
                     LOG_TEXT("error", err.message));
        was_well = is_well;
    } while (!signal_wait(&runner->watcher->stop, more ? 0 : runner->schedule->every_us));
    return NULL;
}

Watcher *watcher_start(LiveConfig *live, Store *store, Metrics *metrics)
{
    Watcher *watcher = g_new(Watcher, 1);
    *watcher = (Watcher){live, store, metrics, SIGNAL_INIT, g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++) {
        for (unsigned n = 0; n < schedules[i].threads; n++) {
            ChoreThread *runner = g_new(ChoreThread, 1);
            *runner = (ChoreThread){.watcher = watcher, .schedule = &schedules[i]};
            runner->thread = thread_start(schedules[i].name, work, runner);
            g_ptr_array_add(watcher->runners, runner);
        }
    }
    return watcher;
}

void watcher_stop(Watcher *watcher)
{
    if (!watcher)
        return;
    signal_raise(&watcher->stop);
    for (guint i = 0; i < watcher->runners->len; i++)
        pthread_join(((ChoreThread *)watcher->runners->pdata[i])->thread, NULL);
    g_ptr_array_unref(watcher->runners);
    g_free(watcher);
}

static bool check_send(const Config *config, const SendConfig *send, Error *err)
{
    TargetOverride detour = {.broker = send->broker ? send->broker : "",
                             .queue = send->to ? send->to : ""};
    return target_override_check(config, detour, "", err);
}

bool watcher_check(const Config *config, Error *err)
{
    for (size_t i = 0; i < config->rules.count; i++) {
        const RuleConfig *rule = &config->rules.items[i];
        if (rule->send && !check_send(config, rule->send, err))
            return error_wrap(err, "%s", rule->place);
    }
    return true;
}
