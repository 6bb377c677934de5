/* broker/pulsar/topics.c: lists of topics, and partitioned metadata. */
#include "broker/pulsar/topics.h"

#include "broker/pulsar/names.h"

static uint64_t ask_for_topics(PulsarLink *link, const char *namespace_name)
{
    PulsarGetTopics request = PULSAR_GET_TOPICS__INIT;
    request.namespace_name = namespace_name;
    return PULSAR_ASK(link, TOPICS, &request);
}

bool pulsar_list_topics(PulsarCluster *cluster, const char *namespace_name, Arena *arena,
                        TextList *out, Error *err)
{
    PulsarLink *link = cluster->links[0];
    const PulsarCommand *answer = NULL;
    if (!pulsar_link_await(link, ask_for_topics(link, namespace_name), &answer, err) ||
        !pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__TOPICS_ANSWER, err))
        return error_wrap(err, "listing the topics of %s", namespace_name);
    const PulsarTopicsAnswer *list = answer->topics_answer;
    *out = (TextList){0};
    for (size_t i = 0; i < list->n_topics; i++)
        if (!pulsar_name_fault(list->topics[i]))
            ARENA_APPEND(arena, out->items, out->count, arena_strdup(arena, list->topics[i]));
    return true;
}

uint64_t pulsar_partitions_ask(PulsarCluster *cluster, const char *topic)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarLink *link = cluster->links[0];
    /* An older broker may create the topic that it is asked about. */
    if (!link->tells_partitions_without_creating)
        return ask_for_topics(link, pulsar_namespace_of(arena, topic));
    PulsarGetPartitions request = PULSAR_GET_PARTITIONS__INIT;
    request.topic = topic;
    request.may_create = false;
    return PULSAR_ASK(link, PARTITIONS, &request);
}

/* -1 when the topic is not in the list. */
static int64_t count_listed(const PulsarTopicsAnswer *list, const char *topic)
{
    g_autoptr(Arena) arena = arena_new();
    int64_t count = -1;
    for (size_t i = 0; i < list->n_topics; i++) {
        const char *name = list->topics[i];
        if (g_str_equal(name, topic))
            count = MAX(count, 0);
        else if (g_str_has_prefix(name, topic) && g_str_equal(pulsar_topic_of(arena, name), topic))
            count = MAX(count, (int64_t)pulsar_partition_of(name) + 1);
    }
    return count;
}

bool pulsar_partitions_read(const PulsarCommand *answer, const char *topic, int *out, Error *err)
{
    int64_t count = -1;
    if (answer->type == PULSAR_COMMAND__TYPE__TOPICS_ANSWER)
        count = count_listed(answer->topics_answer, topic);
    else if (pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__PARTITIONS_ANSWER, err))
        count = answer->partitions_answer->partitions;
    else if (err->code != ERROR_NOT_FOUND)
        return false;
    if (count < 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no topic %s", topic);
    if (count > PULSAR_PARTITIONS_MAX)
        return error_set(err, ERROR_INVALID, "%s has more than the limit of %d partitions", topic,
                         PULSAR_PARTITIONS_MAX);
    *out = (int)count;
    return true;
}

bool pulsar_count_partitions(PulsarCluster *cluster, const char *topic, int *out, Error *err)
{
    const PulsarCommand *answer = NULL;
    return pulsar_link_await(cluster->links[0], pulsar_partitions_ask(cluster, topic), &answer,
                             err) &&
           pulsar_partitions_read(answer, topic, out, err);
}
