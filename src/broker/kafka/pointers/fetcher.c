/* broker/kafka/pointers/fetcher.c: a cursor in each of the partitions that were asked of last.
 * Records that are wanted one after another usually lie close together, so one fetch serves many.
 */
#include "broker/kafka/pointers/fetcher.h"

#include "base/clock.h"
#include "broker/kafka/topics.h"

#include <inttypes.h>

#define FETCHING "fetching a record that a dead letter points to"

enum {
    CURSORS_MAX = 64 /* Each reads about half a megabyte ahead. */
};

static const Option overrides[] = {
    /* The record is the one that a consumer got, and share groups read open transactions too. */
    {"isolation.level", "read_uncommitted"},
    {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"},
    {"queued.min.messages", "10000"},
    {"queued.max.messages.kbytes", "256"},
    {"max.partition.fetch.bytes", "262144"},
    {"fetch.wait.max.ms", "5"},
    {"fetch.error.backoff.ms", "20"},
    {0},
};

typedef struct {
    rd_kafka_topic_t *topic; /* NULL while the cursor is free. */
    int32_t partition;
    int64_t first; /* Where the partition began, when the cursor was opened. */
    int64_t next;  /* Nothing below this offset is still to come. */
    bool is_reading;
} Cursor;

struct KafkaFetcher {
    const BrokerConfig *broker;
    KafkaClient *client; /* Or NULL. */
    Cursor cursors[CURSORS_MAX];
    size_t opened_count;
    int64_t rest_at_us; /* 0 while it rests. */
};

KafkaFetcher *kafka_fetcher_new(const BrokerConfig *broker)
{
    KafkaFetcher *fetcher = g_new0(KafkaFetcher, 1);
    fetcher->broker = broker;
    return fetcher;
}

static void cursor_stop(Cursor *cursor)
{
    if (cursor->is_reading)
        rd_kafka_consume_stop(cursor->topic, cursor->partition);
    cursor->is_reading = false;
}

static void cursor_close(Cursor *cursor)
{
    cursor_stop(cursor);
    g_clear_pointer(&cursor->topic, rd_kafka_topic_destroy);
}

void kafka_fetcher_rest(KafkaFetcher *fetcher)
{
    for (size_t i = 0; i < CURSORS_MAX; i++)
        cursor_close(&fetcher->cursors[i]);
    fetcher->opened_count = 0;
    fetcher->rest_at_us = 0;
}

bool kafka_fetcher_is_due_rest(const KafkaFetcher *fetcher)
{
    return fetcher->rest_at_us != 0 && clock_steady_us() >= fetcher->rest_at_us;
}

void kafka_fetcher_free(KafkaFetcher *fetcher)
{
    kafka_fetcher_rest(fetcher);
    if (fetcher->client)
        kafka_client_close(fetcher->client);
    g_free(fetcher);
}

static Cursor *find_cursor(KafkaFetcher *fetcher, RecordPlace place)
{
    for (Cursor *each = fetcher->cursors; each < fetcher->cursors + CURSORS_MAX; each++)
        if (each->topic && each->partition == place.partition &&
            g_str_equal(rd_kafka_topic_name(each->topic), place.topic))
            return each;
    return NULL;
}

static bool connect_client(KafkaFetcher *fetcher, Error *err)
{
    if (!fetcher->client)
        return kafka_client_open_with(fetcher->broker, NULL, overrides, &fetcher->client, err);
    if (fetcher->opened_count == 0)
        kafka_client_replace_if_old(fetcher->broker, &fetcher->client);
    return true;
}

/* It asks for the topic first, since librdkafka would wait for a missing one to appear. */
static bool find_first_offset(KafkaClient *client, RecordPlace place, int64_t *out, Error *err)
{
    g_autoptr(Metadata) metadata = NULL;
    g_autoptr(Partitions) one = rd_kafka_topic_partition_list_new(1);
    g_autoptr(Partitions) firsts = NULL;
    if (!kafka_topic_metadata(client, place.topic, &metadata, err))
        return false;
    if (place.partition >= metadata->topics->partition_cnt)
        return error_set(err, ERROR_NOT_FOUND, "topic %s has no partition %" PRId32, place.topic,
                         place.partition);
    rd_kafka_topic_partition_list_add(one, place.topic, place.partition);
    if (!kafka_ends(client, one, RD_KAFKA_OFFSET_BEGINNING, &firsts, err))
        return false;
    *out = firsts->elems->offset;
    return true;
}

static bool open_cursor(KafkaFetcher *fetcher, RecordPlace place, Cursor **out, Error *err)
{
    int64_t first = 0;
    if (!connect_client(fetcher, err) || !find_first_offset(fetcher->client, place, &first, err))
        return false;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(kafka_handle(fetcher->client), place.topic, NULL);
    if (!topic)
        return kafka_fail(fetcher->client, rd_kafka_last_error(), FETCHING, err);
    *out = &fetcher->cursors[fetcher->opened_count++ % CURSORS_MAX];
    cursor_close(*out);
    **out = (Cursor){.topic = topic, .partition = place.partition, .first = first};
    return true;
}

static bool cursor_start(KafkaClient *client, Cursor *cursor, int64_t offset, Error *err)
{
    cursor_stop(cursor);
    cursor->next = offset;
    cursor->is_reading = rd_kafka_consume_start(cursor->topic, cursor->partition, offset) == 0;
    return cursor->is_reading || kafka_fail(client, rd_kafka_last_error(), FETCHING, err);
}

/* The first record from `offset` on, or an error, or NULL when none came in time. */
static rd_kafka_message_t *cursor_advance(Cursor *cursor, int64_t offset, int wait_ms)
{
    for (;;) {
        rd_kafka_message_t *record = rd_kafka_consume(cursor->topic, cursor->partition, wait_ms);
        if (!record || record->err)
            return record;
        cursor->next = record->offset + 1;
        if (record->offset >= offset)
            return record;
        rd_kafka_message_destroy(record);
    }
}

static bool is_at(const rd_kafka_message_t *record, RecordPlace place)
{
    return record && !record->err && record->offset == place.offset;
}

static bool fail_as_gone(RecordPlace place, Error *err)
{
    return error_set(err, ERROR_NOT_FOUND,
                     "topic %s no longer has offset %" PRId64 " in partition %" PRId32, place.topic,
                     place.offset, place.partition);
}

/* For what a restarted cursor gave in place of the record. */
static bool explain_absence(KafkaClient *client, const rd_kafka_message_t *record,
                            RecordPlace place, Error *err)
{
    rd_kafka_resp_err_t code = record ? record->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
    switch (code) {
    case RD_KAFKA_RESP_ERR_NO_ERROR: /* A later record, as after compaction. */
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        return fail_as_gone(place, err);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return error_set(err, ERROR_FORBIDDEN, "dlo's user may not read topic %s", place.topic);
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
        return error_set(err, ERROR_CORRUPT, "it cannot be read: %s",
                         rd_kafka_message_errstr(record));
    default:
        return kafka_fail(client, code, FETCHING, err);
    }
}

bool kafka_fetch(KafkaFetcher *fetcher, RecordPlace place, rd_kafka_message_t **out, Error *err)
{
    if (kafka_fetcher_is_due_rest(fetcher))
        kafka_fetcher_rest(fetcher);
    if (fetcher->rest_at_us == 0)
        fetcher->rest_at_us = clock_steady_us() + SECOND_US;
    Cursor *cursor = find_cursor(fetcher, place);
    if (!cursor && !open_cursor(fetcher, place, &cursor, err))
        return false;
    if (place.offset < cursor->first)
        return fail_as_gone(place, err);
    bool may_have_come = cursor->is_reading && cursor->next <= place.offset;
    g_autoptr(rd_kafka_message_t) record =
        may_have_come ? cursor_advance(cursor, place.offset, 0) : NULL;
    if (!is_at(record, place)) {
        g_clear_pointer(&record, rd_kafka_message_destroy);
        if (!cursor_start(fetcher->client, cursor, place.offset, err))
            return false;
        record = cursor_advance(cursor, place.offset, KAFKA_ANSWER_MS);
    }
    if (!is_at(record, place))
        return explain_absence(fetcher->client, record, place, err);
    *out = g_steal_pointer(&record);
    return true;
}
