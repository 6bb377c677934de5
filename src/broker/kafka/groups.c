/* broker/kafka/groups.c: Kafka has no index from a topic to its groups, so each group is asked. */
#include "broker/kafka/groups.h"

#include "broker/kafka/settings.h"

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

/* Among the first `count`, which are sorted. */
static bool is_listed(const GPtrArray *groups, size_t count, const char *name)
{
    const KafkaGroup *wanted = &(KafkaGroup){.name = name};
    return count > 0 && bsearch(&wanted, groups->pdata, count, sizeof wanted, by_name);
}

static KafkaGroup *add_group(GPtrArray *groups, const char *name)
{
    KafkaGroup *group = g_new0(KafkaGroup, 1);
    group->name = g_strdup(name);
    g_ptr_array_add(groups, group);
    return group;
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
        KafkaGroup *group = add_group(groups, rd_kafka_ConsumerGroupListing_group_id(listed[i]));
        group->stable =
            rd_kafka_ConsumerGroupListing_state(listed[i]) == RD_KAFKA_CONSUMER_GROUP_STATE_STABLE;
    }
    g_ptr_array_sort(groups, by_name);
    return true;
}

/* Only librdkafka's older call lists groups of every kind. It gives no protocol for those that
 * Kafka will not describe in the classic way, and one such as "connect" for those that read
 * nothing. */
static bool list_groups_of_every_kind(KafkaClient *client, GPtrArray *groups, Error *err)
{
    g_autoptr(GroupList) all = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_list_groups(kafka_handle(client), NULL, &all, KAFKA_ANSWER_MS);
    if (code)
        return kafka_fail(client, code, doing, err);
    if (!list_groups(client, groups, err))
        return false;
    size_t consumer_groups = groups->len;
    for (int i = 0; i < all->group_cnt; i++) {
        const struct rd_kafka_group_info *each = &all->groups[i];
        if (!*each->protocol_type && !is_listed(groups, consumer_groups, each->group))
            add_group(groups, each->group)->is_other_kind = true;
    }
    g_ptr_array_sort(groups, by_name);
    return true;
}

static void note_offsets(KafkaGroup *group, const char *topic, rd_kafka_event_t *answer)
{
    size_t count = 0;
    const rd_kafka_group_result_t **results = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(answer), &count);
    const Partitions *offsets = count > 0 ? rd_kafka_group_result_partitions(results[0]) : NULL;
    for (int i = 0; offsets && !group->offsets && i < offsets->cnt; i++) {
        const Partition *each = &offsets->elems[i];
        group->has_any_offset |= each->offset >= 0;
        if (each->offset >= 0 && strcmp(each->topic, topic) == 0)
            group->offsets = rd_kafka_topic_partition_list_copy(offsets);
    }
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

static void note_members(KafkaGroup *group, const char *topic, rd_kafka_event_t *answer)
{
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **described =
        rd_kafka_DescribeConsumerGroups_result_groups(
            rd_kafka_event_DescribeConsumerGroups_result(answer), &count);
    if (count == 0)
        return;
    size_t members = rd_kafka_ConsumerGroupDescription_member_count(described[0]);
    group->described = members > 0;
    for (size_t i = 0; i < members; i++)
        group->members += reads(rd_kafka_ConsumerGroupDescription_member(described[0], i), topic);
}

/* Gives how many answers will come. Each names the group as its opaque. */
static size_t ask_about(rd_kafka_t *handle, KafkaGroup *group, const Partitions *partitions,
                        rd_kafka_queue_t *answers)
{
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_ANY);
    rd_kafka_AdminOptions_set_opaque(options, group);
    rd_kafka_ListConsumerGroupOffsets_t *question = rd_kafka_ListConsumerGroupOffsets_new(
        group->name, group->is_other_kind ? NULL : partitions);
    rd_kafka_ListConsumerGroupOffsets(handle, &question, 1, options, answers);
    rd_kafka_ListConsumerGroupOffsets_destroy(question);
    if (group->stable)
        rd_kafka_DescribeConsumerGroups(handle, &group->name, 1, options, answers);
    rd_kafka_AdminOptions_destroy(options);
    return group->stable ? 2 : 1;
}

