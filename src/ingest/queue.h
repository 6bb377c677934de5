/* ingest/queue.h: the submissions that wait for a writer, and what each writer does next.
 * There is no timer: a batch is whatever gathered while the last one was being committed. */
#pragma once
#include "base/thread.h"
#include "ingest/ingest.h"

typedef struct {
    GQueue submissions;
    size_t letters;
    size_t bytes;
} Waiting;

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    Waiting fresh;
    Waiting prepared;
    unsigned writing;
    bool is_closed;
} Queue;
#define QUEUE_INIT                                                                                 \
    ((Queue){.mutex = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER})

void queue_add(Queue *queue, Submission *submission);
/* Waits for a batch. Call `queue_end_batch` after it, and then come back. While another writer
 * waits for PostgreSQL, this one prepares what has come. False once the queue is closed and empty.
 */
bool queue_take_batch(Queue *queue, Intake *intake, GQueue *batch);
void queue_end_batch(Queue *queue);
/* Moves every waiting submission to `out`. */
void queue_take_all(Queue *queue, GQueue *out);
void queue_close(Queue *queue);
