/* broker/kafka/gaps.c: a gap lies between where the group had got to and where the log begins. */
#include "broker/kafka/gaps.h"

#include "broker/kafka/commits.h"
#include "broker/kafka/topics.h"

#include <inttypes.h>

enum {
    GAPS_KEPT = 1000,
    GAPS_TOLD = 3, /* To one drain. */
};

typedef struct {
    char topic[256];
    char sentence[512];
} Gap;

struct KafkaGaps {
    Partitions *expected; /* The offset that should come next in each. */
    GQueue found;         /* Of Gap, the latest first. */
};

KafkaGaps *kafka_gaps_new(void)
{
    KafkaGaps *gaps = g_new0(KafkaGaps, 1);
    gaps->expected = rd_kafka_topic_partition_list_new(0);
    return gaps;
}

void kafka_gaps_free(KafkaGaps *gaps)
{
    rd_kafka_topic_partition_list_destroy(gaps->expected);
    g_queue_clear_full(&gaps->found, g_free);
    g_free(gaps);
}

static void note_gap(KafkaGaps *gaps, const Partition *at, int64_t first, int64_t last)
{
    Gap *gap = g_new(Gap, 1);
    g_strlcpy(gap->topic, at->topic, sizeof gap->topic);
    g_snprintf(gap->sentence, sizeof gap->sentence,
               "Kafka deleted offsets %" PRId64 " to %" PRId64 " of topic %s, partition %d, before "
               "dlo had read them: if they held records, those are lost; raise its retention",
               first, last, at->topic, at->partition);
    g_queue_push_head(&gaps->found, gap);
    if (gaps->found.length > GAPS_KEPT)
        g_free(g_queue_pop_tail(&gaps->found));
}

static bool explain_jump(KafkaGaps *gaps, KafkaClient *client, const Partition *expected,
                         int64_t offset, Error *err)
{
    /* Both came with the record, so asking costs nothing. */
    int64_t log_start = 0;
    int64_t log_end = 0;
    rd_kafka_get_watermark_offsets(kafka_handle(client), expected->topic, expected->partition,
                                   &log_start, &log_end);
    int64_t first_left = MIN(log_start, offset);
    if (first_left <= MAX(expected->offset, 0))
        return true;

    g_autoptr(Partitions) one = rd_kafka_topic_partition_list_new(1);
    g_autoptr(Partitions) committed = NULL;
    rd_kafka_topic_partition_list_add(one, expected->topic, expected->partition);
    if (!kafka_committed(client, one, &committed, err))
        return false;
    /* A group that has never read the partition has missed nothing. */
    int64_t reached = MAX(expected->offset, committed->elems->offset);
    if (reached >= 0 && reached < first_left)
        note_gap(gaps, expected, reached, first_left - 1);
    return true;
}

bool kafka_gaps_follow(KafkaGaps *gaps, KafkaClient *client, const rd_kafka_message_t *record,
                       Error *err)
{
    const char *topic = rd_kafka_topic_name(record->rkt);
    Partition *expected =
        rd_kafka_topic_partition_list_find(gaps->expected, topic, record->partition);
    if (!expected)
        expected = rd_kafka_topic_partition_list_add(gaps->expected, topic, record->partition);
    if (record->offset > expected->offset &&
        !explain_jump(gaps, client, expected, record->offset, err))
        return false;
    expected->offset = record->offset + 1;
    return true;
}

void kafka_gaps_catch_up(KafkaGaps *gaps, const Partitions *positions)
{
    for (EACH_PARTITION(each, gaps->expected)) {
        const Partition *position =
            rd_kafka_topic_partition_list_find(positions, each->topic, each->partition);
        /* One marker at a time: a position that is further on may lie beyond a gap. */
        each->offset += position && position->offset == each->offset + 1;
    }
}

void kafka_gaps_tell(const KafkaGaps *gaps, const DrainConfig *drain, Arena *arena,
                     QueueFacts *facts)
{
    size_t told = 0;
    for (const GList *link = gaps->found.head; link && told < GAPS_TOLD; link = link->next) {
        const Gap *gap = link->data;
        if (!kafka_drain_reads(drain, gap->topic))
            continue;
        ARENA_APPEND(arena, facts->warnings, facts->warning_count,
                     arena_strdup(arena, gap->sentence));
        told++;
    }
}
