/* broker/activemq/prepare.c: the changes that docs/guides/activemq.md lists, and no others. */
#include "broker/activemq/prepare.h"

#include "broker/activemq/openwire/destination.h"
#include "letter/jms/primitives.h"

#include <string.h>

enum {
    PRIORITY_MAX = 9
};

typedef struct {
    Arena *arena;
    Message *message;
    TextList *losses;
} Crossing;

static void lose(const Crossing *crossing, const char *sentence)
{
    broker_add_loss(crossing->arena, crossing->losses, sentence);
}

static JmsKind choose_kind(Arena *arena, const Message *message)
{
    const char *type = bytes_to_text(arena, message->content_type);
    bool may_be_text = !*type || g_ascii_strncasecmp(type, "text/", strlen("text/")) == 0 ||
                       strcasestr(type, "json") || strcasestr(type, "xml");
    if (!message_has_body(message))
        return JMS_KIND__JMS_KIND_PLAIN;
    return may_be_text &&
                   g_utf8_validate_len((const char *)message->body.data, message->body.len, NULL)
               ? JMS_KIND__JMS_KIND_TEXT
               : JMS_KIND__JMS_KIND_BYTES;
}

static Header *to_java_type(const Crossing *crossing, const Header *stored)
{
    Header *header = arena_copy(crossing->arena, stored, sizeof *stored);
    bool is_small = header->value_case == HEADER__VALUE_UINT8 ||
                    header->value_case == HEADER__VALUE_UINT16 ||
                    header->value_case == HEADER__VALUE_UINT32;
    if (is_small || (header->value_case != HEADER__VALUE_DECIMAL && stored->uint64 <= INT64_MAX)) {
        header->value_case = HEADER__VALUE_INT64;
        header->int64 = is_small ? stored->uint32 : (int64_t)stored->uint64;
        lose(crossing,
             "JMS has no unsigned numbers or timestamps, so such a header becomes a long");
    } else {
        header->value_case = HEADER__VALUE_TEXT;
        header->text = header_to_text(crossing->arena, stored);
        lose(crossing, "a decimal header, or a number too large for a long, becomes text");
    }
    return header;
}

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(*(const Bytes *)a, *(const Bytes *)b);
}

static void convert_headers(const Crossing *crossing, bool is_foreign)
{
    Message *message = crossing->message;
    Header **headers = ARENA_NEW(crossing->arena, Header *, message->n_headers);
    g_autoptr(GTree) names = g_tree_new(compare_names);
    for (size_t i = 0; i < message->n_headers; i++) {
        Header *header = message->headers[i];
        headers[i] = primitive_is_native(header) ? header : to_java_type(crossing, header);
        if (!is_foreign)
            continue;
        if (header->value_case == HEADER__VALUE_TEXT && !bytes_are_utf8(header->text)) {
            headers[i] = arena_copy(crossing->arena, header, sizeof *header);
            headers[i]->value_case = HEADER__VALUE_BYTES;
        }
        if (headers[i]->value_case == HEADER__VALUE_BYTES ||
            header->value_case == HEADER__VALUE_CONTAINER)
            lose(crossing, "a header that holds bytes, a table or an array becomes a property that "
                           "only ActiveMQ Classic's own client can read");
        if (header->depth == 0 && g_tree_lookup(names, &header->name))
            lose(crossing, "of repeated headers a JMS consumer sees only the last");
        if (header->depth == 0)
            g_tree_insert(names, &header->name, header);
    }
    message->headers = headers;
}

static void field_to_property(const Crossing *crossing, const char *name, Bytes value)
{
    const Header *taken = header_last(crossing->message, name);
    if (value.len > 0 && !taken)
        header_add(crossing->arena, crossing->message,
                   header_new_text(crossing->arena, bytes_of_string(name), value));
    else if (value.len > 0 && !bytes_equal(header_bytes(taken), value))
        lose(crossing, "the content type or encoding is dropped where a header has its name");
}

static void convert_fields(const Crossing *crossing)
{
    Message *message = crossing->message;
    const RabbitmqProperties *rabbitmq = message->rabbitmq;
    field_to_property(crossing, "contentType", message->content_type);
    field_to_property(crossing, "contentEncoding", message->content_encoding);
    /* A JMS group keeps its messages in order, as a key does. */
    if (message->key_value_case && message->jms->group_id.len == 0 && java_text_fits(message->key))
        message->jms->group_id = message->key;
    else if (message->key_value_case)
        lose(crossing,
             "a key that cannot be the JMS group id is dropped, so its order is not kept");
    if (message->priority_value_case && message->priority > PRIORITY_MAX) {
        message->priority = PRIORITY_MAX;
        lose(crossing, "a priority above 9 becomes 9");
    }
    if (rabbitmq && rabbitmq->user_id.len + rabbitmq->app_id.len + rabbitmq->cluster_id.len > 0)
        lose(crossing, "RabbitMQ's user_id, app_id and cluster_id are dropped");
    message->key_value_case = MESSAGE__KEY_VALUE__NOT_SET;
    message->rabbitmq = NULL;
    message->kafka = NULL;
}

void amq_prepare(Arena *arena, const BrokerConfig *broker G_GNUC_UNUSED, const Letter *letter,
                 Message *message, TextList *losses)
{
    const Crossing crossing = {arena, message, losses};
    /* Whatever a drain did not read from ActiveMQ: a report, or another broker's letter. */
    bool is_foreign = !message->jms || !letter->source;
    JmsProperties *jms = PROTO_NEW(arena, jms_properties);
    if (message->jms)
        *jms = *message->jms;
    message->jms = jms;
    if (jms->kind == JMS_KIND__JMS_KIND_UNSPECIFIED)
        jms->kind = choose_kind(arena, message);
    if (jms->undecoded)
        lose(&crossing, "a body that dlo could not decode is sent as it came");
    if (jms->properties_bytes.len > 0)
        lose(&crossing, "properties that dlo could not decode are left out");
    jms->properties_bytes = BYTES("");
    jms->entries = NULL;
    jms->n_entries = 0;

    if (is_foreign)
        convert_fields(&crossing);
    convert_headers(&crossing, is_foreign);
    /* The name of several destinations at once is a fine address for replies. */
    Destination reply_to = destination_parse(message->reply_to, WIRE_QUEUE);
    bool is_kept = !is_foreign && reply_to.name.len > 0 && java_text_fits(reply_to.name);
    if (message->reply_to.len > 0 && !is_kept && destination_fault(reply_to)) {
        message->reply_to = BYTES("");
        lose(&crossing, "a reply-to address that is no name of a JMS destination is dropped");
    }
}
