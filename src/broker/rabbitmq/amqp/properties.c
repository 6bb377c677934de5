/* broker/rabbitmq/amqp/properties.c: each property, with absent kept apart from empty and from
 * zero. */
#include "broker/rabbitmq/amqp/properties.h"

#include "base/clock.h"
#include "broker/rabbitmq/settings.h"

#include <string.h>

/* Past the year 5000, a timestamp is surely in milliseconds or less. */
#define PLAUSIBLE_SECONDS_MAX UINT64_C(100000000000)

typedef struct {
    const char *name;
    amqp_flags_t flag;
    size_t in_wire;
    bool in_message; /* Or else in its RabbitmqProperties. */
    size_t in_model;
} TextProperty;

#define TEXT_PROPERTY(name, FLAG, in_message, Model, field)                                        \
    {                                                                                              \
#name, AMQP_BASIC_##FLAG##_FLAG, offsetof(amqp_basic_properties_t, name), in_message,      \
            offsetof(Model, field)                                                                 \
    }

static const TextProperty text_properties[] = {
    TEXT_PROPERTY(content_type, CONTENT_TYPE, true, Message, content_type),
    TEXT_PROPERTY(content_encoding, CONTENT_ENCODING, true, Message, content_encoding),
    TEXT_PROPERTY(correlation_id, CORRELATION_ID, true, Message, correlation_id),
    TEXT_PROPERTY(reply_to, REPLY_TO, true, Message, reply_to),
    TEXT_PROPERTY(message_id, MESSAGE_ID, true, Message, id),
    TEXT_PROPERTY(type, TYPE, true, Message, type),
    TEXT_PROPERTY(expiration, EXPIRATION, false, RabbitmqProperties, expiration),
    TEXT_PROPERTY(user_id, USER_ID, false, RabbitmqProperties, user_id),
    TEXT_PROPERTY(app_id, APP_ID, false, RabbitmqProperties, app_id),
    TEXT_PROPERTY(cluster_id, CLUSTER_ID, false, RabbitmqProperties, cluster_id),
};

static amqp_bytes_t *wire_text(const amqp_basic_properties_t *wire, const TextProperty *property)
{
    return (amqp_bytes_t *)((char *)wire + property->in_wire);
}

/* NULL when the message has no RabbitmqProperties to hold it. */
static Bytes *model_text(const Message *message, const TextProperty *property)
{
    char *holder = property->in_message ? (char *)message : (char *)message->rabbitmq;
    return holder ? (Bytes *)(holder + property->in_model) : NULL;
}

static void decode_numbers(Arena *arena, const amqp_basic_properties_t *wire, Message *message)
{
    RabbitmqProperties *own = message->rabbitmq;
    if (wire->_flags & AMQP_BASIC_DELIVERY_MODE_FLAG) {
        own->delivery_mode_value_case = RABBITMQ_PROPERTIES__DELIVERY_MODE_VALUE_DELIVERY_MODE;
        own->delivery_mode = wire->delivery_mode;
    }
    if (wire->_flags & AMQP_BASIC_PRIORITY_FLAG) {
        message->priority_value_case = MESSAGE__PRIORITY_VALUE_PRIORITY;
        message->priority = wire->priority;
    }
    if (wire->_flags & AMQP_BASIC_TIMESTAMP_FLAG) {
        own->timestamp_value_case = RABBITMQ_PROPERTIES__TIMESTAMP_VALUE_TIMESTAMP;
        own->timestamp = wire->timestamp;
        if (wire->timestamp < PLAUSIBLE_SECONDS_MAX)
            message->time = timestamp_new(arena, (int64_t)wire->timestamp * SECOND_US);
    }
}

void properties_decode(Arena *arena, const amqp_basic_properties_t *properties, size_t wire_size,
                       Letter *letter)
{
    Message *message = letter->message = PROTO_NEW(arena, message);
    RabbitmqProperties *own = message->rabbitmq = PROTO_NEW(arena, rabbitmq_properties);
    for (size_t i = 0; i < G_N_ELEMENTS(text_properties); i++) {
        const TextProperty *property = &text_properties[i];
        if (!(properties->_flags & property->flag))
            continue;
        Bytes text = from_amqp(*wire_text(properties, property));
        *model_text(message, property) = bytes_copy(arena, text);
        if (text.len == 0)
            ARENA_APPEND(arena, own->empty_properties, own->n_empty_properties, property->name);
    }
    decode_numbers(arena, properties, message);
    if (properties->_flags & AMQP_BASIC_HEADERS_FLAG &&
        !table_decode(arena, properties->headers, wire_size, message))
        letter->source->defect = arena_printf(
            arena, "what a header nests deeper than %d levels is kept as its AMQP bytes",
            HEADER_DEPTH_MAX);
}

static bool was_empty(const RabbitmqProperties *own, const char *name)
{
    for (size_t i = 0; own && i < own->n_empty_properties; i++)
        if (strcmp(own->empty_properties[i], name) == 0)
            return true;
    return false;
}

static bool encode_octet(const char *name, uint32_t value, uint8_t *out, Error *err)
{
    *out = (uint8_t)value;
    return value <= UINT8_MAX ||
           error_set(err, ERROR_INVALID, "its %s is over AMQP's limit of %d", name, UINT8_MAX);
}

static bool encode_numbers(const Message *message, amqp_basic_properties_t *wire, Error *err)
{
    const RabbitmqProperties *own = message->rabbitmq;
    if (own && own->timestamp_value_case) {
        wire->_flags |= AMQP_BASIC_TIMESTAMP_FLAG;
        wire->timestamp = own->timestamp;
    } else if (message->time && message->time->seconds >= 0) {
        wire->_flags |= AMQP_BASIC_TIMESTAMP_FLAG;
        wire->timestamp = (uint64_t)message->time->seconds;
    }
    if (own && own->delivery_mode_value_case) {
        wire->_flags |= AMQP_BASIC_DELIVERY_MODE_FLAG;
        if (!encode_octet("delivery mode", own->delivery_mode, &wire->delivery_mode, err))
            return false;
    }
    if (!message->priority_value_case)
        return true;
    wire->_flags |= AMQP_BASIC_PRIORITY_FLAG;
    return encode_octet("priority", message->priority, &wire->priority, err);
}

bool properties_encode(Arena *arena, const Message *message, amqp_basic_properties_t *out,
                       Error *err)
{
    *out = (amqp_basic_properties_t){._flags = AMQP_BASIC_HEADERS_FLAG};
    for (size_t i = 0; i < G_N_ELEMENTS(text_properties); i++) {
        const TextProperty *property = &text_properties[i];
        const Bytes *text = model_text(message, property);
        if (!text || (text->len == 0 && !was_empty(message->rabbitmq, property->name)))
            continue;
        if (text->len > SHORT_STRING_MAX)
            return error_set(err, ERROR_TOO_LARGE, "its %s is longer than AMQP's limit of %d bytes",
                             property->name, SHORT_STRING_MAX);
        out->_flags |= property->flag;
        *wire_text(out, property) = to_amqp(*text);
    }
    return encode_numbers(message, out, err) && table_encode(arena, message, &out->headers, err);
}
