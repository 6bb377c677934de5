/* broker/pulsar/replay/prepare.c: properties are a map of texts. docs/reference/crossing-brokers.md
 * lists what becomes of other brokers' messages. */
#include "broker/pulsar/replay/prepare.h"

#include "base/clock.h"
#include "broker/flat_headers.h"

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(((const Header *)a)->name, ((const Header *)b)->name);
}

static Header *as_property(Arena *arena, const Header *header, TextList *losses)
{
    Bytes name = header->name;
    Bytes value = header_bytes(header);
    if (header->value_case == HEADER__VALUE__NOT_SET)
        broker_add_loss(arena, losses, "Pulsar's properties cannot be null: they are sent empty");
    if (!bytes_are_utf8(name)) {
        name = bytes_of_string(bytes_to_text(arena, name));
        broker_add_loss(arena, losses, "a header's name that is not UTF-8 loses its other bytes");
    }
    if (!bytes_are_utf8(value)) {
        g_autofree char *text = g_base64_encode(value.data, value.len);
        value = bytes_copy(arena, bytes_of_string(text));
        broker_add_loss(arena, losses,
                        "Pulsar's properties are text: a header that is not is sent in base64");
    }
    return header_new_text(arena, name, value);
}

/* Of repeated names, some clients would show the first and some the last. */
static void make_map_of_texts(Arena *arena, Message *message, TextList *losses)
{
    g_autoptr(GTree) seen = g_tree_new(compare_names);
    Header **headers = ARENA_NEW(arena, Header *, message->n_headers);
    size_t first = message->n_headers;
    for (size_t i = message->n_headers; i-- > 0;) {
        Header *property = as_property(arena, message->headers[i], losses);
        if (g_tree_lookup(seen, property)) {
            broker_add_loss(arena, losses, "of repeated headers only the last is sent to Pulsar");
            continue;
        }
        g_tree_insert(seen, property, property);
        headers[--first] = property;
    }
    message->n_headers -= first;
    message->headers = message->n_headers > 0 ? headers + first : NULL;
}

static void convert_fields(Arena *arena, Message *message, TextList *losses)
{
    /* A JMS group keeps its messages in order, as a key does. */
    if (message->jms && message->jms->group_id.len > 0)
        message_set_key(message, message->jms->group_id);
    if (message->time && timestamp_to_us(message->time) > 0)
        message->pulsar->event_time = (uint64_t)(timestamp_to_us(message->time) / MILLISECOND_US);
    if (message->priority_value_case && message->priority > 0)
        broker_add_loss(arena, losses, "Pulsar has no priorities: the priority is dropped");
    broker_move_properties_to_headers(arena, message, losses);
    message->rabbitmq = NULL;
    message->kafka = NULL;
    message->jms = NULL;
}

void pulsar_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter,
                    Message *message, TextList *losses)
{
    const PulsarProperties *stored = message->pulsar;
    PulsarProperties *pulsar = message->pulsar = PROTO_NEW(arena, pulsar_properties);
    if (stored)
        *pulsar = *stored;
    /* The Python client leaves it out of a dead letter. */
    const Message *reported = letter->reported_message;
    if (pulsar->event_time == 0 && reported && reported->pulsar)
        pulsar->event_time = reported->pulsar->event_time;
    if (stored && letter->source)
        return;

    broker_flatten_headers(arena, "Pulsar's properties", message, losses);
    if (!stored && !g_str_equal(letter->origin->broker, broker->name))
        convert_fields(arena, message, losses);
    make_map_of_texts(arena, message, losses);
    if (message->key_value_case && !pulsar->key_encoding && !bytes_are_utf8(message->key))
        pulsar->key_encoding = PULSAR_KEY_ENCODING__PULSAR_KEY_ENCODING_BASE64;
}
