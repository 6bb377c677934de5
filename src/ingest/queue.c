/* ingest/queue.c: one writer keeps PostgreSQL busy, and another joins if it falls behind. */
#include "ingest/queue.h"

enum {
    BATCH_LETTERS = 1000,
    BATCH_BYTES = 8 << 20,
    /* PostgreSQL idles while these are prepared, so the rest is left to the other writer. */
    FRESH_BATCH_LETTERS = 64,
    /* A transaction costs as much as dozens of letters, so a second one is begun only for this
     * many. */
    SECOND_WRITER_LETTERS = 400,
    /* Fewer are not worth waking a thread for. */
    PREPARE_LETTERS = 8,
};

static void push(Waiting *waiting, Submission *submission)
{
    g_assert(submission->count > 0); /* The queue counts letters to know that it has work. */
    g_queue_push_tail(&waiting->submissions, submission);
    waiting->letters += submission->count;
    waiting->bytes += submission->bytes;
}

/* NULL when none is waiting. */
static Submission *pop(Waiting *waiting)
{
    Submission *submission = g_queue_pop_head(&waiting->submissions);
    waiting->letters -= submission ? submission->count : 0;
    waiting->bytes -= submission ? submission->bytes : 0;
    return submission;
}

static Waiting *oldest(Queue *queue)
{
    return queue->prepared.letters > 0 ? &queue->prepared : &queue->fresh;
}

/* Preparing makes a copy that admission has not counted, so it runs one batch ahead at most. */
static bool needs_a_writer(Queue *queue)
{
    return (queue->writing == 0 && oldest(queue)->letters > 0) ||
           queue->prepared.letters >= SECOND_WRITER_LETTERS || queue->prepared.bytes >= BATCH_BYTES;
}

static void wake_if_needed(Queue *queue)
{
    if (needs_a_writer(queue) || queue->fresh.letters >= PREPARE_LETTERS)
        pthread_cond_signal(&queue->has_work);
}

void queue_add(Queue *queue, Submission *submission)
{
    LOCK(&queue->mutex);
    push(&queue->fresh, submission);
    wake_if_needed(queue);
}

/* Lets go of the mutex meanwhile. */
static void prepare_one(Queue *queue, Intake *intake)
{
    Submission *submission = pop(&queue->fresh);
    pthread_mutex_unlock(&queue->mutex);
    for (size_t i = 0; i < submission->count; i++)
        intake_prepare(intake, submission->arena, &submission->arrivals[i]);
    pthread_mutex_lock(&queue->mutex);
    push(&queue->prepared, submission);
}

bool queue_take_batch(Queue *queue, Intake *intake, GQueue *batch)
{
    LOCK(&queue->mutex);
    while (!needs_a_writer(queue) && !queue->is_closed) {
        if (queue->fresh.letters > 0)
            prepare_one(queue, intake);
        else
            pthread_cond_wait(&queue->has_work, &queue->mutex);
    }
    Waiting *from = oldest(queue);
    size_t most = from == &queue->fresh ? FRESH_BATCH_LETTERS : BATCH_LETTERS;
    size_t letters = 0;
    size_t bytes = 0;
    for (const Submission *next = NULL; (next = g_queue_peek_head(&from->submissions));) {
        letters += next->count;
        bytes += next->bytes;
        if (batch->length > 0 && (letters > most || bytes > BATCH_BYTES))
            break;
        g_queue_push_tail(batch, pop(from));
    }
    queue->writing += batch->length > 0;
    wake_if_needed(queue);
    return batch->length > 0;
}

void queue_end_batch(Queue *queue)
{
    LOCK(&queue->mutex);
    g_assert(queue->writing > 0);
    queue->writing--;
}

void queue_take_all(Queue *queue, GQueue *out)
{
    LOCK(&queue->mutex);
    for (Submission *submission = NULL; (submission = pop(oldest(queue)));)
        g_queue_push_tail(out, submission);
}

void queue_close(Queue *queue)
{
    LOCK(&queue->mutex);
    queue->is_closed = true;
    pthread_cond_broadcast(&queue->has_work);
}
