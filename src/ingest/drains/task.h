/* ingest/drains/task.h: one drain, from when it is wanted until it has ended. */
#pragma once
#include "broker/receiver.h"
#include "ingest/drains/health.h"

#include <stdatomic.h>

typedef enum {
    TASK_UNPLACED,
    TASK_IN_LANE,
    TASK_EVICTED, /* Its lane has given it back, to be run on another connection. */
    TASK_ENDED,
} TaskPlace;

/* It is its lane's while it is TASK_IN_LANE, and the supervisor's otherwise. */
typedef struct {
    Subscription subscription;
    DrainHealth *health;
    _Atomic TaskPlace place;
    atomic_bool is_unwanted; /* The supervisor may set it at any time. */

    size_t held;     /* Letters that were received, and are not yet acknowledged. */
    bool is_holding; /* The store refuses them. */
    bool is_finishing;
    bool was_inspected;
    Error problem; /* Why its receiver leaves messages unread. Its code is 0 when it leaves none. */
    unsigned failures;
    unsigned suspicions; /* How often in a row it may have broken its connection. */
    int64_t start_us;    /* When it was subscribed, or else when it may be again. */
} DrainTask;

/* Copies `drain`. */
DrainTask *drain_task_new(const DrainConfig *drain, DrainHealth *health);
void drain_task_free(DrainTask *task);
DrainTask *drain_task_of(Subscription *subscription);

/* Running, unless it has a problem or the store refuses its letters. */
void drain_task_show_state(const DrainTask *task);
/* It has no subscription any more, and gets the next one after a pause. */
void drain_task_back_off(DrainTask *task, const Error *why);
