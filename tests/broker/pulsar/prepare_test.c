/* broker/pulsar/prepare_test.c: what crosses to and from other brokers, and what the plan says. */
#include "broker/activemq/activemq.h"
#include "broker/kafka/kafka.h"
#include "broker/pulsar/pulsar.h"
#include "letter/pulsar.h"
#include "support/dead_letter.h"
#include "support/short_letter.h"
#include "support/test.h"

#include <string.h>

static const BrokerConfig other = {.name = "other"};

static void assert_lost(TextList losses, const char *words)
{
    for (size_t i = 0; i < losses.count; i++)
        if (strstr(losses.items[i], words))
            return;
    fail_msg("no loss says \"%s\"", words);
}

static void a_kafka_record_keeps_its_binary_key_its_time_and_its_null_value(void **state)
{
    Letter *letter = short_letter(*state, "from=dlt key=\xff sent=250 h.tag=a h.tag=b h.raw=\xfe");
    letter->message->kafka = PROTO_NEW(*state, kafka_properties);
    letter->message->body_value_case = MESSAGE__BODY_VALUE__NOT_SET;
    header_add(*state, letter->message, header_new(*state, BYTES("null")));
    TextList losses = {0};

    const Message *sent = broker_prepare(*state, &pulsar_driver, &other, letter, &losses);

    assert_string_equal(test_headers_text(*state, sent), "tag=b raw=/g== null=");
    assert_bytes(pulsar_key_text(*state, sent), BYTES("/w=="));
    assert_int_equal(sent->pulsar->event_time, SHORT_LETTER_EPOCH_US / MILLISECOND_US + 250);
    assert_false(message_has_body(sent));
    assert_int_equal(losses.count, 3);
    assert_lost(losses, "only the last");
    assert_lost(losses, "base64");
    assert_lost(losses, "cannot be null");
    assert_null(letter->message->pulsar);
}

static void a_jms_group_becomes_the_key(void **state)
{
    Letter *letter = short_letter(*state, "from=DLQ correlation=c");
    letter->message->jms = PROTO_NEW(*state, jms_properties);
    letter->message->jms->group_id = BYTES("account-7");
    letter->message->jms->kind = JMS_KIND__JMS_KIND_MAP;
    TextList losses = {0};

    const Message *sent = broker_prepare(*state, &pulsar_driver, &other, letter, &losses);

    assert_bytes(pulsar_key_text(*state, sent), BYTES("account-7"));
    assert_string_equal(test_headers_text(*state, sent), "correlation-id=c");
    assert_lost(losses, "ActiveMQ's own encoding");
}

static void kafka_and_activemq_get_the_key_and_none_of_pulsar_s_marks(void **state)
{
    Letter *letter =
        short_letter(*state, "from=DLQ key=k h.own=1 h.REAL_TOPIC=pay h.ORIGIN_MESSAGE_ID=1:2:3");
    PulsarProperties *pulsar = letter->message->pulsar = PROTO_NEW(*state, pulsar_properties);
    pulsar->ordering_key_value_case = PULSAR_PROPERTIES__ORDERING_KEY_VALUE_ORDERING_KEY;
    pulsar->metadata_bytes = BYTES("sealed");
    letter->body_schema = pulsar_body_schema(*state, PROTO_NEW(*state, pulsar_schema));
    const BrokerDriver *drivers[] = {&kafka_driver, &activemq_driver};
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        TextList losses = {0};

        const Message *sent = broker_prepare(*state, drivers[i], &other, letter, &losses);

        assert_bytes(sent->jms ? sent->jms->group_id : sent->key, BYTES("k"));
        assert_string_equal(test_headers_text(*state, sent), "own=1");
        assert_null(sent->pulsar);
        assert_int_equal(losses.count, 3);
        assert_lost(losses, "ordering key");
        assert_lost(losses, "without the schema");
        assert_lost(losses, "encrypted");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_kafka_record_keeps_its_binary_key_its_time_and_its_null_value),
        ARENA_TEST(a_jms_group_becomes_the_key),
        ARENA_TEST(kafka_and_activemq_get_the_key_and_none_of_pulsar_s_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
