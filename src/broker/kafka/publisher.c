/* broker/kafka/publisher.c: an idempotent producer that sends in waves.
 *
 * A broker refuses a whole batch for one bad record, and would still take the batch behind it. So a
 * wave is small enough to make one batch for each partition, and the next wave waits until the
 * innocent records of a refused batch have been sent again. A record that is too large by itself
 * is then tried compressed. */
#include "broker/kafka/publisher.h"

#include "broker/kafka/kafka.h"
#include "broker/kafka/pointers/pointer.h"
#include "broker/kafka/target.h"
#include "broker/kafka/topics.h"

enum {
    /* Both well within batch.size and batch.num.messages. */
    WAVE_BYTES = 512 * 1024,
    WAVE_RECORDS = 5000,
    FRAMING_BYTES = 32, /* At most, for a record or a header. */
    WAVE_TIMEOUT_MS = 40000,
};

/* In the order in which they are tried. Every consumer reads gzip, but the others find repeats that
 * lie further apart, so a record may have fitted its topic only with one of them. */
static const Option codecs[][3] = {
    {{"compression.codec", "gzip"}, {"compression.level", "9"}},
    {{"compression.codec", "lz4"}, {"compression.level", "9"}},
    {{"compression.codec", "zstd"}, {"compression.level", "12"}},
};

typedef struct {
    Publisher base;
    const BrokerConfig *broker;
    KafkaClient *client;
    KafkaClient *observer; /* A consumer that joins no group; NULL until it is needed. */
    Partitions *written;   /* The offset after its last record in each. */
    KafkaFetcher *fetcher;
    /* A producer has one codec for good. Each is NULL until it is needed. */
    KafkaClient *compressors[G_N_ELEMENTS(codecs)];
} KafkaPublisher;

typedef struct {
    int partitions;
    int32_t *leaders;    /* Of each partition, before anything was sent. */
    const char *refusal; /* Why nothing can be sent there, or NULL. */
} Topic;

/* A publication on its way. */
typedef struct {
    Publication *publication;
    const Topic *topic;
    int32_t partition;
    Partitions *written;
    rd_kafka_resp_err_t code;
    bool may_have_arrived;
    int32_t queued_for; /* The partition that librdkafka chose, or -1. */
    bool is_answered;   /* A broker took it or refused it, in the end. */
} Send;

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *record, void *client)
{
    (void)handle, (void)client;
    Send *send = record->_private;
    send->code = record->err;
    send->may_have_arrived = rd_kafka_message_status(record) != RD_KAFKA_MSG_STATUS_NOT_PERSISTED ||
                             record->err == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
                             record->err == RD_KAFKA_RESP_ERR_UNKNOWN;
    send->queued_for = record->partition;
    send->is_answered = record->err >= 0 && rd_kafka_message_broker_id(record) >= 0;
    if (record->err || record->offset < 0)
        return;
    const char *topic = rd_kafka_topic_name(record->rkt);
    Partition *last = rd_kafka_topic_partition_list_find(send->written, topic, record->partition);
    last = last ? last : rd_kafka_topic_partition_list_add(send->written, topic, record->partition);
    last->offset = record->offset + 1;
}

bool kafka_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err)
{
    KafkaClient *client = NULL;
    if (!kafka_client_open(broker, on_delivery, &client, err))
        return false;
    KafkaPublisher *self = g_new(KafkaPublisher, 1);
    *self = (KafkaPublisher){.base = {&kafka_driver},
                             .broker = broker,
                             .client = client,
                             .fetcher = kafka_fetcher_new(broker),
                             .written = rd_kafka_topic_partition_list_new(0)};
    g_autoptr(Publisher) publisher = &self->base;
    g_autoptr(Metadata) brokers = NULL;
    if (!kafka_metadata(client, NULL, &brokers, err))
        return false;
    *out = g_steal_pointer(&publisher);
    return true;
}

void kafka_publisher_close(Publisher *publisher)
{
    KafkaPublisher *self = (KafkaPublisher *)publisher;
    kafka_client_close(self->client);
    if (self->observer)
        kafka_client_close(self->observer);
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++)
        if (self->compressors[i])
            kafka_client_close(self->compressors[i]);
    kafka_fetcher_free(self->fetcher);
    rd_kafka_topic_partition_list_destroy(self->written);
    g_free(self);
}

