/* broker/activemq/dialects.c: origins, reasons, and the key of a redelivered message. */
#include "broker/activemq/dialects.h"

#include "base/clock.h"
#include "base/digest.h"
#include "broker/activemq/subscribers.h"
#include "broker/dialects/pick.h"
#include "letter/jms/java_text.h"

#include <string.h>

#define FAILURE_CAUSE "dlqDeliveryFailureCause"

enum {
    ARTEMIS_MULTICAST = 0
};

/* What follows the first `mark`; absent without one. */
static Bytes after(Bytes text, const char *mark)
{
    const uint8_t *at = text.len > 0 ? memmem(text.data, text.len, mark, strlen(mark)) : NULL;
    return at ? bytes_slice(text, (size_t)(at - text.data) + strlen(mark), text.len) : WIRE_ABSENT;
}

/* Java writes an exception as its class, then a colon and its message if it has one. */
static void read_exception(Bytes exception, Failure *failure)
{
    size_t length = 0;
    for (; length < exception.len && exception.data[length] != ':'; length++) {
        if (g_ascii_isspace(exception.data[length])) {
            failure->text = exception;
            return;
        }
    }
    failure->type = bytes_slice(exception, 0, length);
    failure->text = bytes_slice(exception, length + strlen(": "), exception.len);
}

static uint64_t read_count(Bytes digits)
{
    uint64_t count = 0;
    for (size_t i = 0; i < MIN(digits.len, 10) && g_ascii_isdigit(digits.data[i]); i++)
        count = count * 10 + (uint64_t)(digits.data[i] - '0');
    return count;
}

/* Gives how often it was delivered, or 0. */
static uint64_t read_failure_cause(Arena *arena, Letter *letter)
{
    Failure *failure = letter->failure;
    Bytes cause =
        java_text_decode(arena, header_bytes(header_last(letter->message, FAILURE_CAUSE)));
    if (bytes_has_prefix(cause, "java.lang.Throwable: "))
        cause = after(cause, ": ");
    if (bytes_has_prefix(cause, "Message Expired")) {
        failure->reason = REASON__REASON_EXPIRED;
        return 0;
    }
    Bytes policy = after(cause, " redelivery policy limit");
    if (policy.data) {
        Bytes exception = after(policy, ", cause:");
        failure->reason = REASON__REASON_DELIVERY_LIMIT;
        if (!bytes_is(exception, "null"))
            read_exception(exception, failure);
        return read_count(after(bytes_slice(cause, 0, cause.len - policy.len), "["));
    }
    /* The broker parks here what it takes for a copy of a message that it has delivered. */
    if (bytes_has_prefix(cause, "duplicate ") || bytes_has_prefix(cause, "Suppressing duplicate")) {
        failure->reason = REASON__REASON_UNDELIVERABLE;
        letter->doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY;
    } else if (cause.len > 0) {
        failure->reason = REASON__REASON_REJECTED;
    }
    read_exception(cause, failure);
    return 0;
}

bool artemis_names_origin(const Message *message)
{
    return header_first(message, ARTEMIS_ADDRESS) || header_first(message, ARTEMIS_QUEUE);
}

static Origin *read_artemis_origin(Arena *arena, const Message *message)
{
    Origin *origin = PROTO_NEW(arena, origin);
    const char *address = dialect_name(arena, header_bytes(header_last(message, ARTEMIS_ADDRESS)));
    const char *queue = dialect_name(arena, header_bytes(header_last(message, ARTEMIS_QUEUE)));
    Bytes routing = header_to_text(arena, header_last(message, ARTEMIS_ROUTING_TYPE));
    origin->topic = routing.len > 0 && read_count(routing) == ARTEMIS_MULTICAST;
    if (origin->topic)
        origin->consumer = bytes_of_string(queue);
    /* Naming both spares the address's other queues a copy. */
    if (*address && *queue && !g_str_equal(address, queue))
        origin->queue = arena_printf(arena, "%s::%s", address, queue);
    else
        origin->queue = *address ? address : queue;
    return origin;
}

static void read_artemis_failure(Arena *arena, Letter *letter)
{
    const Header *expiry = header_last(letter->message, ARTEMIS_EXPIRY);
    int64_t time_us = 0;
    letter->failure->reason = expiry ? REASON__REASON_EXPIRED : REASON__REASON_DELIVERY_LIMIT;
    if (dialect_parse_time(header_to_text(arena, expiry), &time_us))
        letter->failure->time = timestamp_new(arena, time_us);
}

/* A virtual topic's queue has its consumer in its name. A durable subscriber is named only by a
 * dead-letter queue of its own, as PREFIX.TOPIC.CLIENT-ID:NAME. */
