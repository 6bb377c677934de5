/* fuzz/dialects_fuzz.c: the name of a dead-letter queue, then a letter, whose message each of the
 * three brokers delivers from there; or, in place of the letter, AMQP's encoded properties.
 * After a | the first line may go on with a config that has dialects.
 * Every letter that comes of it must be fit to store, and to replay to any broker. */
#include "broker/activemq/activemq.h"
#include "broker/activemq/dialects.h"
#include "broker/activemq/outgoing.h"
#include "broker/kafka/kafka.h"
#include "broker/kafka/record.h"
#include "broker/pulsar/pulsar.h"
#include "broker/rabbitmq/amqp/properties.h"
#include "broker/rabbitmq/delivery.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/replay_mark.h"
#include "letter/trace_context.h"
#include "support/openwire.h"

#include <string.h>

/* Any answer will do, so long as it is the same each time. */
static Presence presence_by_length(G_GNUC_UNUSED void *context, const char *queue)
{
    return (Presence)(strlen(queue) % (PRESENCE_CONSUMED + 1));
}

static Interpreter interpreter_for(Arena *arena, const BrokerDriver *driver)
{
    return broker_interpreter(arena, driver, &(BrokerConfig){.name = driver->name}, NULL,
                              (QueueLookup){presence_by_length, NULL});
}

static Message *prepare(Arena *arena, const BrokerDriver *driver, const Letter *letter)
{
    const BrokerConfig broker = {.name = driver->name, .url = "amqp://guest:guest@localhost"};
    TextList losses = {0};
    Error err;
    Message *message = broker_prepare(arena, driver, &broker, letter, &losses);
    CHECK_OK(headers_check(message, &err));
    /* Only an envelope loses any of its body, and it holds the rest. */
    g_assert(bytes_equal(message_body(message), message_body(letter->message)) ||
             message_body(message).len < message_body(letter->message).len);
    return message;
}

static void check_trace_and_mark(Arena *arena, const Message *message)
{
    const char *trace_id = trace_id_of(arena, message);
    TraceContext context;
    g_assert(trace_context_of(arena, message, &context) == (*trace_id != '\0'));
    for (const char *at = trace_id; *at; at++)
        g_assert(g_ascii_isgraph(*at) && !g_ascii_isupper(*at));

    Message marked = *message;
    ReplayMark mark = {0};
    ReplayMark again = {0};
    if (!replay_mark_read(message, &mark))
        return;
    replay_mark_write(arena, &marked, REPLAY_HEADER, &mark);
    g_assert(replay_mark_read(&marked, &again) && memcmp(&mark, &again, sizeof mark) == 0);
}

static void check_drained(Arena *arena, const Letter *letter)
{
    const Source *source = letter->source;
    check_letter(letter);
    g_assert(source->origin_basis != ORIGIN_BASIS__ORIGIN_BASIS_UNSPECIFIED);
    g_assert(!*letter->origin->queue || source->n_origin_candidates == 0);
    g_assert(source->origin_basis != ORIGIN_BASIS__ORIGIN_BASIS_DISPUTED ||
             source->n_origin_candidates > 0);
    prepare(arena, &rabbitmq_driver, letter);
    const Message *flat = prepare(arena, &kafka_driver, letter);
    for (size_t i = 0; i < flat->n_headers; i++)
        g_assert(flat->headers[i]->depth == 0 &&
                 flat->headers[i]->value_case <= HEADER__VALUE_BYTES);
    check_openwire_round_trip(letter);
}

static Bytes encode_properties(Arena *arena, amqp_basic_properties_t *properties)
{
    static uint8_t frame[1 << 20];
    int size =
        amqp_encode_properties(AMQP_BASIC_CLASS, properties, (amqp_bytes_t){sizeof frame, frame});
    g_assert(size >= 0);
    return bytes_copy(arena, bytes_of(frame, (size_t)size));
}

/* A replay always has a table of headers, and only the flags of properties that exist. */
static void check_same_properties(Arena *arena, const Letter *letter,
                                  amqp_basic_properties_t delivered)
{
    amqp_basic_properties_t sent;
    Error err;
    if (!properties_encode(arena, letter->message, &sent, &err)) {
        CHECK_OK(strstr(err.message, "NaN"));
        return;
    }
    if (!(delivered._flags & AMQP_BASIC_HEADERS_FLAG))
        delivered.headers = amqp_empty_table;
    delivered._flags = (delivered._flags & 0xfffc) | AMQP_BASIC_HEADERS_FLAG;
    g_assert(strstr(letter->source->defect, "deeper") ||
             bytes_equal(encode_properties(arena, &sent), encode_properties(arena, &delivered)));
}

static void drain_rabbitmq(Arena *arena, const char *queue, const Origin *route, Bytes properties)
{
    amqp_frame_t frame = {.frame_type = AMQP_FRAME_HEADER};
    amqp_pool_t pool;
    Error err;
    init_amqp_pool(&pool, 4096);
    frame.payload.properties.class_id = AMQP_BASIC_CLASS;
    frame.payload.properties.raw = to_amqp(properties);
    if (amqp_decode_properties(AMQP_BASIC_CLASS, &pool, to_amqp(properties),
                               &frame.payload.properties.decoded) == AMQP_STATUS_OK) {
        amqp_basic_deliver_t method = {.exchange = amqp_cstring_bytes(route->exchange),
                                       .routing_key = to_amqp(route->routing_key)};
        Delivery *delivery = delivery_begin(rabbitmq_driver.name, queue, &method);
        CHECK_OK(delivery_add(delivery, &frame, &err));
        Interpreter interpreter = interpreter_for(arena, &rabbitmq_driver);
        interpreter.known_origin = *route->queue ? route->queue : NULL;
        Letter *letter = delivery_to_arrival(delivery, &interpreter).letter;
        check_drained(arena, letter);
        check_same_properties(arena, letter,
                              *(amqp_basic_properties_t *)frame.payload.properties.decoded);
        delivery_free(delivery);
    }
    empty_amqp_pool(&pool);
}

