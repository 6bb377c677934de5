/* broker/rabbitmq/deaths.c: x-death is an array of tables, one for each queue and reason. */
#include "broker/rabbitmq/deaths.h"

#include "base/clock.h"
#include "broker/dialects/evidence.h"

static Reason read_reason(Bytes word)
{
    static const struct {
        const char *word;
        Reason reason;
    } reasons[] = {
        {"rejected", REASON__REASON_REJECTED},
        {"expired", REASON__REASON_EXPIRED},
        {"maxlen", REASON__REASON_OVERFLOW},
        {"delivery_limit", REASON__REASON_DELIVERY_LIMIT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (bytes_is(word, reasons[i].word))
            return reasons[i].reason;
    return REASON__REASON_UNSPECIFIED;
}

/* A client that republishes the header may change its numbers' types. 0 when it is no number. */
static uint64_t read_number(Arena *arena, const Header *field, uint64_t most)
{
    guint64 number = 0;
    const char *digits = bytes_to_text(arena, bytes_slice(header_to_text(arena, field), 0, 24));
    return g_ascii_string_to_unsigned(digits, 10, 0, most, &number, NULL) ? number : 0;
}

static void read_field(Arena *arena, const Message *message, size_t index, Death *death)
{
    const Header *field = message->headers[index];
    if (bytes_is(field->name, "queue")) {
        death->queue = header_bytes(field);
    } else if (bytes_is(field->name, "exchange")) {
        death->exchange = header_bytes(field);
    } else if (bytes_is(field->name, "reason")) {
        death->reason = read_reason(header_bytes(field));
    } else if (bytes_is(field->name, "count")) {
        death->count = read_number(arena, field, INT64_MAX);
    } else if (bytes_is(field->name, "time")) {
        uint64_t seconds = read_number(arena, field, INT64_MAX / SECOND_US);
        death->time = seconds > 0 ? timestamp_new(arena, (int64_t)seconds * SECOND_US) : NULL;
    } else if (bytes_is(field->name, "routing-keys")) {
        for (size_t i = index + 1, end = header_skip(message, index); i < end; i++)
            ARENA_APPEND(arena, death->routing_keys, death->n_routing_keys,
                         header_bytes(message->headers[i]));
    }
}

static void read_entry(Arena *arena, Letter *letter, size_t index)
{
    const Message *message = letter->message;
    Death *death = PROTO_NEW(arena, death);
    for (size_t i = index + 1, end = header_skip(message, index); i < end;
         i = header_skip(message, i))
        read_field(arena, message, i, death);
    if (death->queue.len > 0)
        ARENA_APPEND(arena, letter->deaths, letter->n_deaths, death);
}

/* A stream before RabbitMQ 3.13 drops every array, x-death among them, and keeps only these. */
static void read_first_death(Arena *arena, Letter *letter)
{
    const Message *message = letter->message;
    Death *death = PROTO_NEW(arena, death);
    death->queue = header_bytes(header_last(message, "x-first-death-queue"));
    death->exchange = header_bytes(header_last(message, "x-first-death-exchange"));
    death->reason = read_reason(header_bytes(header_last(message, "x-first-death-reason")));
    if (death->queue.len > 0)
        ARENA_APPEND(arena, letter->deaths, letter->n_deaths, death);
}

void deaths_read(Arena *arena, Letter *letter)
{
    const Message *message = letter->message;
    for (size_t top = 0, end = 0; top < message->n_headers; top = end) {
        end = header_skip(message, top);
        if (!bytes_is(message->headers[top]->name, "x-death"))
            continue;
        for (size_t i = top + 1; i < end; i = header_skip(message, i))
            read_entry(arena, letter, i);
        if (letter->n_deaths == 0)
            letter->source->defect = "its x-death header names no queue";
        return;
    }
    if (letter->source->offset_value_case)
        read_first_death(arena, letter);
}

bool deaths_name_queue(const Letter *letter, const char *queue)
{
    for (size_t i = 0; i < letter->n_deaths; i++)
        if (bytes_is(letter->deaths[i]->queue, queue))
            return true;
    return false;
}

bool deaths_show_retry_loop(const Letter *letter)
{
    for (size_t i = 0; i < letter->n_deaths; i++)
        if (death_is_refusal(letter->deaths[i]))
            return i > 0 || letter->deaths[i]->count > 1;
    return false;
}
