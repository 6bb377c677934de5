/* broker/activemq/openwire/commands.c: fields in the order of the marshallers in ActiveMQ's
 * openwire.v12. */
#include "broker/activemq/openwire/commands.h"

#include "base/clock.h"
#include "broker/activemq/openwire/body.h"
#include "letter/jms/primitives.h"

enum {
    VERSION = 12,
    SESSION = 1,
    PRODUCER = 1,
    /* The only kind that dlo sends. A poison ack would destroy a message on a dead-letter queue. */
    INDIVIDUAL_ACK = 4,
    NOTHING_DELIVERED = -1,
    DEFAULT_PRIORITY = 4,
    /* After a frame's length, its type and its command's number. */
    WANTS_ANSWER_AT = 9,
};

static GString *begin_frame(Outbox *outbox, WireType type)
{
    outbox->last_command_at = outbox->bytes->len;
    wire_begin_sized(outbox->bytes);
    wire_put_number(outbox->bytes, 1, type);
    return outbox->bytes;
}

static GString *begin(Outbox *outbox, WireType type)
{
    GString *out = begin_frame(outbox, type);
    outbox->last_command = outbox->last_command % INT32_MAX + 1;
    wire_put_number(out, 4, outbox->last_command);
    wire_put_flag(out, false);
    return out;
}

static void end(Outbox *outbox)
{
    wire_end_sized(outbox->bytes, outbox->last_command_at + 4);
}

void outbox_want_answer(Outbox *outbox)
{
    wire_set_number(outbox->bytes, outbox->last_command_at + WANTS_ANSWER_AT, 1, true);
}

void outbox_retract(Outbox *outbox)
{
    g_string_truncate(outbox->bytes, outbox->last_command_at);
}

static void put_id(Outbox *outbox, WireType type, uint64_t number)
{
    GString *out = outbox->bytes;
    wire_put_object(out, type);
    wire_put_string(out, bytes_of_string(outbox->connection_id));
    if (type == WIRE_PRODUCER_ID)
        wire_put_number(out, 8, number);
    if (type != WIRE_CONNECTION_ID)
        wire_put_number(out, 8, SESSION);
    if (type == WIRE_CONSUMER_ID)
        wire_put_number(out, 8, number);
}

static void put_transaction_id(Outbox *outbox, uint64_t transaction)
{
    if (transaction == 0) {
        wire_put_nulls(outbox->bytes, 1);
        return;
    }
    wire_put_object(outbox->bytes, WIRE_LOCAL_TRANSACTION_ID);
    wire_put_number(outbox->bytes, 8, transaction);
    put_id(outbox, WIRE_CONNECTION_ID, 0);
}

/* The broker turns off every refinement of the encoding that is not asked for. */
void command_greet(Outbox *outbox, int64_t inactivity_ms)
{
    Header inactivity = HEADER__INIT;
    inactivity.name = BYTES("MaxInactivityDuration");
    inactivity.value_case = HEADER__VALUE_INT64;
    inactivity.int64 = inactivity_ms;
    Header no_delay = HEADER__INIT;
    no_delay.name = BYTES("TcpNoDelayEnabled");
    no_delay.value_case = HEADER__VALUE_BOOLEAN;
    no_delay.boolean = true;
    Header *wishes[] = {&inactivity, &no_delay};

    GString *out = begin_frame(outbox, WIRE_FORMAT_INFO);
    wire_put(out, BYTES("ActiveMQ"));
    wire_put_number(out, 4, VERSION);
    wire_put_flag(out, true);
    size_t block = wire_begin_sized(out);
    primitives_put_map(out, &(Message){.headers = wishes, .n_headers = G_N_ELEMENTS(wishes)});
    wire_end_sized(out, block);
    end(outbox);
}

void command_keep_alive(Outbox *outbox)
{
    begin(outbox, WIRE_KEEP_ALIVE);
    end(outbox);
}

void command_log_in(Outbox *outbox, const char *user, const char *password)
{
    GString *out = begin(outbox, WIRE_CONNECTION_INFO);
    put_id(outbox, WIRE_CONNECTION_ID, 0);
    wire_put_string(out, bytes_of_string(outbox->connection_id)); /* The client id. */
    wire_put_string(out, password ? bytes_of_string(password) : WIRE_ABSENT);
    wire_put_string(out, user ? bytes_of_string(user) : WIRE_ABSENT);
    wire_put_nulls(out, 2);   /* Broker path, master connector. */
    wire_put_flag(out, true); /* Manageable: it is told when its consumer is closed. */
    wire_put_flag(out, true); /* Client master. */
    wire_put_nulls(out, 3);   /* Fault tolerant, reconnecting, client address. */
    end(outbox);
}

