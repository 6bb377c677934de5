/* replay/flight.h: a job's windows, from the claim through the publish to the record.
 * Two are held at most: while the broker has one, the one before is recorded and the next claimed.
 */
#pragma once
#include "base/telemetry.h"
#include "base/thread.h"
#include "replay/ruling.h"
#include "replay/sender.h"

typedef struct {
    Store *store;
    Telemetry telemetry;
    Lease lease;
    const Job *job; /* As it was when the worker took it. */
    Publishers *publishers;
    Signal *stop;

    Sender sender;
    Window *window;   /* Claimed, and not yet recorded. */
    bool is_stranded; /* Letters may be held that it could not record. */
    char full[512];   /* Says so, once a target has taken no more. */
} Flight;

/* Claims `next`, which it takes over, sends it after the window before, and records that one.
 * `*held` is how many letters it claimed. */
MUST_USE bool flight_launch(Flight *flight, Window *next, size_t *held, Error *err);
/* Waits for the window in flight, if any, and records it. */
MUST_USE bool flight_land(Flight *flight, Error *err);
