/* server/retainer.c: the entries take turns, a batch each, so that a long pass holds up no other.
 * A reload starts them all anew. */
#include "server/retainer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "triage/retention.h"
#include "triage/retention_due.h"

#define POLL_US (250 * MILLISECOND_US)
#define RETRY_US (2 * SECOND_US)

static const Metric deleted_total = {"dlo_retention_letters_total", METRIC_COUNTER,
                                     .help = "Handled letters that retention has deleted."};

typedef struct {
    RetentionPass pass;
    int64_t due_us;
    int64_t looked_us; /* The time of the pass's steps that deleted nothing. */
    unsigned failures;
} Schedule;

struct Retainer {
    LiveConfig *live;
    Store *store;
    Metrics *metrics;
    Signal stop;
    pthread_t thread;
    HeldConfig *held;
    Schedule *schedules; /* For each of its entries. */
};

/* True when the config has changed. */
static bool follow_config(Retainer *retainer)
{
    g_autoptr(HeldConfig) latest = live_config_hold(retainer->live);
    if (latest == retainer->held)
        return false;
    held_config_release(retainer->held);
    retainer->held = g_steal_pointer(&latest);
    const Config *config = retainer->held->config;
    g_free(retainer->schedules);
    retainer->schedules = g_new0(Schedule, config->retention.count);
    for (size_t i = 0; i < config->retention.count; i++)
        retainer->schedules[i].pass = (RetentionPass){.config = config, .index = i};
    return true;
}

static void take_turn(Retainer *retainer, Schedule *schedule)
{
    RetentionPass *pass = &schedule->pass;
    const RetentionConfig *entry = &pass->config->retention.items[pass->index];
    int64_t began_us = clock_steady_us();
    uint64_t deleted_before = pass->deleted;
    g_autoptr(Db) db = NULL;
    Error err;
    if (!store_acquire(retainer->store, &db, &err) || !retention_step(db, pass, &err)) {
        if (err.code != ERROR_UNAVAILABLE)
            log_warn("retention failed", LOG_TEXT("match", entry->match),
                     LOG_TEXT("error", err.message));
        schedule->due_us =
            clock_steady_us() + backoff_us(++schedule->failures, RETRY_US, MINUTE_US);
        return;
    }
    int64_t now_us = clock_steady_us();
    schedule->failures = 0;
    schedule->looked_us += pass->deleted == deleted_before ? now_us - began_us : 0;
    metrics_add(retainer->metrics, &deleted_total, NO_LABELS,
                (double)(pass->deleted - deleted_before));
    if (!pass->is_finished)
        return;
    if (pass->deleted > 0)
        log_info("retention deleted letters", LOG_TEXT("match", entry->match),
                 LOG_NUMBER("letters", pass->deleted));
    *schedule = (Schedule){.pass = {.config = pass->config, .index = pass->index},
                           .due_us = now_us + retention_rest_us(entry, schedule->looked_us)};
}

/* True when an entry had its turn. The config is looked at before each, so that an entry which a
 * reload took out deletes no further batch. */
static bool take_turns(Retainer *retainer)
{
    bool worked = false;
    follow_config(retainer);
    for (size_t i = 0; i < retainer->held->config->retention.count; i++) {
        if (signal_is_raised(&retainer->stop) || follow_config(retainer))
            return true;
        if (clock_steady_us() < retainer->schedules[i].due_us)
            continue;
        take_turn(retainer, &retainer->schedules[i]);
        worked = true;
    }
    return worked;
}

static void *run(void *argument)
{
    Retainer *retainer = argument;
    while (!signal_wait(&retainer->stop, take_turns(retainer) ? MILLISECOND_US : POLL_US))
        continue;
    return NULL;
}

Retainer *retainer_start(LiveConfig *live, Store *store, Metrics *metrics)
{
    Retainer *retainer = g_new(Retainer, 1);
    *retainer = (Retainer){.live = live, .store = store, .metrics = metrics, .stop = SIGNAL_INIT};
    retainer->thread = thread_start("retention", run, retainer);
    return retainer;
}

void retainer_stop(Retainer *retainer)
{
    if (!retainer)
        return;
    signal_raise(&retainer->stop);
    pthread_join(retainer->thread, NULL);
    held_config_release(retainer->held);
    g_free(retainer->schedules);
    g_free(retainer);
}
