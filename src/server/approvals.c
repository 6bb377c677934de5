/* server/approvals.c: what fails is simply done on the next round. */
#include "server/approvals.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "store/jobs/unapproved.h"
#include "triage/erase_listed.h"

#define POLL_US (500 * MILLISECOND_US)
/* Without `approval`, only jobs from an earlier config can be left. */
#define IDLE_POLL_US (10 * SECOND_US)
#define SWEEP_US (10 * MINUTE_US)

struct Approvals {
    LiveConfig *live;
    Store *store;
    Archiver *archiver;
    Signal stop;
    pthread_t thread;
    int64_t looked_us;
    int64_t sweep_due_us;
};

static bool do_round(Approvals *approvals, bool *worked, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(approvals->live);
    int64_t now_us = clock_steady_us();
    bool is_busy = *worked || approval_applies(&held->config->approval, false);
    *worked = false;
    if (!is_busy && now_us - approvals->looked_us < IDLE_POLL_US)
        return true;
    approvals->looked_us = now_us;

    g_autoptr(Db) db = NULL;
    if (!store_acquire(approvals->store, &db, err) || !jobs_expire_unanswered(db, err))
        return false;
    if (now_us >= approvals->sweep_due_us) {
        approvals->sweep_due_us = now_us + SWEEP_US;
        if (!unapproved_sweep(db, err) || !erasure_lists_sweep(db, err))
            return false;
    }
    Archive archive = archiver_archive(approvals->archiver, held->config, db);
    if (!erase_approved(&archive, worked, err))
        return false;
    if (*worked)
        archiver_wake(approvals->archiver);
    return true;
}

static void *run(void *argument)
{
    Approvals *approvals = argument;
    bool worked = false;
    while (!signal_wait(&approvals->stop, worked ? MILLISECOND_US : POLL_US)) {
        Error err;
        if (!do_round(approvals, &worked, &err) && err.code != ERROR_UNAVAILABLE)
            log_warn("an expiry or an approved erasure failed", LOG_TEXT("error", err.message));
    }
    return NULL;
}

Approvals *approvals_start(LiveConfig *live, Store *store, Archiver *archiver)
{
    Approvals *approvals = g_new(Approvals, 1);
    *approvals = (Approvals){live, store, archiver, SIGNAL_INIT, .looked_us = clock_steady_us()};
    approvals->thread = thread_start("approvals", run, approvals);
    return approvals;
}

void approvals_stop(Approvals *approvals)
{
    if (!approvals)
        return;
    signal_raise(&approvals->stop);
    pthread_join(approvals->thread, NULL);
    g_free(approvals);
}