void command_open_session(Outbox *outbox)
{
    begin(outbox, WIRE_SESSION_INFO);
    put_id(outbox, WIRE_SESSION_ID, 0);
    end(outbox);
}

void command_open_producer(Outbox *outbox)
{
    GString *out = begin(outbox, WIRE_PRODUCER_INFO);
    put_id(outbox, WIRE_PRODUCER_ID, PRODUCER);
    wire_put_nulls(out, 3);     /* Destination, broker path, async dispatch. */
    wire_put_number(out, 4, 0); /* Window size. */
    end(outbox);
}

void command_create(Outbox *outbox, Destination destination)
{
    GString *out = begin(outbox, WIRE_DESTINATION_INFO);
    put_id(outbox, WIRE_CONNECTION_ID, 0);
    destination_put(out, destination);
    wire_put_number(out, 1, 0); /* Add, not remove. */
    wire_put_number(out, 8, 0); /* Timeout. */
    wire_put_nulls(out, 1);     /* Broker path. */
    end(outbox);
}

static void remove_object(Outbox *outbox, WireType type, uint64_t number)
{
    GString *out = begin(outbox, WIRE_REMOVE_INFO);
    put_id(outbox, type, number);
    wire_put_number(out, 8, (uint64_t)NOTHING_DELIVERED);
    end(outbox);
}

void command_log_out(Outbox *outbox)
{
    remove_object(outbox, WIRE_CONNECTION_ID, 0);
}

void command_shut_down(Outbox *outbox)
{
    begin(outbox, WIRE_SHUTDOWN);
    end(outbox);
}

static void subscribe(Outbox *outbox, uint64_t consumer, Destination from, int prefetch,
                      bool in_background, Bytes selector, bool browses)
{
    GString *out = begin(outbox, WIRE_CONSUMER_INFO);
    put_id(outbox, WIRE_CONSUMER_ID, consumer);
    wire_put_flag(out, browses);
    destination_put(out, from);
    wire_put_number(out, 4, (uint64_t)prefetch);
    wire_put_number(out, 4, 0); /* Pending message limit. */
    wire_put_flag(out, in_background);
    wire_put_string(out, selector);
    wire_put_nulls(out, 5);     /* Client id, name, no local, exclusive, retroactive. */
    wire_put_number(out, 1, 0); /* Priority. */
    wire_put_nulls(out, 6);     /* What networks of brokers and optimised acks use. */
    end(outbox);
}

void command_subscribe(Outbox *outbox, uint64_t consumer, Destination from, int prefetch,
                       bool in_background)
{
    subscribe(outbox, consumer, from, prefetch, in_background, WIRE_ABSENT, false);
}

void command_subscribe_to_nothing(Outbox *outbox, uint64_t consumer, Destination from)
{
    subscribe(outbox, consumer, from, 1, false, BYTES("1 = 0"), false);
}

void command_browse(Outbox *outbox, uint64_t consumer, Destination from, int count, Bytes selector)
{
    subscribe(outbox, consumer, from, count, false, selector, true);
}

void command_unsubscribe(Outbox *outbox, uint64_t consumer)
{
    remove_object(outbox, WIRE_CONSUMER_ID, consumer);
}

void command_ack(Outbox *outbox, uint64_t consumer, Destination from, Bytes message_id)
{
    GString *out = begin(outbox, WIRE_ACK);
    destination_put(out, from);
    put_transaction_id(outbox, 0);
    put_id(outbox, WIRE_CONSUMER_ID, consumer);
    wire_put_number(out, 1, INDIVIDUAL_ACK);
    wire_put(out, message_id); /* The first and the last of one. */
    wire_put(out, message_id);
    wire_put_number(out, 4, 1);
    wire_put_nulls(out, 1); /* Poison cause. */
    end(outbox);
}

void command_transact(Outbox *outbox, uint64_t transaction, TransactionStep step)
{
    GString *out = begin(outbox, WIRE_TRANSACTION_INFO);
    put_id(outbox, WIRE_CONNECTION_ID, 0);
    put_transaction_id(outbox, transaction);
    wire_put_number(out, 1, step);
    end(outbox);
}

