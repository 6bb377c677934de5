/* store/intake/intake.h: the transaction that turns arrivals into stored letters. */
#pragma once
#include "config/live.h"
#include "letter/identity/arrival.h"
#include "store/store.h"

/* What became of an arrival. */
typedef struct {
    Id id; /* Its own new letter, the one that it completed, or the one that it repeats. */
    int64_t cause;
    bool duplicate;
    bool died_again; /* Its letter follows one that was replayed. */

    /* What a second attempt needs to find out whether the first one committed. */
    Id minted;
    Id doubted_batch;
} Receipt;

/* One writer's caches and buffers. */
typedef struct Intake Intake;
/* Each batch is stored by the config that is live when it begins. */
Intake *intake_new(LiveConfig *live);
void intake_free(Intake *intake);
/* Does ahead of time the part of `intake_store` that needs no database. */
void intake_prepare(Intake *intake, Arena *arena, Arrival *arrival);

/* Commits all or none; once true, senders may be acknowledged. Safe to repeat with the same
 * receipts, alone or among others. */
MUST_USE bool intake_store(Intake *intake, Db *db, Arrival *const *arrivals,
                           Receipt *const *receipts, size_t count, Error *err);
/* Does all that storing the arrival takes, but undoes it and commits nothing in its place. */
MUST_USE bool intake_rehearse(LiveConfig *live, Db *db, Arrival *arrival, Error *err);
