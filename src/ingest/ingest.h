/* ingest/ingest.h: group commit. Writers store whatever is queued in one transaction. */
#pragma once
#include "store/intake/intake.h"
#include "telemetry/telemetry.h"

#define INGEST_WRITE_TIMEOUT_US (10 * SECOND_US)

typedef struct Ingest Ingest;

/* The arrivals of one call or one drained batch. It is the writers' from `ingest_submit` until
 * `done`. After a failure the same Submission may be submitted again, which is harmless even when
 * the failure was ERROR_IN_DOUBT. */
typedef struct Submission {
    Arrival *arrivals;
    Receipt *receipts; /* One for each arrival, zeroed at first. */
    size_t count;      /* At least 1. */
    Arena *arena;      /* Lasts as long as the arrivals, and takes what is prepared for them. */
    size_t bytes;      /* Roughly what the letters take. */
    /* May be NULL. A submission that nobody waits for is dropped, if it is still queued. */
    bool (*is_wanted)(void *context, Error *err);
    /* On a writer's thread, and must not block. `err` is NULL when every arrival is committed. */
    void (*done)(void *context, const Error *err);
    void *context;
} Submission;

Ingest *ingest_start(LiveConfig *live, Store *store, Telemetry telemetry);
/* Never blocks: callers bound what they have in flight. */
void ingest_submit(Ingest *ingest, Submission *submission);
/* Whether a batch has failed since this was last asked. */
bool ingest_take_failure(Ingest *ingest);
/* Finishes what is queued first. */
void ingest_stop(Ingest *ingest);
