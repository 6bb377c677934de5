/* broker/kafka/prepare.c: flat headers without types, and other brokers' properties as headers. */
#include "broker/kafka/prepare.h"

#include <string.h>

/* A member of a table is "table.member"; those of an array repeat its name. */
static Bytes join_names(Arena *arena, Bytes container, Bytes member)
{
    if (member.len == 0)
        return container;
    return bytes_of_string(
        arena_printf(arena, "%.*s.%.*s", BYTES_FORMAT(container), BYTES_FORMAT(member)));
}

static void flatten_headers(Arena *arena, Message *message, TextList *losses)
{
    Bytes names[HEADER_DEPTH_MAX + 1] = {0};
    Header **flat = ARENA_NEW(arena, Header *, message->n_headers);
    size_t count = 0;
    bool nested = false;
    bool typed = false;
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        size_t depth = MIN(header->depth, HEADER_DEPTH_MAX);
        names[depth] = depth > 0 ? join_names(arena, names[depth - 1], header->name) : header->name;
        switch (header->value_case) {
        case HEADER__VALUE_CONTAINER:
            nested = true;
            break;
        case HEADER__VALUE__NOT_SET:
        case HEADER__VALUE_TEXT:
        case HEADER__VALUE_BYTES:
            flat[count] = arena_copy(arena, header, sizeof *header);
            flat[count]->depth = 0;
            flat[count++]->name = names[depth];
            break;
        default:
            typed = true;
            flat[count++] = header_new_text(arena, names[depth], header_to_text(arena, header));
        }
    }
    message->headers = flat;
    message->n_headers = count;
    if (typed)
        broker_add_loss(
            arena, losses,
            "Kafka's headers have no types: numbers, booleans and times are sent as text");
    if (nested)
        broker_add_loss(
            arena, losses,
            "Kafka's headers do not nest: a table becomes headers named table.member, and an array "
            "a repeated header");
}

static void properties_to_headers(Arena *arena, Message *message, TextList *losses)
{
    const struct {
        const char *name;
        Bytes value;
    } properties[] = {
        {"message-id", message->id},
        {"correlation-id", message->correlation_id},
        {"content-type", message->content_type},
        {"content-encoding", message->content_encoding},
        {"reply-to", message->reply_to},
        {"type", message->type},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        const Header *taken = header_last(message, properties[i].name);
        if (properties[i].value.len == 0 || bytes_equal(header_bytes(taken), properties[i].value))
            continue;
        if (taken)
            broker_add_loss(
                arena, losses,
                arena_printf(arena, "the property %s is dropped, because a header has that name",
                             properties[i].name));
        else
            header_add(
                arena, message,
                header_new_text(arena, bytes_of_string(properties[i].name), properties[i].value));
    }
}

static void name_other_losses(Arena *arena, const Message *message, TextList *losses)
{
    const RabbitmqProperties *rabbitmq = message->rabbitmq;
    if (message->key_value_case != MESSAGE__KEY_VALUE_KEY)
        broker_add_loss(arena, losses,
                        "a message without a key goes to any partition, so its order is not kept");
    if (message->priority_value_case == MESSAGE__PRIORITY_VALUE_PRIORITY && message->priority > 0)
        broker_add_loss(arena, losses, "Kafka has no priorities: the priority is dropped");
    if (message->time)
        broker_add_loss(arena, losses,
                        "the message's timestamp is dropped: the record is stamped when sent");
    if (rabbitmq && rabbitmq->user_id.len + rabbitmq->app_id.len + rabbitmq->cluster_id.len > 0)
        broker_add_loss(arena, losses, "RabbitMQ's user_id, app_id and cluster_id are dropped");
    broker_name_jms_losses(arena, message, losses);
}

void kafka_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter, Message *message,
                   TextList *losses)
{
    flatten_headers(arena, message, losses);
    if (letter->source && *letter->source->defect)
        broker_add_loss(arena, losses,
                        "a letter that could not be read whole is sent as it was stored");
    if (message->kafka || strcmp(letter->origin->broker, broker->name) == 0)
        return;

    /* A JMS group keeps its messages in order, as a key does. */
    if (message->jms && message->jms->group_id.len > 0)
        message_set_key(message, message->jms->group_id);
    properties_to_headers(arena, message, losses);
    name_other_losses(arena, message, losses);
}
