/* broker/kafka/dialects.c: one row for each framework. */
#include "broker/kafka/dialects.h"

#include <string.h>

/* The header counts the attempt that would have come next. */
static void refine_spring_retry(Arena *arena, Letter *letter)
{
    (void)arena;
    Bytes attempts = header_bytes(header_last(letter->message, "retry_topic-attempts"));
    uint32_t next = 0;
    for (size_t i = 0; attempts.len <= sizeof next && i < attempts.len; i++)
        next = next << 8 | attempts.data[i];
    if (next > 1)
        letter->deaths[0]->count = next - 1;
}

/* No header has the group, but the default dead-letter topic is error.TOPIC.GROUP. */
static void refine_cloud_stream(Arena *arena, Letter *letter)
{
    const char *prefix = arena_printf(arena, "error.%s.", letter->origin->queue);
    if (g_str_has_prefix(letter->source->queue, prefix))
        letter->origin->consumer = bytes_of_string(letter->source->queue + strlen(prefix));
}

/* The record kept the timestamp that it had in its origin, which is not when it failed. */
static void forget_failure_time(Arena *arena, Letter *letter)
{
    (void)arena;
    if (!letter->message->kafka->log_append_time)
        letter->failure->time = NULL;
}

static void refine_streams(Arena *arena, Letter *letter)
{
    forget_failure_time(arena, letter);
    /* Only the application itself may write to its internal topics. */
    const char *topic = letter->origin->queue;
    if (g_str_has_suffix(topic, "-repartition") || g_str_has_suffix(topic, "-changelog"))
        letter->origin->queue = "";
}

/* The first set of headers is the newest. A cause in a later set belongs to an older failure. */
static void read_smallrye_failure(Letter *letter, const char *prefix)
{
    Failure *failure = letter->failure;
    Bytes cause_type = {0};
    Bytes cause_text = {0};
    size_t sets = 0;
    for (size_t i = 0; i < letter->message->n_headers; i++) {
        const Header *header = letter->message->headers[i];
        if (!bytes_has_prefix(header->name, prefix))
            continue;
        Bytes name = bytes_slice(header->name, strlen(prefix), SIZE_MAX);
        if (bytes_is(name, "exception-class-name") && ++sets > 1)
            break;
        Bytes *field = bytes_is(name, "exception-class-name") ? &failure->type
                       : bytes_is(name, "reason")             ? &failure->text
                       : bytes_is(name, "cause-class-name")   ? &cause_type
                       : bytes_is(name, "cause")              ? &cause_text
                                                              : NULL;
        if (field && field->len == 0)
            *field = header_bytes(header);
    }
    if (cause_type.len > 0)
        failure->type = cause_type;
    if (cause_text.len > 0)
        failure->text = cause_text;
}

static void refine_smallrye(Arena *arena, Letter *letter)
{
    (void)arena;
    read_smallrye_failure(letter, "dead-letter-");
}

static void refine_smallrye_retry(Arena *arena, Letter *letter)
{
    (void)arena;
    read_smallrye_failure(letter, "delayed-retry-");
}

