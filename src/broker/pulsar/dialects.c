/* broker/pulsar/dialects.c: an origin is a topic's full name, and its partition is a number beside
 * it, however a client spelt them. dialects/builtin/pulsar.yaml has the clients' properties. */
#include "broker/pulsar/dialects.h"

#include "base/clock.h"
#include "broker/pulsar/names.h"
#include "letter/pulsar.h"

#include <string.h>

#define DEAD_SUFFIX "-DLQ"

static void set_partition(Origin *origin, int64_t partition)
{
    if (origin->partition_value_case || partition < 0 || partition > INT32_MAX)
        return;
    origin->partition_value_case = ORIGIN__PARTITION_VALUE_PARTITION;
    origin->partition = (int32_t)partition;
}

static const char *topic_named(Arena *arena, const char *name)
{
    return *name ? pulsar_topic_of(arena, pulsar_full_name(arena, name)) : name;
}

void pulsar_name_origin(Arena *arena, Origin *origin)
{
    set_partition(origin, pulsar_partition_of(origin->queue));
    origin->queue = topic_named(arena, origin->queue);
}

static const char *real_topic(Arena *arena, const Message *message)
{
    return dialect_name(arena, header_bytes(header_last(message, "REAL_TOPIC")));
}

/* What follows "TOPIC-" or "TOPIC-partition-N-" in a name that a client made up; else empty. */
static Bytes after_topic(Bytes name, const char *topic)
{
    if (!*topic || !bytes_has_prefix(name, topic))
        return BYTES("");
    Bytes rest = bytes_slice(name, strlen(topic), name.len);
    size_t digits = strlen("-partition-");
    size_t end = digits;
    while (bytes_has_prefix(rest, "-partition-") && end < rest.len &&
           g_ascii_isdigit(rest.data[end]))
        end++;
    rest = bytes_slice(rest, end > digits ? end : 0, rest.len);
    return bytes_has_prefix(rest, "-") ? bytes_slice(rest, 1, rest.len) : BYTES("");
}

/* By default a dead-letter topic is TOPIC-SUBSCRIPTION-DLQ. Empty for any other. */
static Bytes subscription_in_name(const Source *source, const char *topic)
{
    Bytes rest = after_topic(bytes_of_string(source->queue), topic);
    return bytes_has_suffix(rest, DEAD_SUFFIX)
               ? bytes_slice(rest, 0, rest.len - strlen(DEAD_SUFFIX))
               : BYTES("");
}

/* Java and Go keep a REAL_TOPIC that the message already had, as when an application copies the
 * properties of a dead letter to a new message. But they name their producer after the topic that
 * they read, which for a retried message is the retry topic. */
static bool real_topic_is_inherited(const Letter *letter, const char *topic)
{
    const Message *message = letter->message;
    Bytes producer = message->pulsar ? message->pulsar->producer_name : BYTES("");
    return !pulsar_was_retried(message) && bytes_has_prefix(producer, "persistent://") &&
           bytes_has_suffix(producer, DEAD_SUFFIX) && after_topic(producer, topic).len == 0;
}

static void dispute_origin(Arena *arena, Letter *letter)
{
    Source *source = letter->source;
    OriginCandidate *candidate = PROTO_NEW(arena, origin_candidate);
    candidate->queue = letter->origin->queue;
    candidate->basis = source->origin_basis;
    ARENA_APPEND(arena, source->origin_candidates, source->n_origin_candidates, candidate);
    source->origin_basis = ORIGIN_BASIS__ORIGIN_BASIS_DISPUTED;
    letter->origin = PROTO_NEW(arena, origin);
    letter->origin->broker = source->broker;
}

/* Java leaves the partition out of REAL_TOPIC, and has it only in the id. */
static void take_place_at_origin(Arena *arena, Letter *letter)
{
    Bytes id = pulsar_origin_id(letter->message);
    PulsarId parsed;
    set_partition(letter->origin, pulsar_partition_of(real_topic(arena, letter->message)));
    if (!pulsar_id_parse(id, &parsed))
        return;
    set_partition(letter->origin, parsed.partition);
    letter->message = arena_copy(arena, letter->message, sizeof(Message));
    letter->message->id = id;
}

void pulsar_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter)
{
    const PulsarProperties *pulsar = letter->message->pulsar;
    if (pulsar && pulsar->publish_time > 0 && pulsar->publish_time <= INT64_MAX / MILLISECOND_US)
        letter->failure->time =
            timestamp_new(arena, (int64_t)pulsar->publish_time * MILLISECOND_US);
    const char *stated = topic_named(arena, real_topic(arena, letter->message));
    Interpreter own = *interpreter;
    if (own.known_origin)
        own.known_origin = topic_named(arena, own.known_origin);
    /* orders-ledger-DLQ is then not named after a topic orders-ledger, even if there is one. */
    if (subscription_in_name(letter->source, stated).len > 0)
        own.lookup = (QueueLookup){0};
    uint64_t attempts =
        dialects_interpret(arena, &own, &(BrokerSigns){.full_name = topic_named}, letter);

    bool is_stated = *stated && g_str_equal(letter->origin->queue, stated);
    if (is_stated && !real_topic_is_inherited(letter, stated))
        take_place_at_origin(arena, letter);
    else if (is_stated && (!own.known_origin || own.origin_is_guess))
        dispute_origin(arena, letter);
    Origin *origin = letter->origin;
    /* REAL_SUBSCRIPTION is that of REAL_TOPIC. */
    if (origin->consumer.len == 0 || (*stated && !is_stated))
        origin->consumer = subscription_in_name(letter->source, origin->queue);
    if (*letter->source->dialect && *origin->queue)
        dialects_add_death(arena, letter, attempts);
}

/* A consumer that uses `reconsumeLater` has the message from its retry topic, under another id. The
 * dead letter will tell of the first topic and the first id. */
static void undo_retries(Arena *arena, Letter *letter)
{
    Origin *origin = letter->origin;
    Message *message = letter->message;
    const char *first = real_topic(arena, message);
    const char *suffix = arena_printf(arena, "-%.*s-RETRY", BYTES_FORMAT(origin->consumer));
    PulsarId id;
    if (pulsar_was_retried(message) && *first) {
        origin->queue = topic_named(arena, first);
        origin->partition_value_case = ORIGIN__PARTITION_VALUE__NOT_SET;
        take_place_at_origin(arena, letter);
    } else if (g_str_has_suffix(origin->queue, suffix)) {
        /* The first id is not known, and this one means something only with its topic. */
        if (pulsar_id_parse(message->id, &id))
            message->id = bytes_of_string(
                arena_printf(arena, "%.*s of %s", BYTES_FORMAT(message->id), origin->queue));
        origin->queue = arena_copy(arena, origin->queue, strlen(origin->queue) - strlen(suffix));
        origin->partition_value_case = ORIGIN__PARTITION_VALUE__NOT_SET;
    }
}

void pulsar_complete_report(Arena *arena, Letter *letter)
{
    pulsar_name_origin(arena, letter->origin);
    if (!letter->message)
        return;
    if (!letter->message->pulsar)
        letter->message->pulsar = PROTO_NEW(arena, pulsar_properties);
    undo_retries(arena, letter);
    PulsarId id;
    if (pulsar_id_parse(letter->message->id, &id))
        set_partition(letter->origin, id.partition);
}
