/* api/readiness.c: a thread that watches the store, and the outcome of real writes.
 *
 * A failed batch is only a suspicion, since one odd letter can fail too. A trial write decides. It
 * is repeated until it passes, because a replica that is not ready is sent no letters that could
 * show that all is well again. A healthy store gets no trial writes, only looks that lock nothing.
 */
#include "api/readiness.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "ingest/trial.h"
#include "store/intake/rights.h"
#include "store/pg/health.h"

#define ROUND_US SECOND_US
#define ROUND_WITHOUT_ANSWER_US (250 * MILLISECOND_US)

struct Readiness {
    LiveConfig *live;
    Store *store;
    Ingest *ingest;
    pthread_t thread;
    Signal ended;
    pthread_mutex_t mutex;
    Error problem; /* Under the mutex. Its code is 0 when there is none. */

    /* The thread's own. */
    bool store_answers;
    bool has_seen_room;
    bool needs_trial;
};

static bool may_go_on(void *context, Error *err)
{
    Readiness *readiness = context;
    return !signal_is_raised(&readiness->ended) ||
           error_set(err, ERROR_UNAVAILABLE, "dlo is stopping");
}

static bool examine_store(Readiness *readiness, Error *err)
{
    g_autoptr(Db) db = NULL;
    readiness->store_answers = store_ping(readiness->store, err);
    if (!readiness->store_answers ||
        !store_acquire_reserved(readiness->store, INGEST_WRITE_TIMEOUT_US, &db, err))
        return false;
    db_set_watch(db, may_go_on, readiness);
    /* A restart must not make a replica ready while the disk is still full. */
    readiness->has_seen_room = readiness->has_seen_room || store_check_room(db, err);
    if (!readiness->has_seen_room)
        return false;
    if (!ingest_take_failure(readiness->ingest) && !readiness->needs_trial)
        return intake_check_rights(db, err);
    readiness->needs_trial = !trial_write(readiness->live, db, err);
    return !readiness->needs_trial;
}

static ErrorCode replace_problem(Readiness *readiness, const Error *problem)
{
    LOCK(&readiness->mutex);
    ErrorCode before = readiness->problem.code;
    readiness->problem = *problem;
    return before;
}

static void refresh(Readiness *readiness)
{
    Error err;
    bool is_ready = examine_store(readiness, &err);
    bool was_ready = replace_problem(readiness, is_ready ? &(Error){0} : &err) == 0;
    if (is_ready && !was_ready)
        log_info("ready again: the store takes writes");
    if (!is_ready && was_ready && !signal_is_raised(&readiness->ended))
        log_warn("not ready", LOG_TEXT("error", err.message));
}

static void *watch_store(void *argument)
{
    Readiness *readiness = argument;
    while (!signal_wait(&readiness->ended,
                        readiness->store_answers ? ROUND_US : ROUND_WITHOUT_ANSWER_US))
        refresh(readiness);
    return NULL;
}

Readiness *readiness_start(LiveConfig *live, Store *store, Ingest *ingest)
{
    Readiness *readiness = g_new(Readiness, 1);
    *readiness = (Readiness){.live = live,
                             .store = store,
                             .ingest = ingest,
                             .ended = SIGNAL_INIT,
                             .mutex = PTHREAD_MUTEX_INITIALIZER};
    refresh(readiness);
    readiness->thread = thread_start("readiness", watch_store, readiness);
    return readiness;
}

void readiness_end(Readiness *readiness)
{
    signal_raise(&readiness->ended);
}

void readiness_free(Readiness *readiness)
{
    readiness_end(readiness);
    pthread_join(readiness->thread, NULL);
    g_free(readiness);
}

bool readiness_check(Readiness *readiness, Error *why_not)
{
    if (!may_go_on(readiness, why_not))
        return false;
    LOCK(&readiness->mutex);
    if (readiness->problem.code == 0)
        return true;
    *why_not = readiness->problem;
    return false;
}

bool readiness_is_ready(Readiness *readiness)
{
    Error ignored;
    return readiness_check(readiness, &ignored);
}
