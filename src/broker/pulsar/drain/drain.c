/* broker/pulsar/drain/drain.c: the trouble of one topic does not stop the drain's others. */
#include "broker/pulsar/drain/drain.h"

#include "base/clock.h"
#include "base/log.h"
#include "broker/pulsar/drain/choice.h"
#include "broker/pulsar/drain/owner.h"

/* Listing a namespace takes longer the more topics it has. */
#define REVIEW_PAUSE_FACTOR 20
#define REVIEW_PAUSE_MAX_US (30 * SECOND_US)
#define ADMIN_REST_US MINUTE_US

static void free_consumer(void *consumer)
{
    if (consumer)
        pulsar_consumer_free(consumer);
}

PulsarDrain *pulsar_drain_new(PulsarConsumers *all, Subscription *subscription)
{
    PulsarDrain *drain = g_new(PulsarDrain, 1);
    *drain = (PulsarDrain){.subscription = subscription,
                           .all = all,
                           .consumers = g_ptr_array_new_with_free_func(free_consumer)};
    return drain;
}

void pulsar_drain_free(PulsarDrain *drain)
{
    g_ptr_array_unref(drain->consumers);
    g_free(drain);
}

/* Both lists are sorted. */
static void follow(PulsarDrain *drain, PulsarPartitions partitions)
{
    g_autoptr(GPtrArray) old = drain->consumers;
    drain->consumers = g_ptr_array_new_with_free_func(free_consumer);
    guint at = 0;
    for (size_t i = 0; i < partitions.count; i++) {
        const PulsarPartition *wanted = &partitions.items[i];
        if (i > 0 && pulsar_partition_compare(wanted - 1, wanted) == 0)
            continue;
        while (at < old->len && pulsar_partition_compare(old->pdata[at], wanted) < 0)
            at++;
        bool is_known = at < old->len && pulsar_partition_compare(old->pdata[at], wanted) == 0;
        g_ptr_array_add(drain->consumers,
                        is_known ? old->pdata[at]
                                 : pulsar_consumer_new(drain->all, drain->subscription, *wanted));
        if (is_known)
            old->pdata[at++] = NULL;
    }
}

bool pulsar_drain_review(PulsarDrain *drain, PulsarCluster *questions, const BrokerConfig *broker,
                         size_t drain_count, Error *err)
{
    int64_t began_us = clock_steady_us();
    if (began_us < drain->review_us)
        return true;
    g_autoptr(Arena) arena = arena_new();
    PulsarPartitions partitions;
    drain->refusal.code = 0;
    if (pulsar_drain_partitions(questions, broker, &drain->subscription->drain, arena, &partitions,
                                err))
        follow(drain, partitions);
    else if (pulsar_cluster_is_sound(questions))
        drain->refusal = *err;
    else
        return false;
    int64_t pause_us = (clock_steady_us() - began_us) * REVIEW_PAUSE_FACTOR;
    drain->review_us = receiver_next_question_us(drain_count) + MIN(pause_us, REVIEW_PAUSE_MAX_US);
    return true;
}

/* A drain goes on without the admin API, and does not wait for it each time. */
static bool read_stats(PulsarConsumer *consumer, const char *management, Arena *arena,
                       JsonValue *out)
{
    PulsarConsumers *all = consumer->all;
    g_autoptr(PulsarAdmin) admin = NULL;
    Error err;
    if (!management || clock_steady_us() < all->admin_rests_until_us)
        return false;
    if (pulsar_admin_new(management, &all->cluster->settings, &admin, &err) &&
        pulsar_admin_get(admin, consumer->name, "stats", arena, out, &err))
        return true;
    log_warn("cannot tell whether a subscription is another store's",
             LOG_TEXT("queue", consumer->name), LOG_TEXT("error", err.message));
    /* A topic that has gone has no owner. */
    *out = BYTES("");
    if (err.code != ERROR_NOT_FOUND)
        all->admin_rests_until_us = clock_steady_us() + ADMIN_REST_US;
    return err.code == ERROR_NOT_FOUND;
}

static void check_owner(PulsarConsumer *consumer, const char *management)
{
    g_autoptr(Arena) arena = arena_new();
    const PulsarConsumers *all = consumer->all;
    JsonValue stats;
    Error conflict = {0};
    if (read_stats(consumer, management, arena, &stats))
        consumer->is_barred =
            !pulsar_check_owner(stats, all->cluster->settings.subscription, all->store, &conflict);
    consumer->is_barred &= management != NULL;
    consumer->may_read = !consumer->is_barred;
    if (conflict.code != 0)
        pulsar_consumer_fail(consumer, &conflict);
}

void pulsar_drain_check_owners(PulsarDrain *drain, const char *management)
{
    for (guint i = 0; i < drain->consumers->len; i++) {
        PulsarConsumer *consumer = drain->consumers->pdata[i];
        if (consumer->is_barred ? clock_steady_us() >= consumer->due_us
                                : consumer->state == CONSUMER_LIVE && !consumer->may_read)
            check_owner(consumer, management);
    }
}

void pulsar_drain_tend(PulsarDrain *drain)
{
    bool has_started = drain->review_us != 0;
    for (guint i = 0; i < drain->consumers->len; i++) {
        PulsarConsumer *consumer = drain->consumers->pdata[i];
        pulsar_consumer_tend(consumer);
        has_started &=
            (consumer->state == CONSUMER_LIVE && consumer->may_read) || consumer->trouble.code != 0;
    }
    if (has_started && drain->subscription->state == SUBSCRIPTION_STARTING)
        drain->subscription->state = SUBSCRIPTION_LIVE;
}

void pulsar_warn_of_name(const DrainConfig *drain, Arena *arena, QueueFacts *facts)
{
    if (pulsar_is_retry_topic(drain->from))
        ARENA_APPEND(arena, facts->warnings, facts->warning_count,
                     arena_printf(arena,
                                  "%s looks like a retry topic, whose messages may yet succeed: "
                                  "drain the dead-letter topic instead",
                                  drain->from));
}

QueueFacts pulsar_drain_facts(PulsarDrain *drain, const char *broker, Arena *arena)
{
    const DrainConfig *config = &drain->subscription->drain;
    const char *problem = drain->refusal.code != 0 ? drain->refusal.message : NULL;
    QueueFacts facts = {.exists = drain->consumers->len > 0 ? FACT_YES : FACT_NO, .consumers = -1};
    for (guint i = 0; i < drain->consumers->len; i++) {
        const PulsarConsumer *consumer = drain->consumers->pdata[i];
        int64_t backlog = pulsar_consumer_backlog(consumer);
        facts.depth = facts.depth < 0 || backlog < 0 ? -1 : facts.depth + backlog;
        problem = problem ? problem : pulsar_consumer_problem(consumer);
        /* At least. If the store knows of no second replica, the other is not this store's. */
        if (consumer->state == CONSUMER_LIVE && consumer->is_standby)
            facts.consumers = 2;
    }
    facts.problem = problem ? arena_strdup(arena, problem) : NULL;
    pulsar_warn_of_name(config, arena, &facts);

    bool is_waiting = facts.exists == FACT_NO && !problem;
    if (is_waiting && !drain->has_told_of_waiting)
        log_warn("drain waits for its topic to be created", LOG_TEXT("broker", broker),
                 LOG_TEXT("queue", config->from));
    drain->has_told_of_waiting = is_waiting;
    return facts;
}