const Dialect kafka_dialects[] = {
    {
        .name = "spring-kafka",
        .marks = {"kafka_dlt-original-topic", "kafka_dlt-exception-fqcn",
                  "kafka_dlt-key-exception-fqcn"},
        .queue = "kafka_dlt-original-topic",
        .partition = "kafka_dlt-original-partition",
        .offset = "kafka_dlt-original-offset",
        .consumer = "kafka_dlt-original-consumer-group",
        .numbers = NUMBERS_BIG_ENDIAN,
        .type = {"kafka_dlt-exception-cause-fqcn", "kafka_dlt-exception-fqcn",
                 "kafka_dlt-key-exception-fqcn"},
        .text = {"kafka_dlt-exception-message", "kafka_dlt-key-exception-message"},
        .trace = {"kafka_dlt-exception-stacktrace", "kafka_dlt-key-exception-stacktrace"},
        .strip = {"kafka_dlt-*", "kafka_deliveryAttempt", "springDeserializerExceptionKey",
                  "springDeserializerExceptionValue"},
    },
    {
        .name = "spring-kafka-retry",
        .marks = {"kafka_original-topic", "kafka_exception-fqcn", "kafka_key-exception-fqcn"},
        .queue = "kafka_original-topic",
        .partition = "kafka_original-partition",
        .offset = "kafka_original-offset",
        .consumer = "kafka_dlt-original-consumer-group",
        .numbers = NUMBERS_BIG_ENDIAN,
        .type = {"kafka_exception-cause-fqcn", "kafka_exception-fqcn", "kafka_key-exception-fqcn"},
        .text = {"kafka_exception-message", "kafka_key-exception-message"},
        .trace = {"kafka_exception-stacktrace", "kafka_key-exception-stacktrace"},
        .refine = refine_spring_retry,
        .strip = {"kafka_original-*", "kafka_exception-*", "kafka_key-exception-*",
                  "retry_topic-*"},
    },
    {
        .name = "spring-cloud-stream",
        .marks = {"x-original-topic"},
        .queue = "x-original-topic",
        .partition = "x-original-partition",
        .offset = "x-original-offset",
        .numbers = NUMBERS_BIG_ENDIAN,
        .type = {"x-exception-fqcn"},
        .text = {"x-exception-message"},
        .trace = {"x-exception-stacktrace"},
        .refine = refine_cloud_stream,
        .strip = {"x-original-topic", "x-original-partition", "x-original-offset",
                  "x-original-timestamp", "x-original-timestamp-type", "x-exception-fqcn",
                  "x-exception-message", "x-exception-stacktrace"},
    },
    {
        .name = "kafka-connect",
        .marks = {"__connect.errors.topic", "__connect.errors.stage"},
        .queue = "__connect.errors.topic",
        .partition = "__connect.errors.partition",
        .offset = "__connect.errors.offset",
        .consumer = "__connect.errors.connector.name",
        .type = {"__connect.errors.exception.class.name"},
        .text = {"__connect.errors.exception.message"},
        .trace = {"__connect.errors.exception.stacktrace"},
        .code = "__connect.errors.stage",
        .refine = forget_failure_time,
        .strip = {"__connect.errors.*"},
    },
    {
        .name = "kafka-streams",
        .marks = {"__streams.errors.exception", "__streams.errors.topic"},
        .queue = "__streams.errors.topic",
        .partition = "__streams.errors.partition",
        .offset = "__streams.errors.offset",
        .type = {"__streams.errors.exception"},
        .text = {"__streams.errors.message"},
        .trace = {"__streams.errors.stacktrace"},
        .refine = refine_streams,
        .strip = {"__streams.errors.*"},
    },
    {
        .name = "smallrye",
        .marks = {"dead-letter-topic"},
        .queue = "dead-letter-topic",
        .partition = "dead-letter-partition",
        .offset = "dead-letter-offset",
        .prepends = true,
        .refine = refine_smallrye,
        .strip = {"dead-letter-*", "deserialization-failure-*"},
    },
    {
        /* It prepends too, but the newest origin is a retry topic: the last is the main one. */
        .name = "smallrye-retry",
        .marks = {"delayed-retry-topic"},
        .queue = "delayed-retry-topic",
        .partition = "delayed-retry-partition",
        .offset = "delayed-retry-offset",
        .refine = refine_smallrye_retry,
        .strip = {"delayed-retry-*"},
    },
    {0},
};

static const Dialect *marked_by(const Header *header)
{
    Message alone = {.headers = (Header **)&header, .n_headers = 1};
    return dialect_find(kafka_dialects, &alone);
}

const Dialect *kafka_dialect_of(const Letter *letter)
{
    const Message *message = letter->message;
    /* SmallRye writes before older headers and the others after, so only the topic can tell. */
    bool first_wins = g_str_has_prefix(letter->source->queue, "dead-letter-topic-");
    for (size_t i = 0; i < message->n_headers; i++) {
        const Dialect *dialect =
            marked_by(message->headers[first_wins ? i : message->n_headers - 1 - i]);
        if (dialect)
            return dialect;
    }
    return NULL;
}
