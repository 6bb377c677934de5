/* server/housekeeping.c: a chore that fails is simply done on the next round. */
#include "server/housekeeping.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "store/causes/causes.h"
#include "store/causes/lists.h"
#include "store/letters/business_keys.h"
#include "store/pg/health.h"
#include "store/upkeep.h"

struct Housekeeping {
    const Config *config;
    Store *store;
    Signal stop;
    pthread_t thread;
};

static bool do_chores(const Housekeeping *housekeeping, bool *more, Error *err)
{
    g_autoptr(Db) db = NULL;
    int64_t now_us = 0;
    return store_acquire(housekeeping->store, &db, err) && store_cautious_now(db, &now_us, err) &&
           upkeep_prepare_months(db, now_us, err) &&
           business_keys_register(db, &housekeeping->config->keys, err) &&
           upkeep_expire(db, housekeeping->config, now_us, more, err) &&
           kept_lists_expire(db, err) && causes_mark_idle(db, more, err);
}

static void *run(void *argument)
{
    Housekeeping *housekeeping = argument;
    bool more = false;
    do {
        Error err;
        more = false;
        if (!do_chores(housekeeping, &more, &err) && err.code != ERROR_UNAVAILABLE)
            log_warn("housekeeping failed", LOG_TEXT("error", err.message));
    } while (!signal_wait(&housekeeping->stop, more ? 200 * MILLISECOND_US : MINUTE_US));
    return NULL;
}

Housekeeping *housekeeping_start(const Config *config, Store *store)
{
    Housekeeping *housekeeping = g_new(Housekeeping, 1);
    *housekeeping = (Housekeeping){.config = config, .store = store, .stop = SIGNAL_INIT};
    housekeeping->thread = thread_start("housekeeping", run, housekeeping);
    return housekeeping;
}

void housekeeping_stop(Housekeeping *housekeeping)
{
    if (!housekeeping)
        return;
    signal_raise(&housekeeping->stop);
    pthread_join(housekeeping->thread, NULL);
    g_free(housekeeping);
}
