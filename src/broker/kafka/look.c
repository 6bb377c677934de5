/* broker/kafka/look.c: one partition after another, each from its beginning. */
#include "broker/kafka/look.h"

#include "broker/kafka/kafka.h"
#include "broker/kafka/pointers/pointer.h"
#include "broker/kafka/record.h"
#include "broker/kafka/topics.h"

#define READING "reading the topic"

static const Option overrides[] = {
    /* Without a group there is nothing to join, and nowhere to commit. */
    {"group.id", ""},
    {"enable.partition.eof", "true"},
    {"queued.min.messages", "2000"},
    {"queued.max.messages.kbytes", "8192"},
    {"fetch.wait.max.ms", "5"},
    {0},
};

typedef struct {
    Look *look;
    KafkaClient *client;
    KafkaFetcher *fetcher;
    PresenceCache *presences;
    Interpreter interpreter;
} KafkaLook;

static void kafka_look_clear(KafkaLook *self)
{
    presence_cache_free(self->presences);
    kafka_fetcher_free(self->fetcher);
    if (self->client)
        kafka_client_close(self->client);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KafkaLook, kafka_look_clear)

static Presence find_topic(void *context, const char *topic)
{
    const KafkaLook *self = context;
    return kafka_topic_presence(self->client, self->look->broker->name, topic);
}

static bool show(KafkaLook *self, const rd_kafka_message_t *record, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Letter *letter = kafka_read_record(arena, &self->interpreter, record).letter;
    return kafka_follow_pointer(self->fetcher, self->interpreter.dialects, arena, letter, err) &&
           look_show(self->look, letter, err);
}

static bool read_records(KafkaLook *self, rd_kafka_topic_t *topic, const Partition *end,
                         uint64_t share, Error *err)
{
    for (;; share--) {
        g_autoptr(rd_kafka_message_t) record =
            rd_kafka_consume(topic, end->partition, KAFKA_ANSWER_MS);
        rd_kafka_resp_err_t code = record ? record->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
        if (code)
            return code == RD_KAFKA_RESP_ERR__PARTITION_EOF ||
                   kafka_fail(self->client, code, READING, err);
        if (record->offset >= end->offset)
            return true;
        if (share == 0) {
            self->look->has_more = true;
            return true;
        }
        if (!show(self, record, err))
            return false;
    }
}

static bool read_partition(KafkaLook *self, const Partition *end, uint64_t share, Error *err)
{
    g_autoptr(rd_kafka_topic_t) topic =
        rd_kafka_topic_new(kafka_handle(self->client), end->topic, NULL);
    if (!topic || rd_kafka_consume_start(topic, end->partition, RD_KAFKA_OFFSET_BEGINNING) != 0)
        return kafka_fail(self->client, rd_kafka_last_error(), READING, err);
    bool is_well = read_records(self, topic, end, share, err);
    rd_kafka_consume_stop(topic, end->partition);
    return is_well;
}

static bool read_partitions(KafkaLook *self, const Partitions *partitions, Error *err)
{
    Look *look = self->look;
    g_autoptr(Partitions) firsts = NULL;
    g_autoptr(Partitions) ends = NULL;
    if (!kafka_ends(self->client, partitions, RD_KAFKA_OFFSET_BEGINNING, &firsts, err) ||
        !kafka_ends(self->client, partitions, RD_KAFKA_OFFSET_END, &ends, err))
        return false;
    look->waiting = kafka_lag(firsts, ends, NULL);
    uint64_t unread = (uint64_t)look->waiting;
    for (int i = 0; i < ends->cnt && !(look_is_full(look) && look->has_more); i++) {
        uint64_t size = (uint64_t)MAX(ends->elems[i].offset - firsts->elems[i].offset, 0);
        if (size > 0 && !read_partition(self, &ends->elems[i], look_share(look, size, unread), err))
            return false;
        unread -= size;
    }
    return true;
}

bool kafka_look(Look *look, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_auto(KafkaLook) self = {.look = look, .fetcher = kafka_fetcher_new(look->broker)};
    g_autoptr(Partitions) partitions = NULL;
    self.presences = presence_cache_new((QueueLookup){find_topic, &self});
    self.interpreter = broker_interpreter(arena, &kafka_driver, look->broker, &look->drain,
                                          presence_cache_lookup(self.presences));
    if (!kafka_client_open_with(look->broker, NULL, overrides, &self.client, err) ||
        !kafka_drain_partitions(self.client, &look->drain, &partitions, err))
        return false;
    if (partitions->cnt == 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no topic %s", look->drain.from);
    return read_partitions(&self, partitions, err);
}
