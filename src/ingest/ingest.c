/* ingest/ingest.c: the queue of submissions, and the writers that empty it. There is no timer: a
 * batch is whatever gathered while the last one was being committed. */
#include "ingest/ingest.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "ingest/telemetry.h"

enum {
    WRITERS = 2,
    /* A transaction costs as much as dozens of letters, so a second writer starts only for this
     * many. Fewer wait for the writer at work. */
    SECOND_WRITER_LETTERS = 128,
    BATCH_LETTERS = 1000,
    BATCH_BYTES = 8 << 20,
    ATTEMPTS = 3
};
#define WRITE_TIMEOUT_US (10 * SECOND_US)

struct Ingest {
    const Config *config;
    LiveConfig *live;
    Store *store;
    Telemetry telemetry;
    pthread_t writers[WRITERS];
    pthread_mutex_t mutex;
    pthread_cond_t queued;
    GQueue queue;
    size_t queued_letters;
    unsigned writing;
    bool stopping;
    bool failing;
};

static bool fits(const GQueue *batch, size_t letters, size_t bytes, const Submission *next)
{
    return batch->length == 0 ||
           (letters + next->count <= BATCH_LETTERS && bytes + next->bytes <= BATCH_BYTES);
}

static bool needs_a_writer(const Ingest *ingest)
{
    return ingest->queue.length > 0 &&
           (ingest->writing == 0 || ingest->queued_letters >= SECOND_WRITER_LETTERS);
}

/* False when there is nothing more to do. */
static bool take_batch(Ingest *ingest, bool was_writing, GQueue *batch)
{
    LOCK(&ingest->mutex);
    ingest->writing -= was_writing;
    while (!needs_a_writer(ingest) && !ingest->stopping)
        pthread_cond_wait(&ingest->queued, &ingest->mutex);
    size_t letters = 0;
    size_t bytes = 0;
    const Submission *next = NULL;
    while ((next = g_queue_peek_head(&ingest->queue)) && fits(batch, letters, bytes, next)) {
        letters += next->count;
        bytes += next->bytes;
        g_queue_push_tail_link(batch, g_queue_pop_head_link(&ingest->queue));
    }
    ingest->queued_letters -= letters;
    ingest->writing += batch->length > 0;
    return batch->length > 0;
}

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
    if (!store_acquire_reserved(ingest->store, &db, err))
        return false;
    db_set_timeout(db, WRITE_TIMEOUT_US);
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

/* Logs only the changes, since an outage fails thousands of batches. Those who queued behind a
 * store that is out of reach are told at once, in `refused`. */
static void note_outcome(Ingest *ingest, const Error *err, GQueue *refused)
{
    LOCK(&ingest->mutex);
    if (err && !ingest->failing)
        log_error("cannot store letters", LOG_TEXT("error", err->message));
    if (!err && ingest->failing)
        log_info("storing letters again");
    ingest->failing = err != NULL;
    if (err && err->code == ERROR_UNAVAILABLE) {
        *refused = ingest->queue;
        g_queue_init(&ingest->queue);
        ingest->queued_letters = 0;
    }
}

static void *run_writer(void *argument)
{
    Ingest *ingest = argument;
    Intake *intake = intake_new(ingest->config, ingest->live);
    GQueue batch = G_QUEUE_INIT;
    for (bool wrote = false; take_batch(ingest, wrote, &batch); wrote = true) {
        drop_unwanted(&batch);
        if (batch.length == 0)
            continue;
        Error err;
        int64_t began_us = clock_steady_us();
        const Error *failure = write_batch(ingest, intake, &batch, &err) ? NULL : &err;
        ingest_note_batch(ingest->telemetry, &batch, !failure, clock_steady_us() - began_us);
        GQueue refused = G_QUEUE_INIT;
        note_outcome(ingest, failure, &refused);
        finish(&batch, failure);
        finish(&refused, failure);
    }
    intake_free(intake);
    return NULL;
}

Ingest *ingest_start(const Config *config, LiveConfig *live, Store *store, Telemetry telemetry)
{
    Ingest *ingest = g_new0(Ingest, 1);
    ingest->config = config;
    ingest->live = live;
    ingest->store = store;
    ingest->telemetry = telemetry;
    pthread_mutex_init(&ingest->mutex, NULL);
    pthread_cond_init(&ingest->queued, NULL);
    for (size_t i = 0; i < WRITERS; i++)
        ingest->writers[i] = thread_start("writer", run_writer, ingest);
    return ingest;
}

void ingest_submit(Ingest *ingest, Submission *submission)
{
    LOCK(&ingest->mutex);
    g_queue_push_tail(&ingest->queue, submission);
    ingest->queued_letters += submission->count;
    if (needs_a_writer(ingest))
        pthread_cond_signal(&ingest->queued);
}

static void tell_writers_to_stop(Ingest *ingest)
{
    LOCK(&ingest->mutex);
    ingest->stopping = true;
    pthread_cond_broadcast(&ingest->queued);
}

void ingest_stop(Ingest *ingest)
{
    tell_writers_to_stop(ingest);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(ingest->writers[i], NULL);
    g_free(ingest);
}
