/* ingest/ingest.c: the writers, who store a batch and then tell its senders. */
#include "ingest/ingest.h"

#include "base/clock.h"
#include "base/log.h"
#include "ingest/queue.h"
#include "ingest/telemetry.h"

#include <stdatomic.h>

enum {
    WRITERS = 2,
    ATTEMPTS = 3
};

struct Ingest {
    LiveConfig *live;
    Store *store;
    Telemetry telemetry;
    pthread_t writers[WRITERS];
    Queue queue;
    atomic_bool failing;
    atomic_bool has_failed; /* Since ingest_take_failure. */
    atomic_bool in_doubt;   /* A commit went unconfirmed, and may_write has not passed since. */
};

static void finish(GQueue *submissions, const Error *err)
{
    for (Submission *submission = NULL; (submission = g_queue_pop_head(submissions));)
        submission->done(submission->context, err);
}

static void drop_unwanted(GQueue *batch)
{
    for (guint left = batch->length; left > 0; left--) {
        Submission *submission = g_queue_pop_head(batch);
        Error err;
        if (!submission->is_wanted || submission->is_wanted(submission->context, &err))
            g_queue_push_tail(batch, submission);
        else
            submission->done(submission->context, &err);
    }
}

static bool write_once(Ingest *ingest, Intake *intake, const GQueue *batch, Error *err)
{
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new();
    g_autoptr(GPtrArray) receipts = g_ptr_array_new();
    for (const GList *link = batch->head; link; link = link->next) {
        const Submission *submission = link->data;
        for (size_t i = 0; i < submission->count; i++) {
            g_ptr_array_add(arrivals, &submission->arrivals[i]);
            g_ptr_array_add(receipts, &submission->receipts[i]);
        }
    }
    g_autoptr(Db) db = NULL;
    if (!store_acquire_reserved(ingest->store, INGEST_WRITE_TIMEOUT_US, &db, err))
        return false;
    return intake_store(intake, db, (Arrival **)arrivals->pdata, (Receipt **)receipts->pdata,
                        arrivals->len, err);
}

/* A deadlock or a cut connection is over at once, so it is tried again. A server that does not
 * answer is not waited for twice, except to learn the outcome of a commit. */
static bool write_batch(Ingest *ingest, Intake *intake, const GQueue *batch, Error *err)
{
    int64_t patience_ends_us = clock_steady_us() + 2 * SECOND_US;
    bool in_doubt = false;
    for (int attempt = 1; !write_once(ingest, intake, batch, err); attempt++) {
        bool again = err->code == ERROR_IN_DOUBT ||
                     (err->code == ERROR_UNAVAILABLE && clock_steady_us() < patience_ends_us);
        in_doubt |= err->code == ERROR_IN_DOUBT;
        if (in_doubt)
            atomic_store(&ingest->in_doubt, true);
        if (again && attempt < ATTEMPTS)
            continue;
        if (in_doubt)
            error_wrap(err,
                       "the letter may or may not be stored, so retry with an idempotency key");
        err->code = in_doubt ? ERROR_IN_DOUBT : err->code;
        return false;
    }
    return true;
}

/* While a standby is away every batch would be committed on the primary alone, and so be in doubt,
 * and each retry without a key would be one more letter. So after one such batch none is written
 * until a commit is confirmed again. */
static bool may_write(Ingest *ingest, Error *err)
{
    if (!atomic_load(&ingest->in_doubt))
        return true;
    g_autoptr(Db) db = NULL;
    if (!store_acquire_reserved(ingest->store, INGEST_WRITE_TIMEOUT_US, &db, err))
        return false;
    if (!db_check_standbys(db, err))
        return false;
    atomic_store(&ingest->in_doubt, false);
    return true;
}

/* Logs only the changes, since an outage fails thousands of batches. */
static void note_outcome(Ingest *ingest, const Error *err)
{
    bool was_failing = atomic_exchange(&ingest->failing, err != NULL);
    if (err)
        atomic_store(&ingest->has_failed, true);
    if (err && !was_failing)
        log_error("cannot store letters", LOG_TEXT("error", err->message));
    if (!err && was_failing)
        log_info("storing letters again");
}

/* Those who queued behind a store that is out of reach join the batch, to be told at once. */
static bool store_batch(Ingest *ingest, Intake *intake, GQueue *batch, Error *err)
{
    int64_t began_us = clock_steady_us();
    bool stored = may_write(ingest, err) && write_batch(ingest, intake, batch, err);
    ingest_note_batch(ingest->telemetry, batch, stored, clock_steady_us() - began_us);
    note_outcome(ingest, stored ? NULL : err);
    if (!stored && err->code == ERROR_UNAVAILABLE)
        queue_take_all(&ingest->queue, batch);
    return stored;
}

static void *run_writer(void *argument)
{
    Ingest *ingest = argument;
    Intake *intake = intake_new(ingest->live);
    GQueue batch = G_QUEUE_INIT;
    while (queue_take_batch(&ingest->queue, intake, &batch)) {
        drop_unwanted(&batch);
        Error err;
        bool stored = batch.length == 0 || store_batch(ingest, intake, &batch, &err);
        finish(&batch, stored ? NULL : &err);
        queue_end_batch(&ingest->queue);
    }
    intake_free(intake);
    return NULL;
}

Ingest *ingest_start(LiveConfig *live, Store *store, Telemetry telemetry)
{
    Ingest *ingest = g_new0(Ingest, 1);
    ingest->live = live;
    ingest->store = store;
    ingest->telemetry = telemetry;
    ingest->queue = QUEUE_INIT;
    for (size_t i = 0; i < WRITERS; i++)
        ingest->writers[i] = thread_start("writer", run_writer, ingest);
    return ingest;
}

void ingest_submit(Ingest *ingest, Submission *submission)
{
    queue_add(&ingest->queue, submission);
}

bool ingest_take_failure(Ingest *ingest)
{
    return atomic_exchange(&ingest->has_failed, false);
}

void ingest_stop(Ingest *ingest)
{
    queue_close(&ingest->queue);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(ingest->writers[i], NULL);
    g_free(ingest);
}