/* librdkafka takes NULL for null, so what is merely empty needs an address. */
static void *nullable(bool present, Bytes bytes)
{
    return !present ? NULL : bytes.len > 0 ? (void *)bytes.data : (void *)"";
}

static void produce(KafkaClient *client, Send *send, Arena *arena)
{
    const Message *message = send->publication->message;
    rd_kafka_headers_t *headers = rd_kafka_headers_new(message->n_headers);
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        Bytes value = header_to_text(arena, header);
        rd_kafka_header_add(headers, nullable(true, header->name), (ssize_t)header->name.len,
                            nullable(header->value_case != HEADER__VALUE__NOT_SET, value),
                            (ssize_t)value.len);
    }
    bool has_key = message->key_value_case == MESSAGE__KEY_VALUE_KEY;
    Bytes key = has_key ? message->key : BYTES("");
    Bytes body = message_body(message);
    /* No timestamp means now: retention would soon delete a record that kept an old one. */
    rd_kafka_resp_err_t code = rd_kafka_producev(
        kafka_handle(client), RD_KAFKA_V_TOPIC(send->publication->target->queue),
        RD_KAFKA_V_PARTITION(send->partition), RD_KAFKA_V_KEY(nullable(has_key, key), key.len),
        RD_KAFKA_V_VALUE(nullable(message_has_body(message), body), body.len),
        RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_OPAQUE(send), RD_KAFKA_V_END);
    if (code)
        rd_kafka_headers_destroy(headers);
    /* Until its delivery report says better. */
    send->code = code ? code : RD_KAFKA_RESP_ERR__TIMED_OUT;
    send->may_have_arrived = !code;
    send->queued_for = -1;
    send->is_answered = false;
}

static const struct {
    rd_kafka_resp_err_t code;
    bool may_be_a_neighbour; /* The fault may lie in another record of the batch. */
    const char *reason;
} refusals[] = {
    {RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, true,
     "the record is larger than the topic's max.message.bytes, even compressed"},
    {RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE, true,
     "the record is larger than the topic's segment.bytes, even compressed"},
    {RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE, false,
     "the record is too large for the topic, or the broker does not take its compression"},
    {RD_KAFKA_RESP_ERR_INVALID_RECORD, true,
     "the broker refused the record as invalid, as a compacted topic does one without a key"},
    {RD_KAFKA_RESP_ERR_INVALID_MSG, true, "the broker refused the record as invalid"},
    {RD_KAFKA_RESP_ERR_POLICY_VIOLATION, true, "the broker's policy refused the record"},
    {RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP, false,
     "the broker refused the record's timestamp: check the clocks of dlo and the broker"},
    {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, false, "dlo's user may not write to the topic"},
    {RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION, false, "the topic is not one that a client may write to"},
    {RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, false, "the topic does not exist"},
};

/* Gives the publication its outcome. True when it deserves another try in smaller company. */
static bool settle(const Send *send, bool alone, Arena *arena)
{
    Publication *publication = send->publication;
    publication->outcome = send->code ? OUTCOME_UNSENT : OUTCOME_CONFIRMED;
    if (send->code && send->may_have_arrived) {
        publication->outcome = OUTCOME_IN_DOUBT;
        publication->reason =
            arena_printf(arena, "no confirm came from Kafka (%s)", rd_kafka_err2str(send->code));
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (refusals[i].code != send->code)
            continue;
        if (refusals[i].may_be_a_neighbour && !alone)
            return true;
        publication->outcome = OUTCOME_FAILED;
        publication->reason = refusals[i].reason;
    }
    return false;
}

static size_t count_answered_partitions(const Send *sends, size_t count)
{
    g_autoptr(Partitions) answered = rd_kafka_topic_partition_list_new(0);
    for (const Send *send = sends; send < sends + count; send++) {
        const char *topic = send->publication->target->queue;
        if (send->is_answered &&
            !rd_kafka_topic_partition_list_find(answered, topic, send->queued_for))
            rd_kafka_topic_partition_list_add(answered, topic, send->queued_for);
    }
    return (size_t)answered->cnt;
}

