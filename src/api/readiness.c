/* api/readiness.c: a thread that pings the store. */
#include "api/readiness.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#include <stdatomic.h>

#define WHILE_READY_US SECOND_US
#define WHILE_DOWN_US (250 * MILLISECOND_US)

struct Readiness {
    Store *store;
    pthread_t thread;
    Signal ended;
    atomic_bool answers;
};

static void *watch_store(void *argument)
{
    Readiness *readiness = argument;
    bool answered = true;
    while (!signal_wait(&readiness->ended, readiness->answers ? WHILE_READY_US : WHILE_DOWN_US)) {
        Error err;
        readiness->answers = store_ping(readiness->store, &err);
        if (readiness->answers && !answered)
            log_info("ready again: the store takes writes");
        if (!readiness->answers && answered && !signal_is_raised(&readiness->ended))
            log_warn("not ready", LOG_TEXT("error", err.message));
        answered = readiness->answers;
    }
    return NULL;
}

Readiness *readiness_start(Store *store)
{
    Readiness *readiness = g_new0(Readiness, 1);
    Error ignored;
    readiness->store = store;
    readiness->ended = SIGNAL_INIT;
    readiness->answers = store_ping(store, &ignored);
    readiness->thread = thread_start("readiness", watch_store, readiness);
    return readiness;
}

void readiness_end(Readiness *readiness)
{
    signal_raise(&readiness->ended);
}

void readiness_free(Readiness *readiness)
{
    if (!readiness)
        return;
    readiness_end(readiness);
    pthread_join(readiness->thread, NULL);
    g_free(readiness);
}

bool readiness_is_ready(Readiness *readiness)
{
    return readiness->answers && !signal_is_raised(&readiness->ended);
}
