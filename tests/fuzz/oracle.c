/* fuzz/oracle.c: checks of texts, messages and letters. */
#include "fuzz/oracle.h"

#include "broker/activemq/activemq.h"
#include "broker/activemq/openwire/dispatch.h"
#include "broker/activemq/outgoing.h"
#include "letter/jms/java_text.h"
#include "protobuf/json.h"
#include "support/openwire.h"

#include <stdio.h>

void check_failed(const char *place, const char *message)
{
    (void)fprintf(stderr, "%s: %s\n", place, message);
    abort();
}

void check_text(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        check_failed("not UTF-8", text);
}

void check_error(const Error *err)
{
    g_assert(err->code >= ERROR_INVALID && err->code <= ERROR_UNIMPLEMENTED && *err->message);
    check_text(err->message);
}

static bool check_any_text(const ProtoPath *path, void *value, void *context G_GNUC_UNUSED)
{
    if (path->field->type == PROTOBUF_C_TYPE_BYTES && !proto_field_is_binary(path->field) &&
        !bytes_are_utf8(*(Bytes *)value))
        check_failed("not UTF-8", path->field->name);
    return true;
}

void check_sendable(const void *message)
{
    Error err;
    CHECK_OK(proto_check(message, &err));
    proto_walk(message, check_any_text, NULL);
}

void check_same_message(const void *actual, const void *expected)
{
    g_autoptr(Arena) arena = arena_new();
    if (bytes_equal(proto_pack(arena, actual), proto_pack(arena, expected)))
        return;
    Bytes got = proto_json_format(arena, actual, PROTO_JSON_CANONICAL);
    Bytes wanted = proto_json_format(arena, expected, PROTO_JSON_CANONICAL);
    check_failed("messages differ", arena_printf(arena, "\n     got %.*s\nexpected %.*s",
                                                 BYTES_FORMAT(got), BYTES_FORMAT(wanted)));
}

void check_letter(const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    Error err;
    CHECK_OK(!letter->message || headers_check(letter->message, &err));
    Letter *shown = proto_copy(arena, letter);
    letter_make_presentable(arena, shown);
    check_sendable(shown);

    Letter *read = NULL;
    Bytes line = proto_json_format(arena, shown, PROTO_JSON_CANONICAL);
    CHECK_OK(proto_json_parse(arena, &letter__descriptor, line, &read, &err));
    letter_restore_exact_texts(read);
    check_same_message(read, letter);
}

/* To Java, a character and its two surrogates are the same text. */
static void check_same_to_java(Arena *arena, Bytes actual, Bytes sent)
{
    g_assert(bytes_equal(actual, sent) || bytes_equal(actual, java_text_decode(arena, sent)));
}

void check_openwire_round_trip(const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    TextList losses = {0};
    const BrokerConfig broker = {.name = "activemq"};
    Publication publication = {.letter = letter};
    publication.message = broker_prepare(arena, &activemq_driver, &broker, letter, &losses);
    Message *sent = outgoing_message(arena, &publication, false);
    if (outgoing_fault(sent))
        return;

    Dispatch again;
    g_assert(dispatch_read(arena, test_dispatch_of(arena, sent), &again));
    g_assert(again.message->jms->kind == sent->jms->kind);
    g_assert(again.message->n_headers == sent->n_headers);
    for (size_t i = 0; i < sent->n_headers; i++) {
        Header header = *again.message->headers[i];
        check_same_to_java(arena, header.name, sent->headers[i]->name);
        header.name = sent->headers[i]->name;
        check_same_message(&header, sent->headers[i]);
    }
    check_same_to_java(arena, again.message->correlation_id, sent->correlation_id);
    check_same_to_java(arena, message_body(again.message), message_body(sent));
}
