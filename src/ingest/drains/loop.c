/* ingest/drains/loop.c: one group of letters is received while the one before it is being stored.
 * With one group at the store at a time, letters get their ids in the order of their queue. */
#include "ingest/drains/loop.h"

#include "base/failpoint.h"
#include "ingest/drains/task.h"

enum {
    GROUP_LETTERS = 500,
    GROUP_BYTES = 6 << 20,
    /* A group may grow this far with the budget used up, so that no lane can starve another. */
    GROUP_ASSURED_BYTES = 1 << 20,
};

#define IDLE_WAIT_US (200 * MILLISECOND_US)
#define BUSY_WAIT_US (5 * MILLISECOND_US)
#define RETRY_FIRST_US (200 * MILLISECOND_US)
#define RETRY_LONGEST_US (5 * SECOND_US)
#define STORE_TIMEOUT_US (5 * SECOND_US)

/* The letters that are stored in one submission, of any of the receiver's drains. */
struct BatchGroup {
    Arena *arena;
    Batch batch;
    Receipt *receipts; /* NULL while it is being filled. */
    size_t bytes;
    Submission submission;
    bool is_submitted;
    int64_t submit_us; /* When it was submitted, or else when it may be again. */
    unsigned failures;
    Signal done;
    bool failed;
    Error error;
};

static void group_done(void *context, const Error *err)
{
    BatchGroup *group = context;
    group->failed = err != NULL;
    if (err)
        group->error = *err;
    signal_raise(&group->done);
}

static BatchGroup *group_new(void)
{
    BatchGroup *group = g_new0(BatchGroup, 1);
    group->arena = arena_new();
    group->done = SIGNAL_INIT;
    return group;
}

static size_t group_count(const BatchGroup *group)
{
    return group ? group->batch.count : 0;
}

static size_t group_bytes(const BatchGroup *group)
{
    return group ? group->bytes : 0;
}

static DrainTask *task_at(const BatchGroup *group, size_t index)
{
    return drain_task_of(group->batch.tickets[index].subscription);
}

static void group_free(BatchGroup *group)
{
    for (size_t i = 0; i < group->batch.count; i++)
        task_at(group, i)->held--;
    arena_free(group->arena);
    g_free(group);
}

/* The broker delivers the letters of a lost subscription again, so storing them now would make
 * duplicates, and acknowledging them is no longer possible. A group that is left empty is freed. */
static void drop_lost(BatchGroup **place)
{
    BatchGroup *group = *place;
    if (!group || group->is_submitted)
        return;
    Batch *batch = &group->batch;
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (subscription_is_lost(batch->tickets[i].subscription)) {
            task_at(group, i)->held--;
            continue;
        }
        if (group->receipts)
            group->receipts[kept] = group->receipts[i];
        batch->arrivals[kept] = batch->arrivals[i];
        batch->tickets[kept++] = batch->tickets[i];
    }
    batch->count = kept;
    if (kept == 0)
        g_clear_pointer(place, group_free);
}

/* What has been read already is in the budget, and only moves. */
static size_t room_to_fill(const DrainLoop *loop)
{
    size_t bytes = group_bytes(loop->filling);
    size_t allowed = CLAMP(bytes + budget_room(&loop->share) + loop->receiver->waiting_bytes,
                           GROUP_ASSURED_BYTES, GROUP_BYTES);
    return group_count(loop->filling) < GROUP_LETTERS && bytes < allowed ? allowed - bytes : 0;
}

static bool fill(DrainLoop *loop, size_t room, int64_t wait_us, Error *err)
{
    BatchLimits limits = {GROUP_LETTERS - group_count(loop->filling), room, wait_us};
    g_autoptr(Arena) arena = arena_new();
    Batch batch = {0};
    if (!loop->receiver->driver->receive(loop->receiver, limits, arena, &batch, err))
        return false;
    if (batch.count == 0)
        return true;
    if (FAILPOINT("drain.receive", ERROR_UNAVAILABLE, err))
        return false;
    BatchGroup *group = loop->filling = loop->filling ? loop->filling : group_new();
    for (size_t i = 0; i < batch.count; i++) {
        Arrival *arrival = &batch.arrivals[i];
        /* Here, so that it is done while PostgreSQL works on the group before. */
        arrival->prepared = preparer_run(loop->preparer, arena, arrival->letter);
        batch_add(group->arena, &group->batch, *arrival, batch.tickets[i]);
        drain_task_of(batch.tickets[i].subscription)->held++;
    }
    arena_adopt(group->arena, g_steal_pointer(&arena));
    group->bytes = arena_size(group->arena);
    return true;
}

static void submit(DrainLoop *loop)
{
    BatchGroup *group = loop->storing;
    if (!group->receipts)
        group->receipts = ARENA_NEW(group->arena, Receipt, group_count(group));
    group->submission = (Submission){.arrivals = group->batch.arrivals,
                                     .receipts = group->receipts,
                                     .count = group_count(group),
                                     .arena = group->arena,
                                     .bytes = group->bytes,
                                     .done = group_done,
                                     .context = group};
    signal_clear(&group->done);
    group->is_submitted = true;
    group->submit_us = clock_steady_us();
    ingest_submit(loop->ingest, &group->submission);
}

