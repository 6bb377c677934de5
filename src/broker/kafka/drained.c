/* broker/kafka/drained.c: one listing of the topics serves all drains, and one of the offsets. */
#include "broker/kafka/drained.h"

#include "base/clock.h"
#include "broker/kafka/commits.h"
#include "broker/kafka/topics.h"

enum {
    QUESTIONS_PER_REVIEW = 3
};

#define ASK_AGAIN_US MINUTE_US

static void drain_free(void *drain)
{
    rd_kafka_topic_partition_list_destroy(((KafkaDrain *)drain)->partitions);
    g_free(drain);
}

KafkaDrained kafka_drained_new(void)
{
    return (KafkaDrained){g_ptr_array_new_with_free_func(drain_free),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          rd_kafka_topic_partition_list_new(0)};
}

void kafka_drained_clear(KafkaDrained *drained)
{
    g_ptr_array_unref(drained->drains);
    g_hash_table_unref(drained->by_topic);
    rd_kafka_topic_partition_list_destroy(drained->all);
}

KafkaDrain *kafka_drained_add(KafkaDrained *drained, Subscription *subscription)
{
    KafkaDrain *drain = g_new(KafkaDrain, 1);
    *drain = (KafkaDrain){.subscription = subscription,
                          .partitions = rd_kafka_topic_partition_list_new(0),
                          .backlog = -1,
                          .has_new_topics = true};
    g_ptr_array_add(drained->drains, drain);
    return drain;
}

KafkaDrain *kafka_drain_of(const KafkaDrained *drained, const char *topic)
{
    return g_hash_table_lookup(drained->by_topic, topic);
}

/* The drain that names it, or else the first whose pattern matches; or NULL. */
static KafkaDrain *choose_drain(const KafkaDrained *drained, const char *topic)
{
    for (guint i = 0; i < drained->drains->len; i++) {
        KafkaDrain *drain = drained->drains->pdata[i];
        if (g_str_equal(drain->subscription->drain.from, topic))
            return drain;
    }
    for (guint i = 0; i < drained->drains->len; i++) {
        KafkaDrain *drain = drained->drains->pdata[i];
        if (kafka_drain_reads(&drain->subscription->drain, topic))
            return drain;
    }
    return NULL;
}

static void add_topic(KafkaDrained *drained, const rd_kafka_metadata_topic_t *topic)
{
    KafkaDrain *drain = choose_drain(drained, topic->topic);
    if (!drain)
        return;
    drain->has_new_topics |= g_hash_table_insert(drained->by_topic, g_strdup(topic->topic), drain);
    drain->refusal.code = 0;
    for (int32_t i = 0; i < topic->partition_cnt; i++) {
        rd_kafka_topic_partition_list_add(drain->partitions, topic->topic, i);
        rd_kafka_topic_partition_list_add(drained->all, topic->topic, i);
        drain->lacks_leader |= topic->partitions[i].leader < 0;
    }
}

static void empty(Partitions **partitions)
{
    rd_kafka_topic_partition_list_destroy(*partitions);
    *partitions = rd_kafka_topic_partition_list_new(0);
}

/* `*out` stays NULL when the topic is missing or forbidden. */
static bool ask_for_topic(KafkaDrain *drain, KafkaClient *client, Metadata **out, Error *err)
{
    drain->ask_us = clock_steady_us() + ASK_AGAIN_US;
    drain->refusal.code = 0;
    if (kafka_topic_metadata(client, drain->subscription->drain.from, out, err))
        return true;
    if (err->code == ERROR_FORBIDDEN)
        drain->refusal = *err;
    return err->code == ERROR_FORBIDDEN || err->code == ERROR_NOT_FOUND;
}

/* A listing leaves out what dlo's user may not see, and only asking by name tells that apart from a
 * topic that does not exist yet. A failure is left to the next listing. */
