/* broker/rabbitmq/prepare.c: the changes that docs/guides/rabbitmq.md lists, and no others. */
#include "broker/rabbitmq/prepare.h"

#include "broker/rabbitmq/rabbitmq.h"
#include "broker/rabbitmq/settings.h"

#include <amqp.h>
#include <string.h>

static bool may_keep_user_id(const BrokerConfig *broker, Bytes user_id)
{
    g_autoptr(Arena) arena = arena_new();
    RabbitSettings settings;
    Error ignored;
    return rabbit_settings_read(arena, broker, &settings, &ignored) &&
           (settings.keep_user_id || bytes_is(user_id, settings.user));
}

static RabbitmqProperties *prepare_properties(Arena *arena, const BrokerConfig *broker,
                                              const Letter *letter,
                                              const RabbitmqProperties *stored, TextList *losses)
{
    RabbitmqProperties *own = PROTO_NEW(arena, rabbitmq_properties);
    if (stored)
        *own = *stored;
    /* Only a drain knows that there was no delivery mode. In doubt, a message must survive. */
    if (!own->delivery_mode_value_case && !(stored && letter->source)) {
        own->delivery_mode_value_case = RABBITMQ_PROPERTIES__DELIVERY_MODE_VALUE_DELIVERY_MODE;
        own->delivery_mode = AMQP_DELIVERY_PERSISTENT;
    }

    own->expiration = BYTES("");
    if (own->user_id.len > 0 && !may_keep_user_id(broker, own->user_id)) {
        own->user_id = BYTES("");
        broker_add_loss(
            arena, losses,
            "user_id is left out where it names another account, which RabbitMQ would refuse");
    }
    own->empty_properties = NULL;
    own->n_empty_properties = 0;
    for (size_t i = 0; stored && i < stored->n_empty_properties; i++) {
        const char *name = stored->empty_properties[i];
        if (strcmp(name, "expiration") != 0 && strcmp(name, "user_id") != 0)
            ARENA_APPEND(arena, own->empty_properties, own->n_empty_properties, name);
    }
    return own;
}

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(((const Header *)a)->name, ((const Header *)b)->name);
}

static void note_header_losses(Arena *arena, const Message *message, TextList *losses)
{
    g_autoptr(GTree) seen = g_tree_new(compare_names);
    for (size_t i = 0; i < message->n_headers; i++) {
        Header *header = message->headers[i];
        if (header->value_case == HEADER__VALUE_CHARACTER)
            broker_add_loss(arena, losses, "AMQP has no char type, so such a header becomes text");
        if (header->depth > 0)
            continue;
        if (g_tree_lookup(seen, header))
            broker_add_loss(
                arena, losses,
                "repeated headers are all sent, but most AMQP clients show one of each name");
        g_tree_insert(seen, header, header);
    }
}

static void drop_foreign_parts(Arena *arena, Message *message, TextList *losses)
{
    const JmsProperties *jms = message->jms;
    if (message->key_value_case)
        broker_add_loss(arena, losses, "RabbitMQ has no record keys, so the key is left out");
    if (!message_has_body(message) && (message->kafka || message->pulsar))
        broker_add_loss(arena, losses,
                        "RabbitMQ has no null bodies, so a tombstone is sent as an empty body");
    if (jms && jms->group_id.len > 0)
        broker_add_loss(arena, losses,
                        "RabbitMQ has no message groups, so the JMS group id is left out");
    broker_name_jms_losses(arena, message, losses);
    message->key_value_case = MESSAGE__KEY_VALUE__NOT_SET;
    message->kafka = NULL;
    message->jms = NULL;
}

void rabbit_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter,
                    Message *message, TextList *losses)
{
    message->rabbitmq = prepare_properties(arena, broker, letter, message->rabbitmq, losses);
    if (bytes_is(message->reply_to, DIRECT_REPLY_TO)) {
        message->reply_to = BYTES("");
        broker_add_loss(arena, losses,
                        "reply_to " DIRECT_REPLY_TO " is left out: it is the sender's alone");
    }
    if (!letter->message->rabbitmq)
        note_header_losses(arena, message, losses);
    drop_foreign_parts(arena, message, losses);
}
