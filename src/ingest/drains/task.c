/* ingest/drains/task.c: a drain's state as its health shows it, and its pause after a failure. */
#include "ingest/drains/task.h"

#include "base/thread.h"

#define RETRY_FIRST_US (200 * MILLISECOND_US)
#define RETRY_LONGEST_US (5 * SECOND_US)
/* A subscription that lasted this long was sound, so the next one comes without a long wait. */
#define STEADY_US (30 * SECOND_US)

DrainTask *drain_task_new(const DrainConfig *drain, DrainHealth *health)
{
    DrainTask *task = g_new0(DrainTask, 1);
    task->subscription.drain = (DrainConfig){.from = g_strdup(drain->from),
                                             .origin = g_strdup(drain->origin),
                                             .origin_is_guess = drain->origin_is_guess};
    task->health = health;
    return task;
}

void drain_task_free(DrainTask *task)
{
    g_free((char *)task->subscription.drain.from);
    g_free((char *)task->subscription.drain.origin);
    g_free(task);
}

DrainTask *drain_task_of(Subscription *subscription)
{
    return (DrainTask *)subscription;
}

void drain_task_show_state(const DrainTask *task)
{
    if (task->is_holding)
        return;
    if (task->problem.code != 0)
        drain_health_set(task->health, DRAIN_STATE__DRAIN_STATE_DOWN, &task->problem);
    else
        drain_health_set(task->health, DRAIN_STATE__DRAIN_STATE_RUNNING, NULL);
}

void drain_task_back_off(DrainTask *task, const Error *why)
{
    int64_t now_us = clock_steady_us();
    drain_health_set(task->health, DRAIN_STATE__DRAIN_STATE_DOWN, why);
    if (task->subscription.state != SUBSCRIPTION_NONE && now_us - task->start_us > STEADY_US)
        task->failures = 0;
    task->subscription.state = SUBSCRIPTION_NONE;
    task->start_us = now_us + backoff_us(++task->failures, RETRY_FIRST_US, RETRY_LONGEST_US);
}
