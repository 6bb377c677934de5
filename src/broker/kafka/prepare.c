/* broker/kafka/prepare.c: flat headers without types, and other brokers' properties as headers. */
#include "broker/kafka/prepare.h"

#include "broker/flat_headers.h"

#include <string.h>

static void name_other_losses(Arena *arena, const Message *message, TextList *losses)
{
    if (message->key_value_case != MESSAGE__KEY_VALUE_KEY)
        broker_add_loss(arena, losses,
                        "a message without a key goes to any partition, so its order is not kept");
    if (message->priority_value_case == MESSAGE__PRIORITY_VALUE_PRIORITY && message->priority > 0)
        broker_add_loss(arena, losses, "Kafka has no priorities: the priority is dropped");
    if (message->time)
        broker_add_loss(arena, losses,
                        "the message's timestamp is dropped: the record is stamped when sent");
}

void kafka_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter, Message *message,
                   TextList *losses)
{
    broker_flatten_headers(arena, "Kafka's headers", message, losses);
    if (letter->source && *letter->source->defect)
        broker_add_loss(arena, losses,
                        "a letter that could not be read whole is sent as it was stored");
    if (message->kafka || strcmp(letter->origin->broker, broker->name) == 0)
        return;

    /* A JMS group keeps its messages in order, as a key does. */
    if (message->jms && message->jms->group_id.len > 0)
        message_set_key(message, message->jms->group_id);
    broker_move_properties_to_headers(arena, message, losses);
    name_other_losses(arena, message, losses);
}
