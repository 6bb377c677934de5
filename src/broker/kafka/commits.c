/* broker/kafka/commits.c: committing and reading offsets, with deadlines. */
#include "broker/kafka/commits.h"

#include "base/bytes.h"

#include <string.h>

#define MARK_PREFIX "dlo store "

bool kafka_committed(KafkaClient *client, const Partitions *partitions, Partitions **out,
                     Error *err)
{
    g_autoptr(Partitions) committed = rd_kafka_topic_partition_list_copy(partitions);
    rd_kafka_resp_err_t code =
        partitions->cnt == 0 ? RD_KAFKA_RESP_ERR_NO_ERROR
                             : rd_kafka_committed(kafka_handle(client), committed, KAFKA_ANSWER_MS);
    for (EACH_PARTITION(each, committed))
        code = code ? code : each->err;
    if (code)
        return kafka_fail(client, code, "reading the group's offsets", err);
    *out = g_steal_pointer(&committed);
    return true;
}

const char *kafka_mark_of(const Partition *committed, Arena *arena)
{
    Bytes metadata = bytes_of(committed->metadata, committed->metadata_size);
    Id store;
    Error ignored;
    if (!bytes_has_prefix(metadata, MARK_PREFIX) ||
        !id_parse(bytes_to_text(arena, bytes_slice(metadata, strlen(MARK_PREFIX), metadata.len)),
                  &store, &ignored))
        return NULL;
    return id_format(arena, store);
}

static void add_marks(Partitions *offsets, Id store)
{
    g_autoptr(Arena) arena = arena_new();
    const char *mark = arena_printf(arena, MARK_PREFIX "%s", id_format(arena, store));
    for (EACH_PARTITION(each, offsets)) {
        each->metadata_size = strlen(mark);
        /* The list frees it. */
        each->metadata =
            memcpy(rd_kafka_mem_malloc(NULL, each->metadata_size), mark, each->metadata_size);
    }
}

bool kafka_commits_check(KafkaCommits *commits, Error *err)
{
    g_autoptr(Partitions) committed = NULL;
    if (!kafka_committed(commits->client, commits->known, &committed, err))
        return false;
    for (EACH_PARTITION(each, committed)) {
        if (each->offset >= 0)
            continue;
        g_strlcpy(commits->faulty_topic, each->topic, sizeof commits->faulty_topic);
        return error_set(err, ERROR_UNAVAILABLE,
                         "topic %s was deleted or made anew, and will be read from its start",
                         each->topic);
    }
    return true;
}

static bool is_rebalance(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS ||
           code == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION ||
           code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ||
           code == RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST;
}

static Partitions *only_assigned(KafkaClient *client, const Partitions *offsets)
{
    g_autoptr(Partitions) assigned = NULL;
    Partitions *kept = rd_kafka_topic_partition_list_new(offsets->cnt);
    if (rd_kafka_assignment(kafka_handle(client), &assigned))
        return kept;
    for (EACH_PARTITION(each, offsets))
        if (rd_kafka_topic_partition_list_find(assigned, each->topic, each->partition))
            rd_kafka_topic_partition_list_add(kept, each->topic, each->partition)->offset =
                each->offset;
    return kept;
}

/* `answered` may be NULL. */
static void note_forbidden(KafkaCommits *commits, const Partitions *answered)
{
    for (int i = 0; answered && i < answered->cnt; i++)
        if (answered->elems[i].err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
            g_strlcpy(commits->faulty_topic, answered->elems[i].topic,
                      sizeof commits->faulty_topic);
}

bool kafka_commit(KafkaCommits *commits, const Partitions *offsets, Error *err)
{
    static const char doing[] = "committing offsets";
    KafkaClient *client = commits->client;
    Partitions *known = commits->known;
    if (!kafka_commits_check(commits, err))
        return false;
    g_autoptr(Partitions) ours = only_assigned(client, offsets);
    if (ours->cnt == 0)
        return true;
    add_marks(ours, commits->store);

    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(kafka_handle(client));
    g_autoptr(rd_kafka_event_t) answer = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_commit_queue(kafka_handle(client), ours, answers, NULL, NULL);
    if (code)
        return kafka_fail(client, code, doing, err);
    if (!kafka_await(client, answers, doing, &answer, err))
        return false;
    const Partitions *answered = rd_kafka_event_topic_partition_list(answer);
    note_forbidden(commits, answered);
    code = rd_kafka_event_error(answer);
    if (code)
        return is_rebalance(code) || kafka_fail(client, code, doing, err);
    for (EACH_PARTITION(each, answered)) {
        if (each->err && !is_rebalance(each->err))
            return kafka_fail(client, each->err, doing, err);
        if (!each->err && !rd_kafka_topic_partition_list_find(known, each->topic, each->partition))
            rd_kafka_topic_partition_list_add(known, each->topic, each->partition);
    }
    return true;
}