/* All questions go out before the first answer is read. */
static bool ask_each(KafkaClient *client, const Partitions *partitions, GPtrArray *groups,
                     Error *err)
{
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(kafka_handle(client));
    const char *topic = partitions->elems[0].topic;
    size_t pending = 0;
    for (guint i = 0; i < groups->len; i++)
        pending += ask_about(kafka_handle(client), groups->pdata[i], partitions, answers);
    for (; pending > 0; pending--) {
        g_autoptr(rd_kafka_event_t) answer = NULL;
        if (!kafka_await(client, answers, doing, &answer, err))
            return false;
        KafkaGroup *group = rd_kafka_event_opaque(answer);
        rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
        if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED)
            group->is_forbidden = true;
        else if (code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
            continue;
        else if (code)
            return kafka_fail(client, code, doing, err);
        else if (rd_kafka_event_type(answer) == RD_KAFKA_EVENT_LISTCONSUMERGROUPOFFSETS_RESULT)
            note_offsets(group, topic, answer);
        else
            note_members(group, topic, answer);
    }
    return true;
}

static void keep_readers(KafkaClient *client, GPtrArray *groups)
{
    g_autoptr(Arena) arena = arena_new();
    const char *own = kafka_setting(arena, rd_kafka_conf(kafka_handle(client)), "group.id");
    for (guint i = groups->len; i-- > 0;) {
        KafkaGroup *group = groups->pdata[i];
        /* A group on Kafka 4's consumer protocol has members that librdkafka 2.0 cannot list. */
        if (group->stable && !group->described && group->offsets)
            group->members = 1;
        if ((group->members == 0 && !group->offsets) || strcmp(group->name, own) == 0)
            g_ptr_array_remove_index(groups, i);
    }
}

bool kafka_groups_of(KafkaClient *client, const Partitions *partitions, GPtrArray **out, Error *err)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
    if (!list_groups(client, groups, err) || !ask_each(client, partitions, groups, err))
        return false;
    keep_readers(client, groups);
    *out = g_steal_pointer(&groups);
    return true;
}

/* Kafka silently leaves out the groups that a user may not describe. A group that nobody has shows
 * whether the user may describe them all. */
static bool is_listing_whole(KafkaClient *client, const Partitions *partitions, bool *out,
                             Error *err)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
    g_autofree char *name = g_uuid_string_random();
    const KafkaGroup *nobodys = add_group(groups, name);
    if (!ask_each(client, partitions, groups, err))
        return false;
    *out = !nobodys->is_forbidden;
    return true;
}

/* A Streams group commits offsets, and a share group never does. */
static const char *why_unseen(Arena *arena, const GPtrArray *groups, bool is_whole)
{
    if (!is_whole)
        return "Kafka hides the groups that dlo's user may not describe: grant it Describe on the "
               "group *";
    for (guint i = 0; i < groups->len; i++) {
        const KafkaGroup *group = groups->pdata[i];
        const char *name = bytes_to_text(arena, bytes_of_string(group->name));
        if (group->is_forbidden)
            return arena_printf(arena,
                                "dlo's user may not describe the group %s, which may read it: "
                                "grant it Describe on the group *",
                                name);
        if (group->is_other_kind && !group->has_any_offset)
            return arena_printf(
                arena, "%s may read it: dlo cannot ask for the topics of a share group", name);
    }
    return NULL;
}

bool kafka_groups_reach(KafkaClient *client, const Partitions *partitions, Arena *arena,
                        TargetReach *out, Error *err)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
    bool is_whole = false;
    if (!list_groups_of_every_kind(client, groups, err) ||
        !ask_each(client, partitions, groups, err) ||
        !is_listing_whole(client, partitions, &is_whole, err))
        return false;
    *out = (TargetReach){.unseen_readers = why_unseen(arena, groups, is_whole)};
    keep_readers(client, groups);
    for (guint i = 0; i < groups->len; i++) {
        const KafkaGroup *group = groups->pdata[i];
        ARENA_APPEND(arena, out->readers, out->reader_count,
                     bytes_to_text(arena, bytes_of_string(group->name)));
    }
    return true;
}
