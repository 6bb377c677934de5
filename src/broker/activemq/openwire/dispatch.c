/* broker/activemq/openwire/dispatch.c: fields in the order of the marshallers in ActiveMQ's
 * openwire.v12. */
#include "broker/activemq/openwire/dispatch.h"

#include "base/clock.h"
#include "broker/activemq/openwire/body.h"
#include "letter/jms/java_text.h"
#include "letter/jms/primitives.h"

#include <inttypes.h>

/* The parts of a message that are decoded once its frame has been read to the end. */
typedef struct {
    Bytes content;
    Bytes properties;
} Blocks;

/* Whether the object is there. One of another type fails the reader. */
static bool read_object_of(WireReader *in, WireType wanted)
{
    WireType type = wire_read_object(in);
    in->failed |= type != WIRE_NULL && type != wanted;
    return type == wanted;
}

/* Past an id that is a string and `numbers` longs. */
static void skip_id(WireReader *in, WireType type, size_t numbers)
{
    if (read_object_of(in, type)) {
        wire_read_string(in);
        wire_read(in, numbers * sizeof(int64_t));
    }
}

static void skip_transaction_id(WireReader *in)
{
    WireType type = wire_read_object(in);
    if (type == WIRE_LOCAL_TRANSACTION_ID) {
        wire_read(in, sizeof(int64_t));
        skip_id(in, WIRE_CONNECTION_ID, 0);
    } else if (type == WIRE_XA_TRANSACTION_ID) {
        wire_read(in, sizeof(int32_t));
        wire_read_block(in);
        wire_read_block(in);
    } else {
        in->failed |= type != WIRE_NULL;
    }
}

static void skip_broker_ids(WireReader *in)
{
    for (uint64_t left = wire_read_flag(in) ? wire_read_number(in, 2) : 0; left > 0 && !in->failed;
         left--)
        skip_id(in, WIRE_BROKER_ID, 0);
}

static void skip_command_head(WireReader *in)
{
    wire_read(in, sizeof(int32_t) + 1);
}

static Bytes read_text(Arena *arena, WireReader *in)
{
    Bytes text = wire_read_string(in);
    return text.len > 0 ? java_text_decode(arena, text) : text;
}

static Bytes read_field(Arena *arena, WireReader *in, JmsProperties *jms, const char *name)
{
    Bytes text = read_text(arena, in);
    if (text.data && text.len == 0)
        ARENA_APPEND(arena, jms->empty_fields, jms->n_empty_fields, name);
    return text;
}

static void read_message_id(Arena *arena, WireReader *in, Dispatch *out)
{
    WireReader start = *in;
    if (!read_object_of(in, WIRE_MESSAGE_ID))
        return;
    Bytes text = read_text(arena, in);
    bool has_producer = read_object_of(in, WIRE_PRODUCER_ID);
    Bytes connection = has_producer ? read_text(arena, in) : BYTES("");
    int64_t producer = has_producer ? (int64_t)wire_read_number(in, 8) : 0;
    int64_t session = has_producer ? (int64_t)wire_read_number(in, 8) : 0;
    int64_t sequence = (int64_t)wire_read_number(in, 8);
    wire_read(in, sizeof(int64_t)); /* The broker's own sequence. */
    out->encoded_id = wire_read_since(in, start);
    if (has_producer && !in->failed)
        out->broker_id =
            bytes_of_string(arena_printf(arena, "%.*s:%" PRId64 ":%" PRId64 ":%" PRId64,
                                         BYTES_FORMAT(connection), session, producer, sequence));
    out->message->id = text.len > 0 ? text : out->broker_id;
}

static void read_jms_fields(Arena *arena, WireReader *in, Message *message)
{
    JmsProperties *jms = message->jms;
    jms->group_id = read_field(arena, in, jms, "group_id");
    jms->group_sequence = (int32_t)wire_read_number(in, 4);
    message->correlation_id = read_field(arena, in, jms, "correlation_id");
    wire_read(in, 1 + sizeof(int64_t)); /* Persistence and expiration are the dead letter's. */
    message->priority_value_case = MESSAGE__PRIORITY_VALUE_PRIORITY;
    message->priority = (uint32_t)wire_read_number(in, 1);
    message->reply_to = destination_format(arena, destination_read(arena, in));
    uint64_t time_ms = wire_read_number(in, 8);
    if (time_ms > 0 && time_ms < INT64_MAX / MILLISECOND_US)
        message->time = timestamp_new(arena, (int64_t)time_ms * MILLISECOND_US);
    message->type = read_field(arena, in, jms, "type");
}

static void read_consumer_info(Arena *arena, WireReader *in, Dispatch *out)
{
    skip_command_head(in);
    wire_read_consumer_id(in);
    wire_read_flag(in); /* Browser. */
    out->subject = destination_read(arena, in);
    wire_read(in, 2 * sizeof(int32_t) + 1); /* Prefetch, pending limit, async dispatch. */
    wire_read_string(in);                   /* Selector. */
    Bytes client = read_text(arena, in);
    Bytes name = read_text(arena, in);
    wire_read(in, 4);                    /* No local, exclusive, retroactive, priority. */
    out->is_bridge = wire_read_flag(in); /* It has a path of brokers. */
    if (name.len > 0)
        out->subscription = bytes_of_string(
            arena_printf(arena, "%s:%s", bytes_to_text(arena, client), bytes_to_text(arena, name)));
}

