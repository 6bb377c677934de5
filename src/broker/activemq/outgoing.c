/* broker/activemq/outgoing.c: what would make the broker drop the connection fails here, alone. */
#include "broker/activemq/outgoing.h"

#include "letter/jms/java_text.h"
#include "letter/jms/primitives.h"

Destination outgoing_destination(const Origin *target)
{
    return destination_parse(bytes_of_string(target->queue),
                             target->topic ? WIRE_TOPIC : WIRE_QUEUE);
}

const char *outgoing_target_fault(Arena *arena, Destination destination)
{
    const char *fault = destination_fault(destination);
    if (!fault && destination_is_pattern(destination.name))
        fault = "it is a wildcard";
    if (!fault && destination.type > WIRE_TOPIC)
        fault = "it is temporary, and belongs to one connection";
    return fault ? arena_printf(arena, "nothing can be sent to \"%.200s\": %s",
                                bytes_to_text(arena, destination.name), fault)
                 : NULL;
}

/* Artemis keeps an id as text, and parses it for each OpenWire consumer as a connection and three
 * numbers. It cannot deliver a message with any other. */
static bool artemis_can_parse(Bytes id)
{
    size_t at = id.len;
    for (int number = 0; number < 3; number++) {
        size_t end = at;
        while (at > 0 && g_ascii_isdigit(id.data[at - 1]))
            at--;
        if (at == end || end - at > 18)
            return false;
        at -= at > 0 && id.data[at - 1] == '-';
        if (at == 0 || id.data[--at] != ':')
            return false;
    }
    return bytes_has_prefix(id, "ID:");
}

Message *outgoing_message(Arena *arena, const Publication *publication, bool is_for_artemis)
{
    Message *message = arena_copy(arena, publication->message, sizeof *message);
    JmsProperties *jms = message->jms = arena_copy(arena, message->jms, sizeof *jms);
    Bytes body = message_body(message);
    if (!bytes_equal(body, message_body(publication->letter->message))) {
        jms->undecoded = false;
        if (jms->kind == JMS_KIND__JMS_KIND_PLAIN)
            jms->kind = bytes_are_utf8(body) ? JMS_KIND__JMS_KIND_TEXT : JMS_KIND__JMS_KIND_BYTES;
    }
    if (is_for_artemis && message->id.len > 0 && !artemis_can_parse(message->id)) {
        if (!header_first(message, "messageId"))
            header_add(arena, message, header_new_text(arena, BYTES("messageId"), message->id));
        message->id = BYTES("");
    }
    return message;
}

const char *outgoing_fault(const Message *message)
{
    const JmsProperties *jms = message->jms;
    const Bytes texts[] = {message->id,  message->correlation_id, message->type, jms->group_id,
                           jms->user_id, message->content_type,   jms->blob_url};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (!java_text_fits(texts[i]))
            return "an id, a type or a group is not UTF-8, or has more than 65535 bytes";
    for (size_t i = 0; i < message->n_headers; i++) {
        if (!java_text_fits(message->headers[i]->name))
            return "a header's name is not UTF-8, or has more than 65535 bytes";
        if (!primitive_is_native(message->headers[i]))
            return "a header has a type that JMS lacks";
    }
    if (jms->kind == JMS_KIND__JMS_KIND_TEXT && !jms->undecoded &&
        !java_text_is_valid(message_body(message)))
        return "the body of a text message must be UTF-8";
    return NULL;
}
