/* broker/driver_test.c: what is the same for every driver. */
#include "broker/kafka/kafka.h"
#include "letter/header.h"
#include "protobuf/proto.h"
#include "support/test.h"

static void strip_headers_covers_what_comes_in_and_what_a_driver_adds(void **state)
{
    const char *strip[] = {"tries", "content-type"};
    const BrokerConfig broker = {.name = "events", .strip_headers = {strip, G_N_ELEMENTS(strip)}};
    Letter *letter = PROTO_NEW(*state, letter);
    letter->origin = PROTO_NEW(*state, origin);
    letter->message = PROTO_NEW(*state, message);
    letter->message->content_type = BYTES("text/plain");
    letter->message->id = BYTES("m1");
    message_set_key(letter->message, BYTES("k"));
    Header *tries = header_new_text(*state, BYTES("tries"), BYTES(""));
    tries->value_case = HEADER__VALUE_INT64;
    header_add(*state, letter->message, tries);
    TextList losses = {0};

    const Message *sent = broker_prepare(*state, &kafka_driver, &broker, letter, &losses);

    assert_int_equal(sent->n_headers, 1);
    assert_non_null(header_first(sent, "message-id"));
    assert_int_equal(losses.count, 0);
    assert_int_equal(letter->message->n_headers, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(strip_headers_covers_what_comes_in_and_what_a_driver_adds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