/* Of each stream's last letter. A stream whose position is not saved must start again. */
static void save_positions(const DrainLoop *loop, const BatchGroup *group)
{
    g_autoptr(GHashTable) saved = g_hash_table_new(NULL, NULL);
    g_autoptr(Db) db = NULL;
    Error err = {0};
    for (size_t i = group->batch.count; i-- > 0;) {
        const Ticket *ticket = &group->batch.tickets[i];
        Subscription *subscription = ticket->subscription;
        if (!ticket->position || !g_hash_table_add(saved, subscription))
            continue;
        /* A store that has failed once is not waited for again. */
        if (err.code == ERROR_UNAVAILABLE ||
            (!db && !store_acquire_reserved(loop->store, STORE_TIMEOUT_US, &db, &err)) ||
            !drain_position_save(db, loop->receiver->broker->name, subscription->drain.from,
                                 *ticket->position, &err))
            subscription_fail(subscription, &err);
    }
}

static void count_stored(const BatchGroup *group)
{
    for (size_t i = 0; i < group->batch.count; i++) {
        DrainTask *task = task_at(group, i);
        drain_health_count(task->health, group->batch.arrivals[i].letter, &group->receipts[i]);
        if (task->is_holding) {
            task->is_holding = false;
            drain_task_show_state(task);
        }
    }
}

/* Counts the committed group and, if the receiver still stands, acknowledges it. */
static bool finish_storing(DrainLoop *loop, bool may_ack, Error *err)
{
    Receiver *receiver = loop->receiver;
    if (may_ack)
        save_positions(loop, loop->storing);
    Ticket *tickets = ARENA_NEW(loop->storing->arena, Ticket, group_count(loop->storing));
    size_t count = 0;
    for (size_t i = 0; may_ack && i < group_count(loop->storing); i++)
        if (!subscription_is_lost(loop->storing->batch.tickets[i].subscription))
            tickets[count++] = loop->storing->batch.tickets[i];
    bool acked =
        count == 0 ||
        WITH_FAILPOINTS("drain.ack", receiver->driver->ack(receiver, tickets, count, err), err);
    count_stored(loop->storing);
    g_clear_pointer(&loop->storing, group_free);
    return acked;
}

static void show_holding(const BatchGroup *group, const Error *why)
{
    for (size_t i = 0; i < group_count(group); i++) {
        task_at(group, i)->is_holding = true;
        drain_health_set(task_at(group, i)->health, DRAIN_STATE__DRAIN_STATE_HOLDING, why);
    }
}

/* Nothing goes back to the broker however long the store refuses: each return would count against
 * a quorum queue's delivery limit. */
static bool follow_store(DrainLoop *loop, Error *err)
{
    BatchGroup *group = loop->storing;
    if (!group->is_submitted) {
        if (clock_steady_us() >= group->submit_us)
            submit(loop);
        return true;
    }
    if (!signal_is_raised(&group->done))
        return true;
    if (!group->failed)
        return finish_storing(loop, true, err);
    show_holding(group, &group->error);
    show_holding(loop->filling, &group->error);
    group->is_submitted = false;
    group->submit_us =
        clock_steady_us() + backoff_us(++group->failures, RETRY_FIRST_US, RETRY_LONGEST_US);
    return true;
}

static bool hold(DrainLoop *loop, Error *err)
{
    return loop->receiver->driver->hold(loop->receiver, budget_room(&loop->share), err);
}

static bool wait_for_store(DrainLoop *loop, size_t room, Error *err)
{
    BatchGroup *group = loop->storing;
    bool is_late = group->failures > 0 || clock_steady_us() > group->submit_us + IDLE_WAIT_US;
    if (!is_late && room > 0) {
        size_t before = group_count(loop->filling);
        if (!fill(loop, room, 0, err))
            return false;
        if (group_count(loop->filling) == before)
            signal_wait(&group->done, BUSY_WAIT_US);
        return true;
    }
    return signal_wait(group->is_submitted ? &group->done : loop->stop, IDLE_WAIT_US) ||
           hold(loop, err);
}

static bool step(DrainLoop *loop, bool may_receive, Error *err)
{
    drop_lost(&loop->storing);
    if (loop->storing && !follow_store(loop, err))
        return false;
    size_t room = may_receive ? room_to_fill(loop) : 0;
    bool sound = loop->storing
                     ? wait_for_store(loop, room, err)
                     : room == 0 || fill(loop, room, loop->filling ? 0 : IDLE_WAIT_US, err);
    drop_lost(&loop->filling);
    if (sound && !loop->storing && loop->filling) {
        loop->storing = g_steal_pointer(&loop->filling);
        submit(loop);
    }
    return sound;
}

bool drain_loop_step(DrainLoop *loop, bool may_receive, Error *err)
{
    bool sound = step(loop, may_receive, err);
    budget_settle(&loop->share, group_bytes(loop->filling) + group_bytes(loop->storing) +
                                    loop->receiver->waiting_bytes);
    return sound;
}

bool drain_loop_is_empty(const DrainLoop *loop)
{
    return !loop->filling && !loop->storing;
}

bool drain_loop_is_holding(const DrainLoop *loop)
{
    return loop->storing && loop->storing->failures > 0;
}

bool drain_loop_finish(DrainLoop *loop, bool may_ack, Error *err)
{
    BatchGroup *group = loop->storing;
    while (group && group->is_submitted && !signal_wait(&group->done, IDLE_WAIT_US))
        may_ack = may_ack && loop->receiver->driver->hold(loop->receiver, 0, err);
    bool acked = !group || group->failed || finish_storing(loop, may_ack, err);
    g_clear_pointer(&loop->storing, group_free);
    g_clear_pointer(&loop->filling, group_free);
    return may_ack && acked;
}
