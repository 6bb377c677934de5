/* broker/activemq/dialects.c: origins, reasons, and the key of a redelivered message. */
#include "broker/activemq/dialects.h"

#include "base/clock.h"
#include "base/digest.h"
#include "broker/activemq/subscribers.h"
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

static void refine_artemis(Arena *arena, Letter *letter)
{
    const Message *message = letter->message;
    Origin *origin = letter->origin;
    const char *address = dialect_name(arena, header_bytes(header_last(message, ARTEMIS_ADDRESS)));
    Bytes routing = header_to_text(arena, header_last(message, ARTEMIS_ROUTING_TYPE));
    origin->topic = routing.len > 0 && read_count(routing) == ARTEMIS_MULTICAST;
    if (origin->topic)
        origin->consumer = bytes_of_string(origin->queue);
    /* Naming both spares the address's other queues a copy. */
    if (*address && *origin->queue && !g_str_equal(address, origin->queue))
        origin->queue = arena_printf(arena, "%s::%s", address, origin->queue);
    else if (*address)
        origin->queue = address;
    letter->failure->reason = header_last(message, ARTEMIS_EXPIRY) ? REASON__REASON_EXPIRED
                                                                   : REASON__REASON_DELIVERY_LIMIT;
}

const Dialect amq_dialects[] = {
    {
        .name = "artemis",
        .marks = {ARTEMIS_ADDRESS, ARTEMIS_QUEUE},
        .queue = ARTEMIS_QUEUE,
        .time = ARTEMIS_EXPIRY,
        .refine = refine_artemis,
        .strip = {"_AMQ_ORIG_*", ARTEMIS_EXPIRY, "_AMQ_DUPL_ID", "_AMQ_SCHED_DELIVERY",
                  "_AMQ_ROUTING_TYPE", "__HDR_*", "__AMQ_CID", "JMSXDeliveryCount"},
    },
    {
        /* Its origin is a field of the message, and not a property. */
        .name = "activemq",
        .strip = {FAILURE_CAUSE, "originalExpiration", "originalDeliveryMode", "redeliveryDelay",
                  "AMQ_SCHEDULED_*", "scheduledJobId"},
    },
    {0},
};

/* A virtual topic's queue has its consumer in its name. A durable subscriber is named only by a
 * dead-letter queue of its own, as PREFIX.TOPIC.CLIENT-ID:NAME. */
static Bytes failed_consumer(Arena *arena, const Letter *letter)
{
    const Origin *origin = letter->origin;
    Bytes topic;
    if (!origin->topic)
        return virtual_queue_consumer(bytes_of_string(origin->queue), &topic);
    Bytes rest =
        after(bytes_of_string(letter->source->queue), arena_printf(arena, ".%s.", origin->queue));
    return bytes_contain(rest, BYTES(":")) ? rest : BYTES("");
}

static void read_original_destination(Arena *arena, const Dispatch *dispatch, Letter *letter)
{
    Destination original = dispatch->original;
    bool is_temporary = original.type > WIRE_TOPIC;
    if (original.type == dispatch->from.type && bytes_equal(original.name, dispatch->from.name))
        return;
    letter->origin->queue =
        dialect_name(arena, is_temporary ? destination_format(arena, original) : original.name);
    letter->origin->topic = original.type == WIRE_TOPIC;
    letter->origin->consumer = failed_consumer(arena, letter);
    if (original.type == WIRE_NULL && !header_last(letter->message, FAILURE_CAUSE))
        return;
    letter->source->dialect = "activemq";
    /* Classic stamps a message again as it moves it to the dead-letter queue. */
    if (dispatch->enqueued_ms > 0 && dispatch->enqueued_ms < INT64_MAX / MILLISECOND_US)
        letter->failure->time = timestamp_new(arena, dispatch->enqueued_ms * MILLISECOND_US);
}

static void add_death(Arena *arena, Letter *letter, uint64_t count)
{
    Death *death = PROTO_NEW(arena, death);
    death->queue = bytes_of_string(letter->origin->queue);
    death->reason = letter->failure->reason;
    death->count = MAX(count, 1);
    death->time = letter->failure->time;
    ARENA_APPEND(arena, letter->deaths, letter->n_deaths, death);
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
                               bytes_of_string(letter->origin->queue), dispatch->broker_id,
                               proto_pack(arena, &rest),
                               is_frame ? BYTES("") : message_body(letter->message)));
}

Arrival amq_interpret(Arena *arena, const Dispatch *dispatch, const char *broker, const char *from)
{
    Letter *letter = letter_new(arena);
    Source *source = letter->source = PROTO_NEW(arena, source);
    const char *queue = dialect_name(arena, dispatch->from.name);
    letter->message = dispatch->message;
    source->broker = letter->origin->broker = broker;
    source->queue = *queue ? queue : from;
    source->defect = dispatch->defect ? dispatch->defect : "";

    const Dialect *dialect = dialect_find(amq_dialects, letter->message);
    if (dialect)
        dialect_read(arena, dialect, letter);
    else
        read_original_destination(arena, dispatch, letter);
    Reason told = letter->failure->reason;
    uint64_t deliveries = read_failure_cause(arena, letter);
    if (dialect)
        letter->failure->reason = told;
    if (letter->failure->reason != REASON__REASON_UNSPECIFIED)
        add_death(arena, letter, deliveries);

    /* The id is unique to one send, and the broker's mark of a redelivery does not outlive a
     * restart, so a known key is a duplicate whether marked or not. */
    return (Arrival){
        .letter = letter,
        .identity = dispatch->broker_id.len > 0 ? IDENTITY_CERTAIN : IDENTITY_POSSIBLE,
        .key = redelivery_key(dispatch, letter),
    };
}
