/* replay/run/replayer.c: the loop that takes and renews leases, whatever its workers wait for. */
#include "replay/run/replayer.h"

#include "base/log.h"
#include "replay/run/worker.h"

enum {
    WORKERS_MAX = 32
};
#define TICK_US (200 * MILLISECOND_US)
#define SWEEP_US (10 * SECOND_US)
/* An outage of the store makes every lease run out. The workers that still live get this long to
 * record their outcomes, before their letters are taken for lost and sent again. */
#define GRACE_US (3 * SECOND_US)

typedef struct {
    Replayer *replayer;
    Lease lease;
    pthread_t thread;
    Signal done;
} Run;

struct Replayer {
    LiveConfig *live;
    Store *store;
    Telemetry telemetry;
    Signal stop;
    Signal crowded; /* Every worker is taken. */
    pthread_t thread;
    /* The rest belongs to that thread. */
    Run *runs[WORKERS_MAX];
    size_t run_count;
    int64_t store_up_since_us; /* 0 while it is down. */
    int64_t next_sweep_us;
};

static void *run_job(void *argument)
{
    Run *run = argument;
    Replayer *replayer = run->replayer;
    worker_run(replayer->live, replayer->store, replayer->telemetry, run->lease, &replayer->stop,
               &replayer->crowded);
    signal_raise(&run->done);
    return NULL;
}

static void reap(Replayer *replayer)
{
    for (size_t i = replayer->run_count; i-- > 0;) {
        Run *run = replayer->runs[i];
        if (!signal_is_raised(&run->done))
            continue;
        pthread_join(run->thread, NULL);
        g_free(run);
        replayer->runs[i] = replayer->runs[--replayer->run_count];
    }
}

static bool take_due_jobs(Replayer *replayer, Db *db, Lease *leases, Error *err)
{
    bool take_over = clock_steady_us() - replayer->store_up_since_us > GRACE_US;
    while (replayer->run_count < WORKERS_MAX) {
        Lease lease;
        if (!job_lease_take(db, leases, replayer->run_count, take_over, &lease, err))
            return false;
        if (!id_is_set(lease.job))
            break;
        Run *run = g_new(Run, 1);
        *run = (Run){.replayer = replayer, .lease = lease, .done = SIGNAL_INIT};
        run->thread = thread_start("replay", run_job, run);
        leases[replayer->run_count] = lease;
        replayer->runs[replayer->run_count++] = run;
    }
    if (replayer->run_count == WORKERS_MAX)
        signal_raise(&replayer->crowded);
    else
        signal_clear(&replayer->crowded);
    return true;
}

static bool tick(Replayer *replayer, Error *err)
{
    Lease leases[WORKERS_MAX] = {0};
    for (size_t i = 0; i < replayer->run_count; i++)
        leases[i] = replayer->runs[i]->lease;
    g_autoptr(Db) db = NULL;
    if (!store_acquire_reserved(replayer->store, STATEMENT_TIMEOUT_US, &db, err) ||
        !job_leases_renew(db, leases, replayer->run_count, err))
        return false;
    if (signal_is_raised(&replayer->stop))
        return true;
    int64_t now_us = clock_steady_us();
    if (replayer->store_up_since_us == 0)
        replayer->store_up_since_us = now_us;
    if (!take_due_jobs(replayer, db, leases, err))
        return false;
    if (now_us < replayer->next_sweep_us)
        return true;
    replayer->next_sweep_us = now_us + SWEEP_US;
    return jobs_sweep(db, err);
}

static void *schedule(void *argument)
{
    Replayer *replayer = argument;
    bool was_well = true;
    while (!signal_is_raised(&replayer->stop) || replayer->run_count > 0) {
        Error err;
        int64_t began_us = clock_steady_us();
        bool is_well = tick(replayer, &err);
        /* Count a slow answer as an outage too: leases may have run out meanwhile. */
        if (!is_well || clock_steady_us() - began_us > GRACE_US)
            replayer->store_up_since_us = 0;
        if (!is_well && was_well)
            log_warn("jobs wait for the store", LOG_TEXT("error", err.message));
        was_well = is_well;
        if (signal_wait(&replayer->stop, TICK_US) && replayer->run_count > 0)
            signal_wait(&replayer->runs[0]->done, TICK_US);
        reap(replayer);
    }
    return NULL;
}

Replayer *replayer_start(LiveConfig *live, Store *store, Telemetry telemetry)
{
    Replayer *replayer = g_new(Replayer, 1);
    *replayer = (Replayer){.live = live,
                           .store = store,
                           .telemetry = telemetry,
                           .stop = SIGNAL_INIT,
                           .crowded = SIGNAL_INIT};
    replayer->thread = thread_start("replayer", schedule, replayer);
    return replayer;
}

void replayer_stop(Replayer *replayer)
{
    if (!replayer)
        return;
    signal_raise(&replayer->stop);
    pthread_join(replayer->thread, NULL);
    g_free(replayer);
}