static WireType wire_type_of(JmsKind kind)
{
    static const WireType types[] = {
        [JMS_KIND__JMS_KIND_PLAIN] = WIRE_PLAIN_MESSAGE,
        [JMS_KIND__JMS_KIND_TEXT] = WIRE_TEXT_MESSAGE,
        [JMS_KIND__JMS_KIND_BYTES] = WIRE_BYTES_MESSAGE,
        [JMS_KIND__JMS_KIND_MAP] = WIRE_MAP_MESSAGE,
        [JMS_KIND__JMS_KIND_OBJECT] = WIRE_OBJECT_MESSAGE,
        [JMS_KIND__JMS_KIND_STREAM] = WIRE_STREAM_MESSAGE,
        [JMS_KIND__JMS_KIND_BLOB] = WIRE_BLOB_MESSAGE,
    };
    return types[kind];
}

static void put_unless_empty(GString *out, Bytes text)
{
    wire_put_string(out, text.len > 0 ? text : WIRE_ABSENT);
}

static void put_field(GString *out, const JmsProperties *jms, const char *name, Bytes text)
{
    bool was_empty = false;
    for (size_t i = 0; i < jms->n_empty_fields; i++)
        was_empty |= g_str_equal(jms->empty_fields[i], name);
    if (was_empty && text.len == 0)
        wire_put_string(out, BYTES(""));
    else
        put_unless_empty(out, text);
}

/* Consumers see the text. The broker's duplicate audit sees the producer and the sequence, and
 * would swallow a second death if those were the old ones. */
static void put_message_id(Outbox *outbox, Bytes text)
{
    wire_put_object(outbox->bytes, WIRE_MESSAGE_ID);
    put_unless_empty(outbox->bytes, text);
    put_id(outbox, WIRE_PRODUCER_ID, PRODUCER);
    wire_put_number(outbox->bytes, 8, ++outbox->last_sequence);
    wire_put_number(outbox->bytes, 8, 0); /* The broker's own sequence. */
}

static void put_jms_fields(GString *out, const Message *message)
{
    const JmsProperties *jms = message->jms;
    int64_t time_us = message->time ? timestamp_to_us(message->time) : 0;
    put_field(out, jms, "group_id", jms->group_id);
    wire_put_number(out, 4, (uint32_t)jms->group_sequence);
    put_field(out, jms, "correlation_id", message->correlation_id);
    wire_put_flag(out, true);   /* Persistent. */
    wire_put_number(out, 8, 0); /* Expiration. */
    wire_put_number(out, 1, message->priority_value_case ? message->priority : DEFAULT_PRIORITY);
    destination_put(out, destination_parse(message->reply_to,
                                           message->reply_to.len > 0 ? WIRE_QUEUE : WIRE_NULL));
    wire_put_number(out, 8, (uint64_t)(time_us / MILLISECOND_US));
    put_field(out, jms, "type", message->type);
}

void command_send(Outbox *outbox, uint64_t transaction, Destination to, Destination original,
                  const Message *message)
{
    const JmsProperties *jms = message->jms;
    GString *out = begin(outbox, wire_type_of(jms->kind));
    put_id(outbox, WIRE_PRODUCER_ID, PRODUCER);
    destination_put(out, to);
    put_transaction_id(outbox, transaction);
    destination_put(out, original);
    put_message_id(outbox, message->id);
    wire_put_nulls(out, 1); /* Original transaction. */
    put_jms_fields(out, message);
    body_put(out, message);

    wire_put_flag(out, true);
    size_t properties = wire_begin_sized(out);
    primitives_put_map(out, message);
    wire_end_sized(out, properties);

    wire_put_nulls(out, 2); /* Data structure, target consumer. */
    wire_put_flag(out, jms->compressed && message_has_body(message));
    wire_put_number(out, 4, 0); /* Redeliveries. */
    wire_put_nulls(out, 1);     /* Broker path. */
    wire_put_number(out, 8, 0); /* Arrival. */
    put_unless_empty(out, jms->user_id);
    wire_put_nulls(out, 3);     /* Bridged, droppable, cluster. */
    wire_put_number(out, 8, 0); /* The broker's times, in and out. */
    wire_put_number(out, 8, 0);
    wire_put_nulls(out, 1); /* First of its group. */
    if (jms->kind == JMS_KIND__JMS_KIND_BLOB) {
        put_unless_empty(out, jms->blob_url);
        put_unless_empty(out, message->content_type);
        wire_put_flag(out, jms->blob_deleted_by_broker);
    }
    end(outbox);
}