static bool is_called_unwritten(const Send *send)
{
    return send->code && !send->may_have_arrived && send->queued_for >= 0;
}

/* A leader that is replaced answers "not leader" also for a batch that it has written, and that its
 * successor may have. librdkafka calls that "not persisted", which holds only if a retry gets
 * through. It does not tell which of the `requests` had that answer, so the leaders are compared.
 */
static void doubt_lost_leaders(KafkaClient *client, Send *sends, size_t count, size_t requests)
{
    bool any_failed = false;
    for (size_t i = 0; i < count; i++)
        any_failed |= is_called_unwritten(&sends[i]);
    if (!any_failed || requests <= count_answered_partitions(sends, count))
        return;
    g_autoptr(Metadata) now = NULL;
    const Topic *asked = NULL;
    bool is_reachable = true;
    for (Send *send = sends; send < sends + count; send++) {
        Error ignored;
        if (!is_called_unwritten(send))
            continue;
        if (send->topic != asked) {
            asked = send->topic;
            g_clear_pointer(&now, rd_kafka_metadata_destroy);
            is_reachable = is_reachable &&
                           kafka_metadata(client, send->publication->target->queue, &now, &ignored);
        }
        send->may_have_arrived =
            send->queued_for >= asked->partitions ||
            kafka_leader_in(now, send->queued_for) != asked->leaders[send->queued_for];
    }
}

static void transmit(KafkaClient *client, Send *sends, size_t count, Arena *arena)
{
    rd_kafka_t *handle = kafka_handle(client);
    size_t requests_before = kafka_produce_requests(client);
    for (size_t i = 0; i < count; i++)
        produce(client, &sends[i], arena);
    if (rd_kafka_flush(handle, WAVE_TIMEOUT_MS)) {
        rd_kafka_purge(handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_flush(handle, 1000);
    }
    doubt_lost_leaders(client, sends, count, kafka_produce_requests(client) - requests_before);
}

static bool was_too_large(const Send *send)
{
    return !send->may_have_arrived && (send->code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
                                       send->code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE);
}

/* Returns the producer that tried last. A codec that librdkafka was built without is passed over.
 */
static KafkaClient *compress_until_it_fits(KafkaPublisher *self, Send *send, Arena *arena)
{
    KafkaClient *last = self->client;
    for (size_t i = 0; i < G_N_ELEMENTS(codecs) && was_too_large(send); i++) {
        KafkaClient **compressor = &self->compressors[i];
        Error ignored;
        if (!*compressor &&
            !kafka_client_open_with(self->broker, on_delivery, codecs[i], compressor, &ignored))
            continue;
        kafka_client_replace_if_old(self->broker, compressor);
        last = *compressor;
        transmit(last, send, 1, arena);
    }
    return last;
}

static bool send_wave(KafkaPublisher *self, Send *sends, size_t count, Arena *arena, Error *err)
{
    if (count == 0)
        return true;
    transmit(self->client, sends, count, arena);
    KafkaClient *client = count == 1 ? compress_until_it_fits(self, sends, arena) : self->client;

    rd_kafka_resp_err_t trouble = RD_KAFKA_RESP_ERR_NO_ERROR;
    size_t suspects = 0;
    for (size_t i = 0; i < count; i++) {
        if (settle(&sends[i], count == 1, arena))
            sends[suspects++] = sends[i];
        else if (sends[i].code && sends[i].publication->outcome != OUTCOME_FAILED)
            trouble = sends[i].code;
    }
    if (trouble)
        return kafka_fail(client, trouble, "publishing", err);
    return send_wave(self, sends, suspects / 2, arena, err) &&
           send_wave(self, sends + suspects / 2, suspects - suspects / 2, arena, err);
}

static size_t size_of(const Message *message)
{
    size_t size = FRAMING_BYTES + message->key.len + message_body(message).len;
    for (size_t i = 0; i < message->n_headers; i++)
        size +=
            FRAMING_BYTES + message->headers[i]->name.len + header_bytes(message->headers[i]).len;
    return size;
}

static bool send_all(KafkaPublisher *self, Send *sends, size_t count, Arena *arena, Error *err)
{
    size_t first = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = size_of(sends[i].publication->message);
        if (bytes + size > WAVE_BYTES || i - first == WAVE_RECORDS) {
            if (!send_wave(self, sends + first, i - first, arena, err))
                return false;
            first = i;
            bytes = 0;
        }
        bytes += size;
    }
    return send_wave(self, sends + first, count - first, arena, err);
}

