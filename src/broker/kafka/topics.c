/* broker/kafka/topics.c: names and patterns, partitions, compaction and lag. */
#include "broker/kafka/topics.h"

#include "base/bytes.h"

#include <string.h>

enum {
    TOPIC_NAME_MAX = 249
};

static bool has_only(const char *name, const char *punctuation)
{
    for (const char *c = name; *c; c++)
        if (!g_ascii_isalnum(*c) && !strchr(punctuation, *c))
            return false;
    return *name && strlen(name) <= TOPIC_NAME_MAX;
}

static bool is_topic_name(const char *name)
{
    return has_only(name, "._-") && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool kafka_is_retry_topic(const char *name)
{
    return g_regex_match_simple("[-._]retry([-._][0-9]+)*$", name, G_REGEX_CASELESS, 0);
}

bool kafka_drain_is_pattern(const DrainConfig *drain)
{
    return *drain->from == '^' || strchr(drain->from, '*');
}

bool kafka_drain_check(const DrainConfig *drain, Error *err)
{
    if (drain->origin && !is_topic_name(drain->origin))
        return error_set(err, ERROR_INVALID, "the origin %s is not a topic's name", drain->origin);
    if (*drain->from != '^')
        return has_only(drain->from, "._-*") ||
               error_set(err, ERROR_INVALID,
                         "the drain %s is not a topic's name, a name with * in it, or a regular "
                         "expression that begins with ^",
                         drain->from);
    g_autoptr(GError) mistake = NULL;
    g_autoptr(GRegex) regex = g_regex_new(drain->from, 0, 0, &mistake);
    return regex ||
           error_set(err, ERROR_INVALID, "the drain %s: %s", drain->from, mistake->message);
}

bool kafka_drain_reads(const DrainConfig *drain, const char *topic)
{
    if (!kafka_drain_is_pattern(drain))
        return strcmp(drain->from, topic) == 0;
    bool matches = *drain->from == '^' ? g_regex_match_simple(drain->from, topic, 0, 0)
                                       : bytes_match(bytes_of_string(topic), drain->from);
    return matches && !g_str_has_prefix(topic, "__") && !kafka_is_retry_topic(topic);
}

static void add_partitions(Partitions *list, const rd_kafka_metadata_topic_t *topic)
{
    for (int32_t i = 0; i < topic->partition_cnt; i++)
        rd_kafka_topic_partition_list_add(list, topic->topic, i);
}

int32_t kafka_leader_in(Metadata *metadata, int32_t partition)
{
    for (int i = 0; metadata && metadata->topic_cnt == 1 && i < metadata->topics->partition_cnt;
         i++)
        if (metadata->topics->partitions[i].id == partition)
            return metadata->topics->partitions[i].leader;
    return -1;
}

bool kafka_topic_metadata(KafkaClient *client, const char *topic, Metadata **out, Error *err)
{
    g_autoptr(Metadata) metadata = NULL;
    if (!is_topic_name(topic))
        return error_set(err, ERROR_NOT_FOUND, "no topic can have the name %s", topic);
    if (!kafka_metadata(client, topic, &metadata, err))
        return false;
    rd_kafka_resp_err_t code =
        metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return error_set(err, ERROR_NOT_FOUND, "topic %s does not exist", topic);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        return error_set(err, ERROR_FORBIDDEN, "dlo's user has no access to topic %s", topic);
    if (code)
        return kafka_fail(client, code, "looking up a topic", err);
    *out = g_steal_pointer(&metadata);
    return true;
}

Presence kafka_topic_presence(KafkaClient *client, const char *broker, const char *topic)
{
    g_autoptr(Metadata) metadata = NULL;
    Error err;
    if (kafka_topic_metadata(client, topic, &metadata, &err))
        return PRESENCE_EXISTS;
    if (err.code == ERROR_NOT_FOUND)
        return PRESENCE_MISSING;
    return err.code == ERROR_FORBIDDEN ? PRESENCE_UNTOLD : presence_unanswered(broker, topic, &err);
}

bool kafka_topic_partitions(KafkaClient *client, const char *topic, Partitions **out, Error *err)
{
    g_autoptr(Metadata) metadata = NULL;
    if (!kafka_topic_metadata(client, topic, &metadata, err))
        return false;
    *out = rd_kafka_topic_partition_list_new(metadata->topics->partition_cnt);
    add_partitions(*out, metadata->topics);
    return true;
}

bool kafka_drain_partitions(KafkaClient *client, const DrainConfig *drain, Partitions **out,
                            Error *err)
{
    g_autoptr(Metadata) metadata = NULL;
    if (kafka_drain_is_pattern(drain)) {
        if (!kafka_metadata(client, "*", &metadata, err))
            return false;
    } else if (kafka_topic_partitions(client, drain->from, out, err)) {
        return true;
    } else if (err->code != ERROR_NOT_FOUND) {
        return false;
    }
    *out = rd_kafka_topic_partition_list_new(0);
    for (int i = 0; metadata && i < metadata->topic_cnt; i++)
        if (kafka_drain_reads(drain, metadata->topics[i].topic))
            add_partitions(*out, &metadata->topics[i]);
    if ((*out)->cnt > 1)
        rd_kafka_topic_partition_list_sort(*out, NULL, NULL);
    return true;
}

static bool is_compacted(const rd_kafka_ConfigResource_t *topic)
{
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(topic, &count);
    for (size_t i = 0; i < count; i++) {
        const char *value = rd_kafka_ConfigEntry_value(entries[i]);
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), "cleanup.policy") == 0)
            return value && strstr(value, "compact");
    }
    return false;
}

