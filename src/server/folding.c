/* server/folding.c: each read of a count pays for the deltas, so they are folded every second. */
#include "server/folding.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "store/causes/tally.h"

struct Folding {
    Store *store;
    Signal stop;
    pthread_t thread;
};

static void *run(void *argument)
{
    Folding *folding = argument;
    for (bool was_failing = false; !signal_wait(&folding->stop, SECOND_US);) {
        g_autoptr(Db) db = NULL;
        Error err;
        bool is_failing =
            !(store_acquire(folding->store, &db, &err) && tallies_fold_pending(db, &err)) &&
            err.code != ERROR_UNAVAILABLE;
        if (is_failing && !was_failing)
            log_warn("counts could not be folded", LOG_TEXT("error", err.message));
        was_failing = is_failing;
    }
    return NULL;
}

Folding *folding_start(Store *store)
{
    Folding *folding = g_new(Folding, 1);
    *folding = (Folding){.store = store, .stop = SIGNAL_INIT};
    folding->thread = thread_start("folding", run, folding);
    return folding;
}

void folding_stop(Folding *folding)
{
    if (!folding)
        return;
    signal_raise(&folding->stop);
    pthread_join(folding->thread, NULL);
    g_free(folding);
}