/* Asked afresh for every call: librdkafka would wait half a minute for a missing topic. */
static bool look_up(KafkaClient *client, const char *name, Arena *arena, Topic *topic, Error *err)
{
    g_autoptr(Metadata) metadata = NULL;
    if (!kafka_topic_metadata(client, name, &metadata, err)) {
        topic->refusal = arena_strdup(arena, err->message);
        return err->code == ERROR_NOT_FOUND || err->code == ERROR_FORBIDDEN;
    }
    topic->partitions = metadata->topics->partition_cnt;
    topic->leaders = ARENA_NEW(arena, int32_t, (size_t)topic->partitions);
    for (int32_t i = 0; i < topic->partitions; i++)
        topic->leaders[i] = kafka_leader_in(metadata, i);
    return true;
}

static int32_t partition_for(const Origin *target, const Topic *topic)
{
    bool usable = target->partition_value_case == ORIGIN__PARTITION_VALUE_PARTITION &&
                  target->partition >= 0 && target->partition < topic->partitions;
    return usable ? target->partition : RD_KAFKA_PARTITION_UA;
}

bool kafka_publish(Publisher *publisher, Publication *publications, size_t count, Arena *arena,
                   Error *err)
{
    KafkaPublisher *self = (KafkaPublisher *)publisher;
    kafka_client_replace_if_old(self->broker, &self->client);
    g_autoptr(GHashTable) topics = g_hash_table_new(g_str_hash, g_str_equal);
    Send *sends = ARENA_NEW(arena, Send, count);
    size_t send_count = 0;
    for (size_t i = 0; i < count; i++)
        publications[i].outcome = OUTCOME_UNSENT;
    for (Publication *publication = publications; publication < publications + count;
         publication++) {
        Topic *topic = g_hash_table_lookup(topics, publication->target->queue);
        if (!topic) {
            topic = ARENA_NEW(arena, Topic, 1);
            g_hash_table_insert(topics, (char *)publication->target->queue, topic);
            if (!look_up(self->client, publication->target->queue, arena, topic, err))
                return false;
        }
        if (topic->refusal) {
            publication->outcome = OUTCOME_FAILED;
            publication->reason = topic->refusal;
        } else {
            sends[send_count++] = (Send){.publication = publication,
                                         .topic = topic,
                                         .partition = partition_for(publication->target, topic),
                                         .written = self->written};
        }
    }
    return send_all(self, sends, send_count, arena, err);
}

static bool open_observer(KafkaPublisher *self, Error *err)
{
    if (!self->observer)
        return kafka_client_open(self->broker, NULL, &self->observer, err);
    kafka_client_replace_if_old(self->broker, &self->observer);
    return true;
}

bool kafka_inspect(Publisher *publisher, const Origin *target, Arena *arena, QueueFacts *out,
                   Error *err)
{
    KafkaPublisher *self = (KafkaPublisher *)publisher;
    return open_observer(self, err) &&
           kafka_target_facts(self->observer, target->queue, self->written, arena, out, err);
}

bool kafka_reach(Publisher *publisher, const Origin *target, Arena *arena, TargetReach *out,
                 Error *err)
{
    KafkaPublisher *self = (KafkaPublisher *)publisher;
    if (!open_observer(self, err))
        return false;
    if (kafka_target_reach(self->observer, target->queue, arena, out, err))
        return true;
    /* librdkafka would go on asking a broker that has left the cluster. */
    g_clear_pointer(&self->observer, kafka_client_close);
    return false;
}

bool kafka_publisher_follow_pointer(Publisher *publisher, Arena *arena, Letter *letter, Error *err)
{
    KafkaPublisher *self = (KafkaPublisher *)publisher;
    DialectSet dialects = dialects_for(arena, self->broker->dialects, BROKER_KAFKA);
    return kafka_follow_pointer(self->fetcher, dialects, arena, letter, err);
}
