/* server/housekeeping.c: a chore that fails is simply done on the next round. */
#include "server/housekeeping.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "store/causes/aliases.h"
#include "store/causes/causes.h"
#include "store/causes/lists.h"
#include "store/conversion/conversion.h"
#include "store/letters/business_keys.h"
#include "store/pg/health.h"
#include "store/upkeep.h"

struct Housekeeping {
    LiveConfig *live;
    Store *store;
    Signal stop;
    pthread_t thread;
};

static bool do_chores(const Housekeeping *housekeeping, bool *more, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(housekeeping->live);
    g_autoptr(Db) db = NULL;
    int64_t now_us = 0;
    return store_acquire(housekeeping->store, &db, err) && store_cautious_now(db, &now_us, err) &&
           upkeep_prepare_months(db, now_us, err) &&
           business_keys_register_late(db, &held->config->keys, err) &&
           upkeep_expire(db, held->config, now_us, more, err) && kept_lists_expire(db, err) &&
           causes_mark_idle(db, more, err) && aliases_find(db, SECOND_US, more, err);
}

/* For a second at a time, which with the pause between rounds leaves room for other work. */
static bool convert_old_letters(Housekeeping *housekeeping, bool *more, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(housekeeping->live);
    g_autoptr(Db) db = NULL;
    int64_t until_us = clock_steady_us() + SECOND_US;
    if (!store_acquire(housekeeping->store, &db, err))
        return false;
    do {
        if (!conversion_step(db, held->config, more, err))
            return false;
    } while (*more && clock_steady_us() < until_us && !signal_is_raised(&housekeeping->stop));
    return true;
}

static void note_failure(const char *what, const Error *err)
{
    if (err->code != ERROR_UNAVAILABLE)
        log_warn(what, LOG_TEXT("error", err->message));
}

static void *run(void *argument)
{
    Housekeeping *housekeeping = argument;
    int64_t chores_due_us = 0;
    int64_t rest_us = 0;
    do {
        Error err;
        bool has_more_chores = false;
        bool is_converting = false;
        if (clock_steady_us() >= chores_due_us) {
            if (!do_chores(housekeeping, &has_more_chores, &err))
                note_failure("housekeeping failed", &err);
            chores_due_us = has_more_chores ? 0 : clock_steady_us() + MINUTE_US;
        }
        rest_us = MINUTE_US;
        if (!convert_old_letters(housekeeping, &is_converting, &err)) {
            note_failure("letters of 0.1.0 could not be converted", &err);
            rest_us = 5 * SECOND_US;
        } else if (is_converting || has_more_chores) {
            rest_us = 200 * MILLISECOND_US;
        }
    } while (!signal_wait(&housekeeping->stop, rest_us));
    return NULL;
}

Housekeeping *housekeeping_start(LiveConfig *live, Store *store)
{
    Housekeeping *housekeeping = g_new(Housekeeping, 1);
    *housekeeping = (Housekeeping){.live = live, .store = store, .stop = SIGNAL_INIT};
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
