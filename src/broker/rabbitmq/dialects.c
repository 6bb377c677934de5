/* broker/rabbitmq/dialects.c: a row for each framework, and the choice between it and x-death. */
#include "broker/rabbitmq/dialects.h"

#include "base/clock.h"
#include "broker/rabbitmq/deaths.h"
#include "broker/rabbitmq/route.h"

#include <string.h>

#define SPRING "spring-amqp"
#define STREAM_SUFFIX ".dlq"

/* Spring names no queue. But on the default exchange the key is one, and an exchange of dlo's own
 * leads to only one. */
static void refine_spring(Arena *arena, Letter *letter)
{
    const Header *exchange = header_last(letter->message, "x-original-exchange");
    Origin *origin = letter->origin;
    if (exchange && header_bytes(exchange).len == 0)
        origin->queue = dialect_name(arena, origin->routing_key);
    else
        origin->queue = route_queue_of_exchange(origin->exchange);
}

/* The last segment of an address such as rabbitmq://host/vhost/orders?temporary=true. */
static const char *queue_of_address(Arena *arena, Bytes address)
{
    char *path = dialect_name(arena, address);
    path[strcspn(path, "?")] = '\0';
    const char *slash = strrchr(path, '/');
    g_autofree char *name = slash ? g_uri_unescape_string(slash + 1, NULL) : NULL;
    return name ? dialect_name(arena, bytes_of_string(name)) : "";
}

static const char *without_suffix(Arena *arena, const char *name, const char *suffix)
{
    return g_str_has_suffix(name, suffix) ? arena_copy(arena, name, strlen(name) - strlen(suffix))
                                          : "";
}

/* A skipped message is one that no consumer wanted. It has no fault, and so no address. */
static void refine_masstransit(Arena *arena, Letter *letter)
{
    const Message *message = letter->message;
    bool skipped = bytes_is(header_bytes(header_last(message, "MT-Reason")), "dead-letter");
    Origin *origin = letter->origin;
    origin->queue =
        queue_of_address(arena, header_bytes(header_last(message, "MT-Fault-InputAddress")));
    if (!*origin->queue)
        origin->queue =
            without_suffix(arena, letter->source->queue, skipped ? "_skipped" : "_error");
    if (skipped)
        letter->failure->reason = REASON__REASON_UNDELIVERABLE;
}

/* Its time is "2026-11-03 10:00:00:123456 Z". */
static void refine_nservicebus(Arena *arena, Letter *letter)
{
    Bytes text = header_bytes(header_last(letter->message, "NServiceBus.TimeOfFailure"));
    const char *time = arena_printf(
        arena, "%.*sT%.*s.%.*sZ", BYTES_FORMAT(bytes_slice(text, 0, 10)),
        BYTES_FORMAT(bytes_slice(text, 11, 19)), BYTES_FORMAT(bytes_slice(text, 20, 26)));
    int64_t time_us = 0;
    Error ignored;
    if (time_parse(time, &time_us, &ignored))
        letter->failure->time = timestamp_new(arena, time_us);
}

const Dialect rabbit_dialects[] = {
    {
        .name = SPRING,
        .marks = {"x-exception-stacktrace", "x-exception-message", "x-original-routingKey"},
        .exchange = "x-original-exchange",
        .routing_key = "x-original-routingKey",
        .text = {"x-exception-message"},
        .trace = {"x-exception-stacktrace"},
        .refine = refine_spring,
        .strip = {"x-exception-message", "x-exception-stacktrace", "x-original-exchange",
                  "x-original-routingKey", "retry-count"},
    },
    {
        .name = "masstransit",
        .marks = {"MT-Reason", "MT-Fault-ExceptionType"},
        .consumer = "MT-Fault-ConsumerType",
        .type = {"MT-Fault-ExceptionType"},
        .text = {"MT-Fault-Message"},
        .trace = {"MT-Fault-StackTrace"},
        .time = "MT-Fault-Timestamp",
        .refine = refine_masstransit,
        .strip = {"MT-Reason", "MT-Fault-*", "MT-Redelivery-Count"},
    },
    {
        .name = "nservicebus",
        .marks = {"NServiceBus.FailedQ"},
        .queue = "NServiceBus.FailedQ",
        .consumer = "NServiceBus.ProcessingEndpoint",
        .type = {"NServiceBus.ExceptionInfo.ExceptionType"},
        .text = {"NServiceBus.ExceptionInfo.Message"},
        .trace = {"NServiceBus.ExceptionInfo.StackTrace"},
        .refine = refine_nservicebus,
        .strip = {"NServiceBus.FailedQ", "NServiceBus.ExceptionInfo.*",
                  "NServiceBus.TimeOfFailure"},
    },
    {
        .name = "rabbitmq",
        .strip = {"x-death", "x-first-death-*", "x-last-death-*", "x-delivery-count",
                  "x-acquired-count", "x-stream-offset", "CC", "BCC"},
    },
    {0},
};

/* Spring Cloud Stream writes Spring AMQP's headers, into "<queue>.dlq". Its partitions, named
 * "<queue>-N", share that queue, but each sends with its own name as the key. */
static void read_stream_origin(Arena *arena, Letter *letter, Bytes exchange, Bytes routing_key)
{
    const char *queue = without_suffix(arena, letter->source->queue, STREAM_SUFFIX);
    if (!*queue)
        return;
    if (bytes_has_suffix(exchange, "DLX"))
        letter->source->dialect = "spring-cloud-stream";
    if (bytes_has_prefix(routing_key, arena_printf(arena, "%s-", queue)))
        queue = dialect_name(arena, routing_key);
    if (!*letter->origin->queue)
        letter->origin->queue = queue;
}

static void read_framework(Arena *arena, const Dialect *dialect, Letter *letter, Bytes exchange,
                           Bytes routing_key)
{
    dialect_read(arena, dialect, letter);
    /* A message back from a retry queue has that trip's exchange and key in its headers. */
    const Death *refusal = deaths_find_refusal(letter);
    if (refusal && strcmp(dialect->name, SPRING) == 0)
        death_to_origin(arena, refusal, letter->origin);
    if (strcmp(dialect->name, SPRING) == 0)
        read_stream_origin(arena, letter, exchange, routing_key);
}

static void read_broker(Arena *arena, Letter *letter, const char *known_origin)
{
    const Death *death = known_origin ? deaths_find_in(letter, known_origin) : NULL;
    if (!death)
        death = deaths_find_refusal(letter);
    if (!death)
        death = letter->deaths[0];
    letter->source->dialect = "rabbitmq";
    death_to_origin(arena, death, letter->origin);
    /* A retry queue's expiry says nothing of why the message was given up in another queue. */
    if (known_origin && !bytes_is(death->queue, known_origin) && !deaths_find_refusal(letter))
        return;
    letter->failure->reason = death->reason;
    letter->failure->time = death->time;
}

void rabbit_interpret(Arena *arena, Letter *letter, Bytes exchange, Bytes routing_key,
                      const char *known_origin)
{
    deaths_read(arena, letter);
    const Dialect *dialect = dialect_find(rabbit_dialects, letter->message);
    if (dialect)
        read_framework(arena, dialect, letter, exchange, routing_key);
    else if (letter->n_deaths > 0)
        read_broker(arena, letter, known_origin);
}
