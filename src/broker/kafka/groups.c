/* broker/kafka/groups.c: Kafka has no index from a topic to its groups, so each group is asked. */
#include "broker/kafka/groups.h"

#include <string.h>

static const char doing[] = "asking for consumer groups";

static void group_free(void *pointer)
{
    KafkaGroup *group = pointer;
    g_clear_pointer(&group->offsets, rd_kafka_topic_partition_list_destroy);
    g_free((char *)group->name);
    g_free(group);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(KafkaGroup *const *)a)->name, (*(KafkaGroup *const *)b)->name);
}

static KafkaGroup *find(GPtrArray *groups, const char *name)
{
    const KafkaGroup *wanted = &(KafkaGroup){.name = name};
    KafkaGroup **found = bsearch(&wanted, groups->pdata, groups->len, sizeof wanted, by_name);
    return found ? *found : NULL;
}

static bool list_groups(KafkaClient *client, GPtrArray *groups, Error *err)
{
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(kafka_handle(client));
    g_autoptr(rd_kafka_event_t) answer = NULL;
    rd_kafka_ListConsumerGroups(kafka_handle(client), NULL, answers);
    if (!kafka_await(client, answers, doing, &answer, err))
        return false;
    if (rd_kafka_event_error(answer))
        return kafka_fail(client, rd_kafka_event_error(answer), doing, err);
    size_t count = 0;
    const rd_kafka_ListConsumerGroups_result_t *result =
        rd_kafka_event_ListConsumerGroups_result(answer);
    const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);
    if (count > 0)
        return kafka_fail(client, rd_kafka_error_code(errors[0]), doing, err);
    const rd_kafka_ConsumerGroupListing_t **listed =
        rd_kafka_ListConsumerGroups_result_valid(result, &count);
    for (size_t i = 0; i < count; i++) {
        KafkaGroup *group = g_new0(KafkaGroup, 1);
        group->name = g_strdup(rd_kafka_ConsumerGroupListing_group_id(listed[i]));
        group->stable =
            rd_kafka_ConsumerGroupListing_state(listed[i]) == RD_KAFKA_CONSUMER_GROUP_STATE_STABLE;
        g_ptr_array_add(groups, group);
    }
    g_ptr_array_sort(groups, by_name);
    return true;
}

static void note_offsets(GPtrArray *groups, rd_kafka_event_t *answer)
{
    size_t count = 0;
    const rd_kafka_group_result_t **results = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(answer), &count);
    KafkaGroup *group = count > 0 ? find(groups, rd_kafka_group_result_name(results[0])) : NULL;
    const Partitions *offsets = group ? rd_kafka_group_result_partitions(results[0]) : NULL;
    for (int i = 0; offsets && !group->offsets && i < offsets->cnt; i++)
        if (offsets->elems[i].offset >= 0)
            group->offsets = rd_kafka_topic_partition_list_copy(offsets);
}

static bool reads(const rd_kafka_MemberDescription_t *member, const char *topic)
{
    const Partitions *assigned =
        rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(member));
    for (int i = 0; assigned && i < assigned->cnt; i++)
        if (strcmp(assigned->elems[i].topic, topic) == 0)
            return true;
    return false;
}

static void note_members(GPtrArray *groups, const char *topic, rd_kafka_event_t *answer)
{
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **described =
        rd_kafka_DescribeConsumerGroups_result_groups(
            rd_kafka_event_DescribeConsumerGroups_result(answer), &count);
    KafkaGroup *group =
        count > 0 ? find(groups, rd_kafka_ConsumerGroupDescription_group_id(described[0])) : NULL;
    if (!group)
        return;
    size_t members = rd_kafka_ConsumerGroupDescription_member_count(described[0]);
    group->described = members > 0;
    for (size_t i = 0; i < members; i++)
        group->members += reads(rd_kafka_ConsumerGroupDescription_member(described[0], i), topic);
}

/* All questions go out before the first answer is read. */
static bool ask_each(KafkaClient *client, const Partitions *partitions, GPtrArray *groups,
                     Error *err)
{
    rd_kafka_t *handle = kafka_handle(client);
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(handle);
    size_t pending = 0;
    for (guint i = 0; i < groups->len; i++) {
        KafkaGroup *group = groups->pdata[i];
        rd_kafka_ListConsumerGroupOffsets_t *question =
            rd_kafka_ListConsumerGroupOffsets_new(group->name, partitions);
        rd_kafka_ListConsumerGroupOffsets(handle, &question, 1, NULL, answers);
        rd_kafka_ListConsumerGroupOffsets_destroy(question);
        if (group->stable)
            rd_kafka_DescribeConsumerGroups(handle, &group->name, 1, NULL, answers);
        pending += group->stable ? 2 : 1;
    }
    for (; pending > 0; pending--) {
        g_autoptr(rd_kafka_event_t) answer = NULL;
        if (!kafka_await(client, answers, doing, &answer, err))
            return false;
        rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
        if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
            code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
            continue;
        if (code)
            return kafka_fail(client, code, doing, err);
        if (rd_kafka_event_type(answer) == RD_KAFKA_EVENT_LISTCONSUMERGROUPOFFSETS_RESULT)
            note_offsets(groups, answer);
        else
            note_members(groups, partitions->elems[0].topic, answer);
    }
    return true;
}

bool kafka_groups_of(KafkaClient *client, const Partitions *partitions, GPtrArray **out, Error *err)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
    if (!list_groups(client, groups, err) || !ask_each(client, partitions, groups, err))
        return false;
    for (guint i = groups->len; i-- > 0;) {
        KafkaGroup *group = groups->pdata[i];
        /* A group on Kafka 4's consumer protocol has members that librdkafka 2.0 cannot list. */
        if (group->stable && !group->described && group->offsets)
            group->members = 1;
        if (group->members == 0 && !group->offsets)
            g_ptr_array_remove_index(groups, i);
    }
    *out = g_steal_pointer(&groups);
    return true;
}
