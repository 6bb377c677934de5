/* support/dead_letter.c: builds the letter as a drain would have stored it, and reads it again. */
#include "support/dead_letter.h"

#include "broker/dialects/envelope.h"
#include "support/test.h"

#include <string.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static Bytes with_quotes(Arena *arena, const char *text)
{
    return bytes_of_string(g_strdelimit(arena_strdup(arena, or_empty(text)), "'", '"'));
}

static Presence find_listed(void *existing, const char *queue)
{
    g_auto(GStrv) names = g_strsplit(or_empty(existing), " ", -1);
    for (char **name = names; *name; name++) {
        const char *rest = g_str_has_prefix(*name, queue) ? *name + strlen(queue) : "other";
        if (strlen(rest) <= 1 && strchr("!?", *rest))
            return !*rest         ? PRESENCE_EXISTS
                   : *rest == '!' ? PRESENCE_CONSUMED
                                  : PRESENCE_UNANSWERED;
    }
    return PRESENCE_MISSING;
}

static BrokerConfig broker_of(Arena *arena, const TestDeadLetter *dead)
{
    DrainConfig *drain = ARENA_NEW(arena, DrainConfig, 1);
    *drain = (DrainConfig){.from = dead->queue, .origin = dead->known_origin};
    BrokerConfig broker = {.name = "broker", .url = "amqp://localhost", .drains = {drain, 1}};
    Error err;
    assert_ok(config_dialects_parse(arena, "dlo.yaml", bytes_of_string(or_empty(dead->dialects)),
                                    &broker.dialects, &err));
    return broker;
}

Letter *test_drain(Arena *arena, const BrokerDriver *driver, const TestDeadLetter *dead)
{
    Letter *letter = letter_new(arena);
    Source *source = letter->source = PROTO_NEW(arena, source);
    Message *message = letter->message = PROTO_NEW(arena, message);
    JsonValue headers;
    source->broker = "broker";
    source->queue = dead->queue;
    source->exchange = or_empty(dead->exchange);
    source->routing_key = bytes_of_string(or_empty(dead->routing_key));
    source->original_destination = or_empty(dead->original_destination);
    if (driver->kind == BROKER_RABBITMQ)
        message->rabbitmq = PROTO_NEW(arena, rabbitmq_properties);
    message_set_body(message, with_quotes(arena, dead->body));
    assert_true(json_scan(with_quotes(arena, dead->headers ? dead->headers : "{}"), &headers));
    envelope_set_headers(arena, message, headers, false);
    BrokerConfig broker = broker_of(arena, dead);
    return broker_reread(arena, driver, &broker, letter,
                         (QueueLookup){find_listed, (void *)dead->existing});
}

Message *test_replay(Arena *arena, const BrokerDriver *driver, const TestDeadLetter *dead)
{
    BrokerConfig broker = broker_of(arena, dead);
    TextList losses = {0};
    return broker_prepare(arena, driver, &broker, test_drain(arena, driver, dead), &losses);
}

const char *test_headers_text(Arena *arena, const Message *message)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        g_string_append_printf(text, "%s%.*s%.*s=%.*s", i > 0 ? " " : "", (int)header->depth,
                               "........", BYTES_FORMAT(header->name),
                               BYTES_FORMAT(header_to_text(arena, header)));
    }
    return g_strdelimit(arena_strdup(arena, text->str), "\"", '\'');
}
