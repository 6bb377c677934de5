/* broker/kafka/target.c: a topic's consumers, lag and warnings. */
#include "broker/kafka/target.h"

#include "broker/kafka/groups.h"
#include "broker/kafka/topics.h"

static void cut_ends_at(Partitions *ends, const Partitions *written)
{
    bool any = false;
    for (EACH_PARTITION(each, written))
        any |= g_str_equal(each->topic, ends->elems[0].topic);
    for (int i = 0; any && i < ends->cnt; i++) {
        Partition *end = &ends->elems[i];
        const Partition *last =
            rd_kafka_topic_partition_list_find(written, end->topic, end->partition);
        end->offset = last ? MIN(end->offset, last->offset) : 0;
    }
}

static bool measure(KafkaClient *client, const Partitions *partitions, const GPtrArray *groups,
                    const Partitions *written, QueueFacts *facts, Error *err)
{
    g_autoptr(Partitions) firsts = NULL;
    g_autoptr(Partitions) ends = NULL;
    if (!kafka_ends(client, partitions, RD_KAFKA_OFFSET_BEGINNING, &firsts, err) ||
        !kafka_ends(client, partitions, RD_KAFKA_OFFSET_END, &ends, err))
        return false;
    cut_ends_at(ends, written);
    int best = -1;
    facts->depth = kafka_lag(firsts, ends, NULL);
    facts->consumers = 0;
    for (guint i = 0; i < groups->len; i++) {
        const KafkaGroup *group = groups->pdata[i];
        int64_t lag = kafka_lag(firsts, ends, group->offsets);
        int rank = group->members > 0;
        if (rank > best || (rank == best && lag > facts->depth))
            facts->depth = lag;
        best = MAX(best, rank);
        facts->consumers += group->members;
    }
    return true;
}

static void warn(Arena *arena, QueueFacts *facts, const char *warning)
{
    ARENA_APPEND(arena, facts->warnings, facts->warning_count, warning);
}

bool kafka_target_facts(KafkaClient *client, const char *topic, const Partitions *written,
                        Arena *arena, QueueFacts *out, Error *err)
{
    QueueFacts facts = {.exists = FACT_YES, .depth = -1, .consumers = -1};
    g_autoptr(Partitions) partitions = NULL;
    g_autoptr(GPtrArray) groups = NULL;
    if (!kafka_topic_partitions(client, topic, &partitions, err)) {
        if (err->code != ERROR_NOT_FOUND && err->code != ERROR_FORBIDDEN)
            return false;
        facts.exists = err->code == ERROR_NOT_FOUND ? FACT_NO : FACT_UNKNOWN;
        if (err->code == ERROR_FORBIDDEN)
            warn(arena, &facts, arena_strdup(arena, err->message));
        *out = facts;
        return true;
    }
    facts.partitions = partitions->cnt;
    if (kafka_compacted_topics(client, partitions, arena).count > 0)
        warn(
            arena, &facts,
            arena_printf(arena,
                         "topic %s is compacted: a replayed record replaces any newer value of its "
                         "key, and one without a key is refused",
                         topic));
    if (!kafka_groups_of(client, partitions, &groups, err) ||
        !measure(client, partitions, groups, written, &facts, err))
        return false;
    *out = facts;
    return true;
}

bool kafka_target_reach(KafkaClient *client, const char *topic, Arena *arena, TargetReach *out,
                        Error *err)
{
    g_autoptr(Partitions) partitions = NULL;
    *out = (TargetReach){0};
    if (!kafka_topic_partitions(client, topic, &partitions, err))
        return err->code == ERROR_NOT_FOUND || err->code == ERROR_FORBIDDEN;
    return kafka_groups_reach(client, partitions, arena, out, err);
}