/* Only a connected client can make a record, so these stand in for librdkafka's three getters. */
typedef struct {
    rd_kafka_message_t record;
    rd_kafka_headers_t *headers;
    int64_t time_ms;
} Record;

const char *rd_kafka_topic_name(const rd_kafka_topic_t *rkt)
{
    return (const char *)rkt;
}

rd_kafka_resp_err_t rd_kafka_message_headers(const rd_kafka_message_t *rkmessage,
                                             rd_kafka_headers_t **hdrsp)
{
    *hdrsp = ((const Record *)rkmessage)->headers;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

int64_t rd_kafka_message_timestamp(const rd_kafka_message_t *rkmessage,
                                   rd_kafka_timestamp_type_t *tstype)
{
    *tstype = RD_KAFKA_TIMESTAMP_CREATE_TIME;
    return ((const Record *)rkmessage)->time_ms;
}

static void *data_or_null(bool present, Bytes bytes)
{
    return !present ? NULL : bytes.len > 0 ? (void *)bytes.data : "";
}

static void drain_kafka(Arena *arena, const char *topic, const Message *message)
{
    Record record = {.record = {.rkt = (rd_kafka_topic_t *)topic,
                                .payload = data_or_null(message_has_body(message), message->body),
                                .len = message_body(message).len},
                     .headers = rd_kafka_headers_new(message->n_headers),
                     .time_ms = message->kafka ? message->kafka->timestamp : -1};
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        Bytes value = header_bytes(header);
        rd_kafka_header_add(record.headers, bytes_to_text(arena, header->name), -1,
                            data_or_null(header->value_case, value), (ssize_t)value.len);
    }
    Interpreter interpreter = interpreter_for(arena, &kafka_driver);
    const Letter *letter = kafka_read_record(arena, &interpreter, &record.record).letter;
    rd_kafka_headers_destroy(record.headers);

    check_drained(arena, letter);
    g_assert(message_has_body(letter->message) == message_has_body(message));
    g_assert(letter->message->n_headers == message->n_headers);
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *read = letter->message->headers[i];
        g_assert(!read->value_case == !message->headers[i]->value_case);
        g_assert(bytes_equal(header_bytes(read), header_bytes(message->headers[i])));
    }
}

static void drain_activemq(Arena *arena, const char *queue, const Letter *given)
{
    Message message = *given->message;
    JmsProperties jms = JMS_PROPERTIES__INIT;
    Dispatch dispatch;
    jms.kind = JMS_KIND__JMS_KIND_BYTES;
    message.jms = &jms;
    message.reply_to = BYTES("");
    if (outgoing_fault(&message))
        return;
    g_assert(dispatch_read(arena, test_dispatch_of(arena, &message), &dispatch));
    dispatch.original = outgoing_destination(given->origin);
    Interpreter interpreter = interpreter_for(arena, &activemq_driver);
    check_drained(arena, amq_read_dispatch(arena, &interpreter, &dispatch, queue).letter);
}

/* Whatever a description says, what it makes of a letter can be stored and sent. */
static void check_description(Arena *arena, const char *text, const char *queue,
                              const Letter *given)
{
    const BrokerDriver *drivers[] = {&rabbitmq_driver, &kafka_driver, &activemq_driver,
                                     &pulsar_driver};
    BrokerConfig broker = {.name = "own", .url = "amqp://guest:guest@localhost"};
    Error err;
    if (!config_dialects_parse(arena, "dlo.yaml", bytes_of_string(text), &broker.dialects, &err)) {
        check_error(&err);
        return;
    }
    Letter stored = *given;
    stored.source = PROTO_NEW(arena, source);
    stored.source->broker = broker.name;
    stored.source->queue = queue;
    stored.source->exchange = given->origin->exchange;
    stored.source->routing_key = given->origin->routing_key;
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        const Letter *letter = broker_reread(arena, drivers[i], &broker, &stored,
                                             (QueueLookup){presence_by_length, NULL});
        TextList losses = {0};
        check_letter(letter);
        CHECK_OK(headers_check(broker_prepare(arena, drivers[i], &broker, letter, &losses), &err));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    char *queue = bytes_to_text(arena, input_take_line(&rest));
    char *description = strchr(queue, '|');
    if (description)
        *description++ = '\0';
    if (!input_is_json(rest)) {
        drain_rabbitmq(arena, queue, PROTO_NEW(arena, origin), rest);
        return 0;
    }
    const Letter *given = input_letter(arena, rest);
    if (!given || !given->message)
        return 0;
    if (description)
        check_description(arena, description, queue, given);
    amqp_basic_properties_t properties;
    Error err;
    if (properties_encode(arena, given->message, &properties, &err))
        drain_rabbitmq(arena, queue, given->origin, encode_properties(arena, &properties));
    else
        check_error(&err);
    drain_kafka(arena, queue, given->message);
    drain_activemq(arena, queue, given);
    check_trace_and_mark(arena, given->message);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return input_mutate(&letter__descriptor, false, bytes_of(data, size), room, seed);
}
