/* broker/pulsar/drain/choice.c: names and patterns, against the topics that there are. */
#include "broker/pulsar/drain/choice.h"

#include "broker/pulsar/names.h"
#include "broker/pulsar/topics.h"

#include <string.h>

bool pulsar_is_retry_topic(const char *name)
{
    size_t length = strlen(name);
    size_t ending = strlen("-retry");
    return length >= ending && strchr("-._", name[length - ending]) &&
           g_ascii_strcasecmp(name + length - ending + 1, "retry") == 0;
}

/* Such as __change_events, __transaction_buffer_snapshot and transaction_coordinator_assign. */
static bool is_pulsars_own(const char *topic)
{
    return g_str_has_prefix(topic, "persistent://pulsar/") ||
           g_str_has_prefix(strrchr(topic, '/'), "/__") ||
           g_str_has_suffix(topic, "__transaction_pending_ack");
}

bool pulsar_drain_is_pattern(const DrainConfig *drain)
{
    return strchr(drain->from, '*');
}

static const char *drain_fault(const BrokerConfig *broker, const DrainConfig *drain)
{
    g_autoptr(Arena) arena = arena_new();
    const char *fault = pulsar_name_fault(drain->from);
    if (fault)
        return fault;
    if (strchr(pulsar_namespace_of(arena, drain->from), '*'))
        return "a * can only be in the topic's own name; write a drain for each namespace";
    if (pulsar_partition_of(drain->from) >= 0)
        return "name the topic without -partition-N, and dlo reads all its partitions";
    for (const DrainConfig *other = broker->drains.items; other < drain; other++)
        if (g_str_equal(pulsar_full_name(arena, other->from), pulsar_full_name(arena, drain->from)))
            return "another drain has the same name in another spelling";
    return NULL;
}

bool pulsar_drains_check(const BrokerConfig *broker, Error *err)
{
    for (size_t i = 0; i < broker->drains.count; i++) {
        const DrainConfig *drain = &broker->drains.items[i];
        const char *fault = drain_fault(broker, drain);
        if (fault)
            return error_set(err, ERROR_INVALID, "cannot drain \"%.200s\": %s", drain->from, fault);
        if (drain->origin && (pulsar_name_fault(drain->origin) || strchr(drain->origin, '*')))
            return error_set(err, ERROR_INVALID, "the origin %.200s is not a topic's name",
                             drain->origin);
    }
    return true;
}

bool pulsar_drain_reads(const DrainConfig *drain, const char *topic)
{
    g_autoptr(Arena) arena = arena_new();
    const char *from = pulsar_full_name(arena, drain->from);
    const char *name = pulsar_topic_of(arena, pulsar_full_name(arena, topic));
    if (!pulsar_drain_is_pattern(drain))
        return g_str_equal(from, name);
    return bytes_match(bytes_of_string(name), from) && !pulsar_is_retry_topic(name) &&
           !is_pulsars_own(name);
}

/* For a pattern that reads the topic. */
static bool is_anothers(const BrokerConfig *broker, const DrainConfig *drain, const char *topic)
{
    bool is_earlier = true;
    for (size_t i = 0; i < broker->drains.count; i++) {
        const DrainConfig *other = &broker->drains.items[i];
        is_earlier &= !g_str_equal(other->from, drain->from);
        if ((is_earlier || !pulsar_drain_is_pattern(other)) && pulsar_drain_reads(other, topic))
            return true;
    }
    return false;
}

int pulsar_partition_compare(const void *a, const void *b)
{
    const PulsarPartition *one = a;
    const PulsarPartition *other = b;
    int order = strcmp(one->topic, other->topic);
    return order ? order : (one->index > other->index) - (one->index < other->index);
}

static bool find_matches(PulsarCluster *cluster, const BrokerConfig *broker,
                         const DrainConfig *drain, Arena *arena, PulsarPartitions *out, Error *err)
{
    TextList names;
    if (!pulsar_list_topics(cluster, pulsar_namespace_of(arena, drain->from), arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (pulsar_drain_reads(drain, name) && !is_anothers(broker, drain, name))
            ARENA_APPEND(
                arena, out->items, out->count,
                ((PulsarPartition){pulsar_topic_of(arena, name), pulsar_partition_of(name)}));
    }
    if (out->count > 0)
        qsort(out->items, out->count, sizeof *out->items, pulsar_partition_compare);
    return true;
}

bool pulsar_drain_partitions(PulsarCluster *cluster, const BrokerConfig *broker,
                             const DrainConfig *drain, Arena *arena, PulsarPartitions *out,
                             Error *err)
{
    *out = (PulsarPartitions){0};
    if (pulsar_drain_is_pattern(drain))
        return find_matches(cluster, broker, drain, arena, out, err);
    const char *topic = pulsar_full_name(arena, drain->from);
    int count = 0;
    if (!pulsar_count_partitions(cluster, topic, &count, err))
        return err->code == ERROR_NOT_FOUND || error_wrap(err, "looking for %s", topic);
    for (int index = count > 0 ? 0 : -1; index < count; index++)
        ARENA_APPEND(arena, out->items, out->count, ((PulsarPartition){topic, index}));
    return true;
}

Presence pulsar_topic_presence(PulsarCluster *cluster, const char *broker, const char *topic)
{
    g_autoptr(Arena) arena = arena_new();
    int count = 0;
    Error err;
    if (pulsar_name_fault(topic) || !pulsar_cluster_is_sound(cluster))
        return PRESENCE_UNTOLD;
    if (pulsar_count_partitions(cluster, pulsar_full_name(arena, topic), &count, &err))
        return PRESENCE_EXISTS;
    if (err.code == ERROR_NOT_FOUND)
        return PRESENCE_MISSING;
    return err.code == ERROR_UNAVAILABLE ? presence_unanswered(broker, topic, &err)
                                         : PRESENCE_UNTOLD;
}