/* An advisory carries a command of any type, so nothing after it can be found. */
static void read_attachment(Arena *arena, WireReader *in, Dispatch *out)
{
    WireType type = wire_read_object(in);
    if (type == WIRE_DESTINATION_INFO) {
        skip_command_head(in);
        skip_id(in, WIRE_CONNECTION_ID, 0);
        out->subject = destination_read(arena, in);
    } else if (type == WIRE_CONSUMER_INFO) {
        read_consumer_info(arena, in, out);
    }
    in->failed |= type != WIRE_NULL;
}

static void read_broker_fields(Arena *arena, WireReader *in, Dispatch *out)
{
    JmsProperties *jms = out->message->jms;
    skip_id(in, WIRE_CONSUMER_ID, 2);
    jms->compressed = wire_read_flag(in);
    wire_read(in, sizeof(int32_t)); /* Redeliveries, which a restart of the broker forgets. */
    skip_broker_ids(in);
    wire_read(in, sizeof(int64_t)); /* Arrival. */
    jms->user_id = read_text(arena, in);
    wire_read(in, 2); /* Bridged, droppable. */
    skip_broker_ids(in);
    out->enqueued_ms = (int64_t)wire_read_number(in, 8);
    wire_read(in, sizeof(int64_t) + 1); /* When it left, and whether it is first of its group. */
    if (jms->kind == JMS_KIND__JMS_KIND_BLOB) {
        jms->blob_url = read_text(arena, in);
        out->message->content_type = read_text(arena, in);
        jms->blob_deleted_by_broker = wire_read_flag(in);
    }
}

static JmsKind kind_of(WireType type)
{
    /* In the order of their types. */
    static const JmsKind kinds[] = {
        JMS_KIND__JMS_KIND_PLAIN,  JMS_KIND__JMS_KIND_BYTES,  JMS_KIND__JMS_KIND_MAP,
        JMS_KIND__JMS_KIND_OBJECT, JMS_KIND__JMS_KIND_STREAM, JMS_KIND__JMS_KIND_TEXT,
        JMS_KIND__JMS_KIND_BLOB,
    };
    return type >= WIRE_PLAIN_MESSAGE && type <= WIRE_BLOB_MESSAGE
               ? kinds[type - WIRE_PLAIN_MESSAGE]
               : JMS_KIND__JMS_KIND_UNSPECIFIED;
}

static Blocks read_message(Arena *arena, WireReader *in, Dispatch *out)
{
    skip_command_head(in);
    skip_id(in, WIRE_PRODUCER_ID, 2);
    destination_read(arena, in);
    skip_transaction_id(in);
    out->original = destination_read(arena, in);
    read_message_id(arena, in, out);
    skip_transaction_id(in);
    read_jms_fields(arena, in, out->message);
    Blocks blocks = {0};
    blocks.content = wire_read_block(in);
    blocks.properties = wire_read_block(in);
    read_attachment(arena, in, out);
    read_broker_fields(arena, in, out);
    return blocks;
}

static void add_defect(Arena *arena, Dispatch *out, const char *defect)
{
    out->defect = out->defect ? arena_printf(arena, "%s; %s", out->defect, defect) : defect;
}

bool dispatch_read(Arena *arena, Bytes fields, Dispatch *out)
{
    fields = bytes_copy(arena, fields);
    WireReader in = {.rest = fields};
    Message *message = PROTO_NEW(arena, message);
    JmsProperties *jms = message->jms = PROTO_NEW(arena, jms_properties);
    *out = (Dispatch){.message = message};

    skip_command_head(&in);
    out->consumer = wire_read_consumer_id(&in);
    out->from = destination_read(arena, &in);
    WireType type = wire_read_object(&in);
    if (type == WIRE_NULL && !in.failed)
        return false;
    jms->kind = kind_of(type);
    Blocks blocks = read_message(arena, &in, out);

    if (in.failed || jms->kind == JMS_KIND__JMS_KIND_UNSPECIFIED) {
        jms->kind = JMS_KIND__JMS_KIND_BYTES;
        jms->compressed = false;
        jms->undecoded = true;
        message_set_body(message, fields);
        out->defect =
            "it is not a JMS message that dlo can read, so the body is its OpenWire frame";
    } else if ((out->defect = body_decode(arena, blocks.content, message))) {
        out->defect = arena_printf(arena, "%s, so it is kept as it came", out->defect);
    }
    if (!primitives_read_map(arena, blocks.properties, message)) {
        jms->properties_bytes = blocks.properties;
        add_defect(arena, out, "some properties could not be read, and are kept as they came");
    }
    return true;
}
