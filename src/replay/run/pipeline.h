/* replay/run/pipeline.h: a job's windows, from the claim through the publish to the record.
 * Two are held at most: while a thread publishes and records one, the worker claims the next. */
#pragma once
#include "base/thread.h"
#include "replay/publishers.h"
#include "replay/run/batches.h"
#include "telemetry/telemetry.h"

#include <stdatomic.h>

typedef struct {
    Store *store;
    Telemetry telemetry;
    Lease lease;
    const Job *job; /* As it was when the worker took it. */
    Publishers *publishers;
    TargetDepths *depths;
    Signal *stop;

    Window *window; /* Claimed. It and the publishers are the thread's until that is joined. */
    pthread_t thread;
    Error trouble; /* The thread's. Once its code is set, nothing more is sent. */
    atomic_bool has_unrecorded_letters; /* Letters may be held that it could not record. */
    char full[512];                     /* Says so, once a target has taken no more. */
    bool has_evicted;                   /* The job has then paused itself. */
} Pipeline;

/* Claims `next`, which it takes over, and has it sent once the window before is recorded.
 * `*held` is how many letters it claimed. */
MUST_USE bool pipeline_send(Pipeline *pipeline, Window *next, size_t *held, Error *err);
/* Waits until the window in flight, if any, is recorded. */
MUST_USE bool pipeline_wait(Pipeline *pipeline, Error *err);
