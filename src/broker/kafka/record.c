/* broker/kafka/record.c: the message, the origin and the identity of a record. */
#include "broker/kafka/record.h"

#include "base/clock.h"
#include "base/digest.h"

#include <inttypes.h>
#include <string.h>

/* Kafka's headers have no types. What reads as text is kept as text, so that it shows as such. */
static Header *read_header(Arena *arena, const char *name, const void *value, size_t size)
{
    Header *header = header_new(arena, bytes_copy(arena, bytes_of_string(name)));
    if (value) {
        bool is_text = g_utf8_validate_len(value, size, NULL);
        header->value_case = is_text ? HEADER__VALUE_TEXT : HEADER__VALUE_BYTES;
        header->bytes = bytes_copy(arena, bytes_of(value, size));
    }
    return header;
}

static void read_headers(Arena *arena, const rd_kafka_message_t *record, Message *message,
                         Source *source)
{
    rd_kafka_headers_t *headers = NULL;
    rd_kafka_resp_err_t code = rd_kafka_message_headers(record, &headers);
    if (code && code != RD_KAFKA_RESP_ERR__NOENT)
        source->defect = "its headers are malformed or too many, and were not kept";
    if (code)
        return;
    const char *name = NULL;
    const void *value = NULL;
    size_t size = 0;
    message->headers = ARENA_NEW(arena, Header *, rd_kafka_header_cnt(headers));
    while (!rd_kafka_header_get_all(headers, message->n_headers, &name, &value, &size))
        message->headers[message->n_headers++] = read_header(arena, name, value, size);
}

static Bytes text_of_either(const Message *message, const char *name, const char *other_name)
{
    const Header *header = header_last(message, name);
    header = header ? header : header_last(message, other_name);
    return header && header->value_case == HEADER__VALUE_TEXT ? header->text : BYTES("");
}

Message *kafka_read_message(Arena *arena, const rd_kafka_message_t *record, Source *source)
{
    Message *message = PROTO_NEW(arena, message);
    if (record->payload)
        message_set_body(message, bytes_copy(arena, bytes_of(record->payload, record->len)));
    if (record->key)
        message_set_key(message, bytes_copy(arena, bytes_of(record->key, record->key_len)));
    read_headers(arena, record, message, source);
    /* Copies, for searching and showing: a replay to Kafka sends only the headers. */
    message->id = text_of_either(message, "message-id", "ce_id");
    message->correlation_id = text_of_either(message, "correlation-id", "kafka_correlationId");
    message->content_type = text_of_either(message, "content-type", "contentType");

    rd_kafka_timestamp_type_t type;
    int64_t time_ms = rd_kafka_message_timestamp(record, &type);
    message->kafka = PROTO_NEW(arena, kafka_properties);
    message->kafka->log_append_time = type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME;
    if (time_ms >= 0) {
        message->kafka->timestamp_value_case = KAFKA_PROPERTIES__TIMESTAMP_VALUE_TIMESTAMP;
        message->kafka->timestamp = time_ms;
    }
    if (time_ms > 0 && time_ms <= INT64_MAX / MILLISECOND_US)
        message->time = timestamp_new(arena, time_ms * MILLISECOND_US);
    return message;
}

static Source *read_source(Arena *arena, const char *broker, const rd_kafka_message_t *record)
{
    Source *source = PROTO_NEW(arena, source);
    source->broker = broker;
    source->queue = arena_strdup(arena, rd_kafka_topic_name(record->rkt));
    source->partition_value_case = SOURCE__PARTITION_VALUE_PARTITION;
    source->partition = record->partition;
    source->offset_value_case = SOURCE__OFFSET_VALUE_OFFSET;
    source->offset = record->offset;
    return source;
}

/* Kafka itself says nothing of a failure. */
void kafka_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter)
{
    letter->failure->time = letter->message->time;
    uint64_t attempts =
        dialects_interpret(arena, interpreter, &(BrokerSigns){.keeps_header_order = true}, letter);
    if (*letter->source->dialect && *letter->origin->queue)
        dialects_add_death(arena, letter, attempts);
}

/* Offsets alone would not do: they start again in a topic that is made anew. */
static Id identity_of(const Letter *letter)
{
    const Source *source = letter->source;
    const Message *message = letter->message;
    g_autofree char *place = g_strdup_printf(
        "%" PRId32 " %" PRId64 " %" PRId64 " %d %d", source->partition, source->offset,
        message->kafka->timestamp, message->key_value_case == MESSAGE__KEY_VALUE_KEY,
        message_has_body(message));
    g_autofree Bytes *fields = g_new(Bytes, 6 + 3 * message->n_headers);
    size_t count = 0;
    fields[count++] = BYTES("kafka");
    fields[count++] = bytes_of_string(source->broker);
    fields[count++] = bytes_of_string(source->queue);
    fields[count++] = bytes_of_string(place);
    fields[count++] = message->key;
    fields[count++] = message->body;
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        fields[count++] = header->name;
        fields[count++] = header->value_case == HEADER__VALUE__NOT_SET ? BYTES("0") : BYTES("1");
        fields[count++] = header_bytes(header);
    }
    return digest_id(digest_of(fields, count));
}

Arrival kafka_read_record(Arena *arena, const Interpreter *interpreter,
                          const rd_kafka_message_t *record)
{
    Letter *letter = letter_new(arena);
    letter->source = read_source(arena, interpreter->broker, record);
    letter->message = kafka_read_message(arena, record, letter->source);
    kafka_interpret(arena, interpreter, letter);
    return (Arrival){.letter = letter, .identity = IDENTITY_CERTAIN, .key = identity_of(letter)};
}
