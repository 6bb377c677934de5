/* letter/identity/agreement.c: what one part leaves out says nothing; what both state must be the
 * same. */
#include "letter/identity/agreement.h"

#include "letter/header.h"
#include "letter/pulsar.h"

static bool differ(Bytes one, Bytes other)
{
    return one.len > 0 && other.len > 0 && !bytes_equal(one, other);
}

static bool names_differ(const char *one, const char *other)
{
    return differ(bytes_of_string(one), bytes_of_string(other));
}

bool letter_has_position(const Letter *letter)
{
    const Origin *origin = letter->origin;
    return *origin->queue && origin->partition_value_case && origin->offset_value_case;
}

bool letters_share_position(const Letter *one, const Letter *other)
{
    const Origin *a = one->origin;
    const Origin *b = other->origin;
    return letter_has_position(one) && letter_has_position(other) && a->offset == b->offset &&
           a->partition == b->partition && g_str_equal(a->queue, b->queue) &&
           g_str_equal(a->broker, b->broker);
}

static bool origins_differ(const Origin *a, const Origin *b)
{
    return names_differ(a->broker, b->broker) || names_differ(a->queue, b->queue) ||
           (a->partition_value_case && b->partition_value_case && a->partition != b->partition) ||
           (a->offset_value_case && b->offset_value_case && a->offset != b->offset);
}

typedef enum {
    IDS_ABSENT,
    IDS_LONE, /* If only one has an id, the other may be another message, which had none. */
    IDS_SAME,
    IDS_DIFFERENT,
} IdRelation;

/* Every Pulsar message has an id, which clients spell in several ways. A reporter's own id says
 * nothing of it. */
static IdRelation relate_pulsar_ids(const Message *a, const Message *b)
{
    PulsarId one;
    PulsarId other;
    if (!pulsar_id_parse(a->id, &one) || !pulsar_id_parse(b->id, &other))
        return IDS_ABSENT;
    bool indexes_differ =
        one.batch_index >= 0 && other.batch_index >= 0 && one.batch_index != other.batch_index;
    return one.ledger != other.ledger || one.entry != other.entry || indexes_differ ? IDS_DIFFERENT
                                                                                    : IDS_SAME;
}

static IdRelation relate_ids(const Message *a, const Message *b)
{
    if (a->id.len > 0 && bytes_equal(a->id, b->id))
        return IDS_SAME;
    if (a->pulsar && b->pulsar)
        return relate_pulsar_ids(a, b);
    return differ(a->id, b->id) ? IDS_DIFFERENT : a->id.len + b->id.len > 0 ? IDS_LONE : IDS_ABSENT;
}

static bool keys_differ(const Message *a, const Message *b)
{
    if (!a->key_value_case || !b->key_value_case || !differ(a->key, b->key))
        return false;
    /* A Pulsar client gives a consumer a binary key as its bytes or in base64. */
    g_autoptr(Arena) arena = arena_new();
    return !bytes_equal(pulsar_key_text(arena, a), pulsar_key_text(arena, b));
}

static bool names_of_messages_differ(const Message *a, const Message *b)
{
    return differ(a->correlation_id, b->correlation_id) || keys_differ(a, b) ||
           (a->pulsar && b->pulsar && differ(a->pulsar->ordering_key, b->pulsar->ordering_key));
}

/* A reporter may turn values into text in its own way, so only these kinds can be compared. */
static bool is_plain(const Header *header)
{
    return header->depth == 0 && header->value_case >= HEADER__VALUE_TEXT &&
           header->value_case <= HEADER__VALUE_UINT64 && bytes_are_utf8(header_bytes(header));
}

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(((const Header *)a)->name, ((const Header *)b)->name);
}

/* Of repeated names, the last. */
static GTree *plain_headers(const Message *message)
{
    GTree *headers = g_tree_new(compare_names);
    for (size_t i = 0; i < message->n_headers; i++)
        if (is_plain(message->headers[i]) && !header_changes_in_transit(message->headers[i]))
            g_tree_replace(headers, message->headers[i], message->headers[i]);
    return headers;
}

static bool values_differ(Arena *arena, const Header *one, const Header *other)
{
    /* Kafka's headers are bytes, of which a reporter may have made a number. */
    bool one_is_bytes = one->value_case <= HEADER__VALUE_BYTES;
    bool other_is_bytes = other->value_case <= HEADER__VALUE_BYTES;
    if (one_is_bytes != other_is_bytes &&
        (one->value_case == HEADER__VALUE_BYTES || other->value_case == HEADER__VALUE_BYTES ||
         one->value_case == HEADER__VALUE_BOOLEAN || other->value_case == HEADER__VALUE_BOOLEAN))
        return false;
    return differ(header_to_text(arena, one), header_to_text(arena, other));
}

static bool headers_differ(const Message *a, const Message *b)
{
    if (a->n_headers == 0 || b->n_headers == 0)
        return false;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GTree) own = plain_headers(a);
    g_autoptr(GTree) others = plain_headers(b);
    for (GTreeNode *node = g_tree_node_first(own); node; node = g_tree_node_next(node)) {
        const Header *header = g_tree_node_value(node);
        const Header *namesake = g_tree_lookup(others, header);
        if (namesake && values_differ(arena, header, namesake))
            return true;
    }
    return false;
}

/* These can change between the consumer and the dead-letter queue, or be named in two ways. */
static bool circumstances_differ(const Letter *one, const Letter *other)
{
    const Message *a = one->message;
    const Message *b = other->message;
    /* A dead record on Kafka has the time at which it was parked. Pulsar has two times. */
    bool has_one_time = !a->kafka && !b->kafka && !a->pulsar && !b->pulsar;
    bool times_differ = has_one_time && a->time && b->time && a->time->seconds != b->time->seconds;
    bool priorities_differ =
        a->priority_value_case && b->priority_value_case && a->priority != b->priority;
    return times_differ || priorities_differ || differ(a->content_type, b->content_type) ||
           differ(a->content_encoding, b->content_encoding) ||
           differ(one->origin->consumer, other->origin->consumer) ||
           differ(one->origin->routing_key, other->origin->routing_key) ||
           names_differ(one->origin->exchange, other->origin->exchange);
}

Agreement letters_agree(const Letter *one, const Letter *other)
{
    const Message *a = one->message;
    const Message *b = other->message;
    if (origins_differ(one->origin, other->origin))
        return AGREEMENT_NONE;
    bool is_same_record = letters_share_position(one, other);
    IdRelation ids = relate_ids(a, b);
    /* A framework may serialise a record anew when it parks it. */
    if (ids == IDS_DIFFERENT || names_of_messages_differ(a, b) ||
        !bytes_equal(message_body(a), message_body(b)))
        return is_same_record ? AGREEMENT_UNSURE : AGREEMENT_NONE;
    bool share_identity = is_same_record || ids == IDS_SAME;
    if (differ(a->type, b->type) || differ(a->reply_to, b->reply_to) || headers_differ(a, b))
        return share_identity ? AGREEMENT_UNSURE : AGREEMENT_NONE;
    bool has_lone_id = !share_identity && ids == IDS_LONE;
    /* A copy of unknown origin may be another queue's message with the same body. */
    bool has_lone_queue = !share_identity && !g_str_equal(one->origin->queue, other->origin->queue);
    bool has_lone_broker = !g_str_equal(one->origin->broker, other->origin->broker);
    return has_lone_id || has_lone_queue || has_lone_broker || circumstances_differ(one, other)
               ? AGREEMENT_UNSURE
               : AGREEMENT_FULL;
}