TextList kafka_compacted_topics(KafkaClient *client, const Partitions *partitions, Arena *arena)
{
    TextList compacted = {0};
    if (partitions->cnt == 0)
        return compacted;
    rd_kafka_ConfigResource_t **asked = NULL;
    size_t count = 0;
    for (EACH_PARTITION(each, partitions))
        if (each->partition == 0)
            ARENA_APPEND(arena, asked, count,
                         rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, each->topic));
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(kafka_handle(client));
    rd_kafka_DescribeConfigs(kafka_handle(client), asked, count, NULL, answers);
    rd_kafka_ConfigResource_destroy_array(asked, count);

    g_autoptr(rd_kafka_event_t) answer = rd_kafka_queue_poll(answers, KAFKA_ANSWER_MS);
    if (!answer || rd_kafka_event_error(answer))
        return compacted;
    const rd_kafka_ConfigResource_t **topics = rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(answer), &count);
    for (size_t i = 0; i < count; i++)
        if (is_compacted(topics[i]))
            ARENA_APPEND(arena, compacted.items, compacted.count,
                         arena_strdup(arena, rd_kafka_ConfigResource_name(topics[i])));
    return compacted;
}

/* Unlike rd_kafka_query_watermark_offsets, this asks for all at once and keeps to its deadline. */
bool kafka_ends(KafkaClient *client, const Partitions *partitions, int64_t which, Partitions **out,
                Error *err)
{
    g_autoptr(Partitions) ends = rd_kafka_topic_partition_list_copy(partitions);
    for (EACH_PARTITION(each, ends))
        each->offset = which;
    rd_kafka_resp_err_t code =
        rd_kafka_offsets_for_times(kafka_handle(client), ends, KAFKA_ANSWER_MS);
    for (EACH_PARTITION(each, ends))
        code = code ? code : each->err;
    if (code)
        return kafka_fail(client, code, "reading a topic's offsets", err);
    *out = g_steal_pointer(&ends);
    return true;
}

int64_t kafka_lag(const Partitions *firsts, const Partitions *ends, const Partitions *reached)
{
    int64_t lag = 0;
    for (int i = 0; i < ends->cnt; i++) {
        const Partition *end = &ends->elems[i];
        const Partition *at =
            reached ? rd_kafka_topic_partition_list_find(reached, end->topic, end->partition)
                    : NULL;
        int64_t from = MAX(firsts->elems[i].offset, at ? MAX(at->offset, 0) : 0);
        lag += MAX(end->offset - from, 0);
    }
    return lag;
}
