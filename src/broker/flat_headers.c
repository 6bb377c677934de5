/* broker/flat_headers.c: tables, typed values and other brokers' properties as plain headers. */
#include "broker/flat_headers.h"

/* A member of a table is "table.member"; those of an array repeat its name. */
static Bytes join_names(Arena *arena, Bytes container, Bytes member)
{
    if (member.len == 0)
        return container;
    return bytes_of_string(
        arena_printf(arena, "%.*s.%.*s", BYTES_FORMAT(container), BYTES_FORMAT(member)));
}

void broker_flatten_headers(Arena *arena, const char *theirs, Message *message, TextList *losses)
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
            arena_printf(arena, "%s have no types: numbers, booleans and times are sent as text",
                         theirs));
    if (nested)
        broker_add_loss(
            arena, losses,
            arena_printf(arena,
                         "%s do not nest: a table becomes headers named table.member, and an array "
                         "a repeated header",
                         theirs));
}

void broker_move_properties_to_headers(Arena *arena, Message *message, TextList *losses)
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
    const RabbitmqProperties *rabbitmq = message->rabbitmq;
    if (rabbitmq && rabbitmq->user_id.len + rabbitmq->app_id.len + rabbitmq->cluster_id.len > 0)
        broker_add_loss(arena, losses, "RabbitMQ's user_id, app_id and cluster_id are dropped");
    broker_name_jms_losses(arena, message, losses);
}