static Bytes failed_consumer(Arena *arena, const Letter *letter, const Origin *origin)
{
    Bytes topic;
    if (!origin->topic)
        return virtual_queue_consumer(bytes_of_string(origin->queue), &topic);
    Bytes rest =
        after(bytes_of_string(letter->source->queue), arena_printf(arena, ".%s.", origin->queue));
    return bytes_contain(rest, BYTES(":")) ? rest : BYTES("");
}

/* Where the message says that it was before. */
static Origin *read_stated_origin(Arena *arena, const Letter *letter)
{
    if (artemis_names_origin(letter->message))
        return read_artemis_origin(arena, letter->message);
    Bytes text = bytes_of_string(letter->source->original_destination);
    Destination original = destination_parse(text, WIRE_QUEUE);
    Origin *origin = PROTO_NEW(arena, origin);
    origin->queue = dialect_name(arena, original.type > WIRE_TOPIC ? text : original.name);
    origin->topic = original.type == WIRE_TOPIC;
    origin->consumer = failed_consumer(arena, letter, origin);
    return origin;
}

/* Classic also sets the original destination as it copies a message from a virtual topic or a
 * composite queue, and that stays when a consumer sends the message on by itself. */
static bool was_dead_lettered(const Message *message)
{
    return header_first(message, FAILURE_CAUSE) || header_first(message, "originalExpiration") ||
           artemis_names_origin(message);
}

void amq_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter)
{
    bool is_artemis = artemis_names_origin(letter->message);
    uint64_t deliveries = read_failure_cause(arena, letter);
    if (is_artemis)
        read_artemis_failure(arena, letter);
    const Origin *stated = read_stated_origin(arena, letter);
    Death *death = PROTO_NEW(arena, death);
    death->queue = bytes_of_string(stated->queue);
    death->reason = letter->failure->reason;
    death->time = letter->failure->time;
    const BrokerSigns signs = {
        .dialect = is_artemis ? "artemis" : "activemq",
        .deaths = &death,
        .death_count = was_dead_lettered(letter->message) ? 1 : 0,
        .origin = stated,
    };
    uint64_t attempts = dialects_interpret(arena, interpreter, &signs, letter);
    if (letter->failure->reason != REASON__REASON_UNSPECIFIED)
        dialects_add_death(arena, letter, MAX(deliveries, attempts));
}

/* The queues of one virtual topic hold the same message under the same id, hence the origin. */
static Id redelivery_key(const Dispatch *dispatch, const Letter *letter)
{
    static const char *const counters[] = {"JMSXDeliveryCount"};
    g_autoptr(Arena) arena = arena_new();
    Message rest = *letter->message;
    message_set_body(&rest, BYTES(""));
    header_remove(arena, &rest, counters, G_N_ELEMENTS(counters));
    /* A frame that is stored whole names the consumer, which differs in a redelivery. */
    bool is_frame = dispatch->enqueued_ms == 0 && letter->message->jms->undecoded;
    return digest_id(DIGEST_OF(BYTES("activemq"), bytes_of_string(letter->source->broker),
                               bytes_of_string(letter->source->queue),
                               bytes_of_string(read_stated_origin(arena, letter)->queue),
                               dispatch->broker_id, proto_pack(arena, &rest),
                               is_frame ? BYTES("") : message_body(letter->message)));
}

Arrival amq_read_dispatch(Arena *arena, const Interpreter *interpreter, const Dispatch *dispatch,
                          const char *from)
{
    Letter *letter = letter_new(arena);
    Source *source = letter->source = PROTO_NEW(arena, source);
    const char *queue = dialect_name(arena, dispatch->from.name);
    Destination original = dispatch->original;
    letter->message = dispatch->message;
    source->broker = interpreter->broker;
    source->queue = *queue ? queue : from;
    source->defect = dispatch->defect ? dispatch->defect : "";
    if (original.type != dispatch->from.type || !bytes_equal(original.name, dispatch->from.name))
        source->original_destination = dialect_name(arena, destination_format(arena, original));
    /* Classic stamps a message again as it moves it to the dead-letter queue. */
    if (was_dead_lettered(letter->message) && !artemis_names_origin(letter->message) &&
        dispatch->enqueued_ms > 0 && dispatch->enqueued_ms < INT64_MAX / MILLISECOND_US)
        letter->failure->time = timestamp_new(arena, dispatch->enqueued_ms * MILLISECOND_US);
    amq_interpret(arena, interpreter, letter);

    /* The id is unique to one send, and the broker's mark of a redelivery does not outlive a
     * restart, so a known key is a duplicate whether marked or not. */
    return (Arrival){
        .letter = letter,
        .identity = dispatch->broker_id.len > 0 ? IDENTITY_CERTAIN : IDENTITY_POSSIBLE,
        .key = redelivery_key(dispatch, letter),
    };
}
