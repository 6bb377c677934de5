/* broker/pulsar/drain/inspect.c: Pulsar keeps a message only for a subscription, or by a retention
 * policy. dlo subscribes seconds after a topic appears, but not while it is stopped. */
#include "broker/pulsar/drain/inspect.h"

#include "broker/pulsar/drain/choice.h"
#include "broker/pulsar/drain/drain.h"
#include "broker/pulsar/drain/owner.h"
#include "broker/pulsar/names.h"

#include <string.h>

#define RETENTION_FIX "set a retention policy, with pulsar-admin namespaces set-retention"

typedef struct {
    Arena *arena;
    PulsarAdmin *admin;
    const char *subscription;
    const char *store; /* NULL when it is not known. */
    const char *warned_topic;
    QueueFacts facts;
} Inspection;

#define WARN(self, ...)                                                                            \
    ARENA_APPEND((self)->arena, (self)->facts.warnings, (self)->facts.warning_count,               \
                 arena_printf((self)->arena, __VA_ARGS__))

/* Either limit at 0 turns it off, and -1 is no limit. */
static bool retains(JsonValue policy)
{
    return answer_number(answer_member(policy, "retentionTimeInMinutes"), 0) != 0 &&
           answer_number(answer_member(policy, "retentionSizeInMB"), 0) != 0;
}

/* A reader's ends with its connection. */
static bool has_durable_subscription(JsonValue stats)
{
    JsonValue subscriptions = answer_member(stats, "subscriptions");
    for (JsonMember each = {0}; subscriptions.len > 0 && json_next_member(subscriptions, &each);)
        if (bytes_is(answer_member(each.value, "durable"), "true"))
            return true;
    return false;
}

static void add_subscription(Inspection *self, JsonValue subscription)
{
    QueueFacts *facts = &self->facts;
    int64_t backlog = answer_number(answer_member(subscription, "msgBacklog"), -1);
    if (facts->depth < 0 || backlog < 0)
        facts->depth = -1;
    else
        facts->depth += MIN(backlog, INT64_MAX - facts->depth);
    JsonList consumers = {0};
    if (answer_add_items(self->arena, answer_member(subscription, "consumers"), &consumers))
        facts->consumers = MAX(facts->consumers, (int64_t)consumers.count);
}

static bool inspect_partition(Inspection *self, PulsarPartition partition, Error *err)
{
    Arena *arena = self->arena;
    const char *name = pulsar_partition_name(arena, partition.topic, partition.index);
    JsonValue answer;
    if (!pulsar_admin_get(self->admin, name, "stats", arena, &answer, err))
        return err->code == ERROR_NOT_FOUND && partition.index >= 0;
    add_subscription(self, pulsar_stats_subscription(answer, self->subscription));
    Error conflict;
    if (self->store && !self->facts.problem &&
        !pulsar_check_owner(answer, self->subscription, self->store, &conflict))
        self->facts.problem = arena_printf(arena, "cannot read %s: %s", name, conflict.message);
    if (has_durable_subscription(answer) || g_strcmp0(self->warned_topic, partition.topic) == 0)
        return true;
    self->warned_topic = partition.topic;
    if (!pulsar_admin_get(self->admin, partition.topic, "retention?applied=true", arena, &answer,
                          err))
        return false;
    if (!retains(answer))
        WARN(self,
             "%s has neither a subscription nor retention, so Pulsar may delete its messages at "
             "any time: start dlo, or " RETENTION_FIX,
             partition.topic);
    return true;
}

static void inspect_partitions(Inspection *self, PulsarPartitions partitions)
{
    Error err;
    self->facts.depth = 0;
    for (size_t i = 0; i < partitions.count; i++) {
        if (inspect_partition(self, partitions.items[i], &err))
            continue;
        self->facts.depth = self->facts.consumers = -1;
        WARN(self, "cannot tell whether Pulsar keeps the messages of %s until dlo reads them: %s",
             partitions.items[i].topic, err.message);
        return;
    }
}

static void inspect_topics_to_come(Inspection *self, const char *namespace_name)
{
    JsonValue policy = BYTES("");
    Error err;
    if (!self->admin)
        error_set(&err, ERROR_INVALID, "the broker has no `management`");
    if (!self->admin || !pulsar_admin_get_namespace(self->admin, namespace_name, "retention",
                                                    self->arena, &policy, &err))
        WARN(self,
             "a topic that is created while dlo is stopped loses its messages unless %s has a "
             "retention policy, and doctor cannot tell whether it has: %s",
             namespace_name, err.message);
    else if (!retains(policy))
        WARN(self,
             "%s has no retention policy, so a topic that is created while dlo is stopped has "
             "neither a subscription nor retention, and loses its messages: " RETENTION_FIX,
             namespace_name);
}

static bool find_partitions(PulsarCluster *cluster, const BrokerConfig *broker,
                            const DrainConfig *drain, Arena *arena, PulsarPartitions *out,
                            Error *err)
{
    if (pulsar_drain_partitions(cluster, broker, drain, arena, out, err))
        return true;
    /* To doctor that means a refusal of this drain alone. */
    if (pulsar_cluster_is_sound(cluster))
        err->code = ERROR_CONFLICT;
    return false;
}

bool pulsar_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err)
{
    g_autoptr(PulsarCluster) cluster = NULL;
    g_autoptr(PulsarAdmin) admin = NULL;
    PulsarPartitions partitions;
    if (!pulsar_cluster_open(broker, (PulsarListener){0}, &cluster, err) ||
        !find_partitions(cluster, broker, drain, arena, &partitions, err) ||
        (broker->management &&
         !pulsar_admin_new(broker->management, &cluster->settings, &admin, err)))
        return false;
    /* A client makes a dead-letter topic when it first needs it, so a missing one is no fault. */
    Inspection self = {
        arena, admin, cluster->settings.subscription,
        memory ? id_format(arena, memory->store) : NULL,
        .facts = {partitions.count > 0 ? FACT_YES : FACT_UNKNOWN, .depth = -1, .consumers = -1}};
    bool is_pattern = pulsar_drain_is_pattern(drain);
    pulsar_warn_of_name(drain, arena, &self.facts);
    /* Pulsar's own patterns are regular expressions. */
    if (partitions.count == 0 && strstr(drain->from, ".*"))
        WARN(&self, "it matches no topic of its own: a pattern is no regular expression, so for "
                    "any text write * and not .*");
    else if (partitions.count == 0)
        WARN(&self, "%s: check the name, unless no message has died yet",
             is_pattern ? "it matches no topic of its own" : "there is no such topic");
    if (admin)
        inspect_partitions(&self, partitions);
    if (is_pattern || partitions.count == 0)
        inspect_topics_to_come(&self, pulsar_namespace_of(arena, drain->from));
    *out = self.facts;
    return true;
}
