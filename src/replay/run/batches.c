/* replay/run/batches.c: measure each target, send what it has room for, and measure it again. */
#include "replay/run/batches.h"

#include "base/failpoint.h"

typedef struct {
    EvictionGuard guard;
    bool tells_no_depth;
    /* The rest holds for one window. */
    const Origin *target;
    int64_t depth; /* -1 when it is not known. */
    bool has_consumers;
    int64_t room;
    int64_t unsent;
    int64_t confirmed; /* In the latest batch. */
} TargetDepth;

struct TargetDepths {
    GHashTable *by_name;
};

/* One call of batches_publish. */
typedef struct {
    Publisher *publisher;
    Window *window;
    Publication **publications;
    TargetDepth **publication_targets;
    size_t count;
    TargetDepth **targets;
    size_t target_count;
    bool has_ended; /* Nothing more may be sent. */
} Sending;

TargetDepths *target_depths_new(void)
{
    TargetDepths *depths = g_new(TargetDepths, 1);
    depths->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return depths;
}

void target_depths_free(TargetDepths *depths)
{
    if (depths)
        g_hash_table_unref(depths->by_name);
    g_free(depths);
}

static TargetDepth *depth_of(TargetDepths *depths, const Origin *target)
{
    g_autofree char *name =
        g_strdup_printf("%d%s/%s", target->topic, target->broker, target->queue);
    TargetDepth *depth = g_hash_table_lookup(depths->by_name, name);
    if (!depth)
        g_hash_table_insert(depths->by_name, g_steal_pointer(&name),
                            depth = g_new0(TargetDepth, 1));
    return depth;
}

static bool measure(const Sending *sending, TargetDepth *target, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const BrokerDriver *driver = sending->publisher->driver;
    QueueFacts facts = {.depth = -1};
    if (driver->may_evict && !target->tells_no_depth &&
        !driver->inspect(sending->publisher, target->target, arena, &facts, err))
        return false;
    target->tells_no_depth = facts.depth < 0 && facts.exists != FACT_NO;
    target->depth = facts.depth;
    target->has_consumers = facts.consumers != 0;
    return true;
}

static bool publish(Publisher *publisher, Publication *publications, size_t count, Arena *arena,
                    Error *err)
{
    if (FAILPOINT("replay.publish", ERROR_UNAVAILABLE, err))
        return false;
    bool reached = publisher->driver->publish(publisher, publications, count, arena, err);
    if (!FAILPOINT("replay.confirm", ERROR_IN_DOUBT, err))
        return reached;
    for (size_t i = 0; i < count; i++) {
        publications[i].outcome = OUTCOME_IN_DOUBT;
        publications[i].reason = "the confirm was lost";
    }
    return false;
}

static bool publish_batch(Sending *sending, Error *err)
{
    g_autofree Publication *batch = g_new(Publication, sending->count);
    g_autofree size_t *places = g_new(size_t, sending->count);
    size_t count = 0;
    for (size_t i = 0; i < sending->count; i++) {
        if (sending->publications[i]->outcome == OUTCOME_UNSENT &&
            sending->publication_targets[i]->room-- > 0) {
            places[count] = i;
            batch[count++] = *sending->publications[i];
        }
    }
    bool reached = publish(sending->publisher, batch, count, sending->window->arena, err);
    bool all_tried = true;
    for (size_t i = 0; i < count; i++) {
        *sending->publications[places[i]] = batch[i];
        sending->publication_targets[places[i]]->unsent--;
        sending->publication_targets[places[i]]->confirmed += batch[i].outcome == OUTCOME_CONFIRMED;
        sending->has_ended |= batch[i].target_full;
        all_tried &= batch[i].outcome != OUTCOME_UNSENT;
    }
    /* Stop if any was left unsent, or later letters would reach the target before it. */
    return reached &&
           (all_tried || error_set(err, ERROR_UNAVAILABLE, "it did not take every letter"));
}

static bool check_target(Sending *sending, TargetDepth *target, int64_t began_us, Error *err)
{
    DepthSample sample = {.depth_before = target->depth,
                          .confirmed = target->confirmed,
                          .is_last = sending->window->chunk.is_last && target->unsent == 0};
    if (target->depth < 0 || target->confirmed == 0)
        return true;
    if (!measure(sending, target, err))
        return false;
    int64_t measured_us = clock_steady_us();
    sample.depth_after = target->depth;
    sample.has_consumers = target->has_consumers;
    sample.elapsed_us = measured_us - began_us;
    int64_t rest_us = target->depth < 0 ? 0 : eviction_note_batch(&target->guard, sample);
    if (rest_us == 0)
        return true;
    g_usleep((gulong)MIN(rest_us, SECOND_US));
    if (!measure(sending, target, err))
        return false;
    if (target->depth >= 0 &&
        eviction_note_rest(&target->guard, target->depth, clock_steady_us() - measured_us)) {
        Window *window = sending->window;
        Evicted evicted = eviction_extent(&target->guard);
        Eviction eviction = {target->target, evicted, evicted.lost};
        ARENA_APPEND(window->arena, window->evictions, window->eviction_count, eviction);
        sending->has_ended = true;
    }
    return true;
}

static bool send_next_batch(Sending *sending, Error *err)
{
    for (size_t i = 0; i < sending->target_count; i++) {
        TargetDepth *target = sending->targets[i];
        target->confirmed = 0;
        target->room = target->depth < 0 ? INT64_MAX : eviction_room(&target->guard, target->depth);
    }
    int64_t began_us = clock_steady_us();
    if (!publish_batch(sending, err))
        return false;
    size_t unfinished = 0;
    for (size_t i = 0; i < sending->target_count; i++) {
        if (!check_target(sending, sending->targets[i], began_us, err))
            return false;
        if (sending->targets[i]->unsent > 0)
            sending->targets[unfinished++] = sending->targets[i];
    }
    sending->target_count = unfinished;
    return true;
}

bool batches_publish(TargetDepths *depths, Publisher *publisher, Window *window,
                     Publication **publications, size_t count, Error *err)
{
    Sending sending = {publisher,    window,
                       publications, ARENA_NEW(window->arena, TargetDepth *, count),
                       count,        .targets = ARENA_NEW(window->arena, TargetDepth *, count)};
    for (size_t i = 0; i < count; i++) {
        sending.publication_targets[i] = depth_of(depths, publications[i]->target);
        sending.publication_targets[i]->unsent = 0;
    }
    for (size_t i = 0; i < count; i++) {
        TargetDepth *target = sending.publication_targets[i];
        if (target->unsent++ > 0)
            continue;
        target->target = publications[i]->target;
        sending.targets[sending.target_count++] = target;
        if (!measure(&sending, target, err))
            return false;
    }
    while (sending.target_count > 0 && !sending.has_ended)
        if (!send_next_batch(&sending, err))
            return false;
    return true;
}