static void ask_for_unlisted(KafkaDrained *drained, KafkaClient *client)
{
    size_t left = QUESTIONS_PER_REVIEW;
    for (guint i = 0; i < drained->drains->len && left > 0; i++) {
        KafkaDrain *drain = drained->drains->pdata[i];
        g_autoptr(Metadata) metadata = NULL;
        Error ignored;
        if (drain->partitions->cnt == 0 && !kafka_drain_is_pattern(&drain->subscription->drain) &&
            clock_steady_us() >= drain->ask_us)
            left = ask_for_topic(drain, client, &metadata, &ignored) ? left - 1 : 0;
    }
}

bool kafka_drained_review(KafkaDrained *drained, KafkaClient *client, Error *err)
{
    KafkaDrain *first = drained->drains->len == 1 ? drained->drains->pdata[0] : NULL;
    bool is_one_topic = first && !kafka_drain_is_pattern(&first->subscription->drain);
    g_autoptr(Metadata) metadata = NULL;
    if (!(is_one_topic ? ask_for_topic(first, client, &metadata, err)
                       : kafka_metadata(client, "*", &metadata, err)))
        return false;
    empty(&drained->all);
    for (guint i = 0; i < drained->drains->len; i++) {
        KafkaDrain *drain = drained->drains->pdata[i];
        empty(&drain->partitions);
        drain->lacks_leader = false;
    }
    for (int i = 0; metadata && i < metadata->topic_cnt; i++)
        add_topic(drained, &metadata->topics[i]);
    if (drained->all->cnt > 1)
        rd_kafka_topic_partition_list_sort(drained->all, NULL, NULL);
    ask_for_unlisted(drained, client);
    return true;
}

/* Asking about a partition without a leader would wait for one, and hold up every drain. */
static Partitions *list_measurable(const KafkaDrained *drained)
{
    Partitions *measurable = rd_kafka_topic_partition_list_new(drained->all->cnt);
    for (EACH_PARTITION(each, drained->all))
        if (!kafka_drain_of(drained, each->topic)->lacks_leader)
            rd_kafka_topic_partition_list_add(measurable, each->topic, each->partition);
    return measurable;
}

static void reset_backlogs(KafkaDrained *drained, bool is_known)
{
    for (guint i = 0; i < drained->drains->len; i++) {
        KafkaDrain *drain = drained->drains->pdata[i];
        drain->backlog = drain->partitions->cnt == 0 || (is_known && !drain->lacks_leader) ? 0 : -1;
    }
}

/* The position counts too: it passes transaction markers, which no commit of a record does. */
bool kafka_drained_measure(KafkaDrained *drained, KafkaClient *client, KafkaGaps *gaps)
{
    g_autoptr(Partitions) partitions = list_measurable(drained);
    g_autoptr(Partitions) firsts = NULL;
    g_autoptr(Partitions) ends = NULL;
    g_autoptr(Partitions) reached = NULL;
    Error ignored;
    reset_backlogs(drained, false);
    if (partitions->cnt == 0)
        return drained->all->cnt == 0;
    if (!kafka_committed(client, partitions, &reached, &ignored) ||
        !kafka_ends(client, partitions, RD_KAFKA_OFFSET_END, &ends, &ignored))
        return false;
    g_autoptr(Partitions) positions = rd_kafka_topic_partition_list_copy(partitions);
    rd_kafka_position(kafka_handle(client), positions);
    kafka_gaps_catch_up(gaps, positions);
    bool is_behind = false;
    for (int i = 0; i < reached->cnt; i++) {
        reached->elems[i].offset = MAX(reached->elems[i].offset, positions->elems[i].offset);
        is_behind |= MAX(reached->elems[i].offset, 0) < ends->elems[i].offset;
    }
    if (is_behind && !kafka_ends(client, partitions, RD_KAFKA_OFFSET_BEGINNING, &firsts, &ignored))
        return false;
    reset_backlogs(drained, true);
    for (int i = 0; is_behind && i < ends->cnt; i++)
        kafka_drain_of(drained, ends->elems[i].topic)->backlog +=
            MAX(ends->elems[i].offset - MAX(firsts->elems[i].offset, reached->elems[i].offset), 0);
    return true;
}
