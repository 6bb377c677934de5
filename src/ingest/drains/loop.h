/* ingest/drains/loop.h: the messages of one receiver, through ingest to the acknowledgement. */
#pragma once
#include "base/thread.h"
#include "broker/driver.h"
#include "ingest/drains/budget.h"
#include "ingest/ingest.h"
#include "store/letters/preparer.h"

typedef struct BatchGroup BatchGroup;

/* Every subscription of the receiver is a DrainTask's. */
typedef struct {
    Receiver *receiver;
    Preparer *preparer; /* It may be replaced while the loop is empty. */
    Store *store;
    Ingest *ingest;
    Signal *stop;
    BudgetShare share;
    BatchGroup *filling; /* Either may be NULL. */
    BatchGroup *storing;
} DrainLoop;

/* Does what can be done, and waits a fifth of a second at most for more. After an error the loop
 * can only be finished. */
MUST_USE bool drain_loop_step(DrainLoop *loop, bool may_receive, Error *err);
/* All that was received is acknowledged. */
bool drain_loop_is_empty(const DrainLoop *loop);
/* The store has refused letters, and has not taken them since. */
bool drain_loop_is_holding(const DrainLoop *loop);
/* Waits for the letters that the writers have, and leaves all others to the broker. True when it
 * could acknowledge what was stored. */
bool drain_loop_finish(DrainLoop *loop, bool may_ack, Error *err);
