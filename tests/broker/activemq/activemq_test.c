/* broker/activemq/activemq_test.c: what the ActiveMQ driver decides without a broker. */
#include "broker/activemq/activemq.h"
#include "broker/activemq/dialects.h"
#include "broker/activemq/openwire/body.h"
#include "broker/activemq/subscribers.h"
#include "letter/jms/java_text.h"
#include "letter/jms/primitives.h"
#include "support/openwire.h"
#include "support/test.h"

#include <string.h>

static Message *message_of(Arena *arena, JmsKind kind, Bytes body)
{
    Message *message = PROTO_NEW(arena, message);
    message->jms = PROTO_NEW(arena, jms_properties);
    message->jms->kind = kind;
    message_set_body(message, body);
    return message;
}

static Arrival drained(Arena *arena, Bytes fields)
{
    Dispatch dispatch;
    assert_true(dispatch_read(arena, fields, &dispatch));
    return amq_read_dispatch(arena, &(Interpreter){.broker = "amq"}, &dispatch, "DLQ");
}

static Letter *died_of(Arena *arena, const char *cause)
{
    Message *message = message_of(arena, JMS_KIND__JMS_KIND_TEXT, BYTES("{}"));
    header_add(arena, message,
               header_new_text(arena, BYTES("dlqDeliveryFailureCause"), bytes_of_string(cause)));
    return drained(arena, test_dispatch_of(arena, message)).letter;
}

static void java_text_keeps_nul_pairs_and_lone_surrogates(void **state)
{
    Bytes modified = BYTES("a\xc0\x80 \xed\xa0\xbd\xed\xb8\x80 \xed\xb8\x80\xed\xa0\xbd");
    Bytes text = java_text_decode(*state, modified);
    assert_bytes(text, BYTES("a\0 \xf0\x9f\x98\x80 \xed\xb8\x80\xed\xa0\xbd"));
    assert_true(java_text_is_valid(text));
    assert_false(java_text_is_valid(BYTES("caf\xe9")));
    assert_false(java_text_is_valid(BYTES("\xf0\x9f\x98")));

    g_autoptr(GString) again = g_string_new(NULL);
    java_text_append(again, text);
    assert_bytes(bytes_of(again->str, again->len), modified);
}

static void odd_content_goes_back_as_it_came(void **state)
{
    const struct {
        Bytes content;
        bool compressed;
        const char *defect;
    } cases[] = {
        {BYTES("\0\0\0\4\xf0\x9f\x98\x80"), false, NULL},
        {BYTES("\0\0\0\4caf\xe9"), false, "the text is not UTF-8"},
        {BYTES("\x7f\xff\xff\xffx"), false, "the text is not as long as it says"},
        {BYTES("\x78\x9c\x4b"), true, "the compressed body is damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Message *message = message_of(*state, JMS_KIND__JMS_KIND_TEXT, BYTES(""));
        message->jms->compressed = cases[i].compressed;
        assert_int_equal(g_strcmp0(body_decode(*state, cases[i].content, message), cases[i].defect),
                         0);
        g_autoptr(GString) block = g_string_new(NULL);
        body_put(block, message);
        assert_bytes(bytes_of(block->str + 5, block->len - 5), cases[i].content);
    }
}

static void nested_properties_keep_their_shape(void **state)
{
    Bytes encoded = BYTES("\0\0\0\2"
                          "\0\1l\x0c\0\0\0\2"
                          "\x0b\0\0\0\1\0\1k\x02\xff"
                          "\0"
                          "\0\1z\x01\x01");
    Message message = MESSAGE__INIT;
    assert_true(primitives_read_map(*state, encoded, &message));
    assert_int_equal(message.n_headers, 5);
    assert_int_equal(message.headers[2]->depth, 2);
    assert_int_equal(message.headers[2]->int8, -1);

    g_autoptr(GString) again = g_string_new(NULL);
    primitives_put_map(again, &message);
    assert_bytes(bytes_of(again->str, again->len), encoded);
}

static void properties_past_a_limit_leave_those_before_them(void **state)
{
    g_autoptr(GString) deep = g_string_new(NULL);
    wire_put(deep, BYTES("\0\0\0\2\0\1z\0\0\1d"));
    g_autoptr(GString) wide = g_string_new_len(deep->str, (gssize)deep->len);
    for (int level = 0; level <= HEADER_DEPTH_MAX; level++)
        wire_put(deep, BYTES("\x0c\0\0\0\1"));
    wire_put_nulls(deep, 1);
    wire_put(wide, BYTES("\x0c\0\x0f\x42\x40"));
    wire_put_nulls(wide, 1000000);

    const GString *inputs[] = {deep, wide};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
        Message message = MESSAGE__INIT;
        assert_false(
            primitives_read_map(*state, bytes_of(inputs[i]->str, inputs[i]->len), &message));
        assert_int_equal(message.n_headers, 1);
    }
}

static void a_frame_cut_anywhere_is_stored_whole(void **state)
{
    Bytes whole =
        test_dispatch_of(*state, message_of(*state, JMS_KIND__JMS_KIND_TEXT, BYTES("pay 7")));
    assert_bytes(drained(*state, whole).letter->message->body, BYTES("pay 7"));
    /* The last four bytes are a counter that nothing needs. */
    for (size_t size = 0; size < whole.len - 4; size++) {
        const Letter *letter = drained(*state, bytes_slice(whole, 0, size)).letter;
        assert_bytes(letter->message->body, bytes_slice(whole, 0, size));
        assert_non_null(strstr(letter->source->defect, "the body is its OpenWire frame"));
    }
}

static void a_blob_keeps_its_url(void **state)
{
    Message *blob = message_of(*state, JMS_KIND__JMS_KIND_BLOB, BYTES(""));
    blob->jms->blob_url = BYTES("ftp://files/7");
    const Message *read = drained(*state, test_dispatch_of(*state, blob)).letter->message;
    assert_int_equal(read->jms->kind, JMS_KIND__JMS_KIND_BLOB);
    assert_bytes(read->jms->blob_url, blob->jms->blob_url);
}

static void failure_causes_are_read(void **state)
{
    const Letter *letter = died_of(*state, "java.lang.Throwable: Dispatch[7] to ID:a:1:1:1 exceeds "
                                           "redelivery policy limit:RedeliveryPolicy {a = 1}");
    assert_int_equal(letter->failure->reason, REASON__REASON_DELIVERY_LIMIT);
    assert_int_equal(letter->deaths[0]->count, 7);

    letter = died_of(*state, "java.lang.Throwable: Delivery[2] exceeds redelivery policy "
                             "limit:RedeliveryPolicy {}, cause:null");
    assert_int_equal(letter->failure->type.len + letter->failure->text.len, 0);

    letter =
        died_of(*state, "java.lang.Throwable: Delivery[2] exceeds redelivery policy "
                        "limit:RedeliveryPolicy {}, cause:shop.Late: Message Expired, cause:x");
    assert_int_equal(letter->failure->reason, REASON__REASON_DELIVERY_LIMIT);
    assert_bytes(letter->failure->type, BYTES("shop.Late"));
    assert_bytes(letter->failure->text, BYTES("Message Expired, cause:x"));

    letter = died_of(*state, "java.lang.Throwable: duplicate from store for queue://orders");
    assert_int_equal(letter->doubt, DOUBT__DOUBT_POSSIBLE_REDELIVERY);
}

static void only_a_lone_subscriber_needs_no_name(void **state)
{
    const struct {
        size_t named;
        int64_t unnamed;
        const char *unknown;
        const char *unseen; /* A part of it. */
    } cases[] = {
        {0, 0, NULL, "no subscriber"},
        {1, 0, NULL, NULL},
        {0, 1, NULL, NULL},
        {2, 0, NULL, NULL},
        {1, 1, NULL, "counts 2"},
        {0, 3, NULL, "counts 3"},
        {1, 0, "a bridge", "a bridge"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *names[] = {"mail", "ledger"};
        Subscribers subscribers = {{names, cases[i].named}, cases[i].unnamed, cases[i].unknown};
        TargetReach reach = subscribers_reach(*state, &subscribers);
        assert_int_equal(reach.reader_count, cases[i].named);
        assert_string_equal(reach.readers[0], cases[i].named == 2 ? "ledger" : "mail");
        assert_int_equal(reach.unseen_readers != NULL, cases[i].unseen != NULL);
        assert_true(!cases[i].unseen || strstr(reach.unseen_readers, cases[i].unseen));
    }
}

static void a_virtual_topics_queue_names_its_consumer(G_GNUC_UNUSED void **state)
{
    const char *const cases[][3] = {
        {"Consumer.ledger.VirtualTopic.orders", "ledger", "VirtualTopic.orders"},
        {"VirtualTopicConsumers.mail.orders", "mail", "orders"},
        {"DLQ.Consumer.ledger.VirtualTopic.orders", ""},
        {"Consumer.ledger", ""},
        {"Consumer.ledger.", ""},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Bytes topic;
        assert_true(
            bytes_is(virtual_queue_consumer(bytes_of_string(cases[i][0]), &topic), cases[i][1]));
        assert_true(!cases[i][2] || bytes_is(topic, cases[i][2]));
    }
}

static void wildcards_match_whole_parts(G_GNUC_UNUSED void **state)
{
    const DrainConfig rest = {.from = "DLQ.>"};
    const DrainConfig one = {.from = "queue://DLQ.*.pay"};
    assert_true(activemq_driver.drain_reads(&rest, "DLQ.ORDER.QUEUE"));
    assert_true(activemq_driver.drain_reads(&rest, "queue://DLQ"));
    assert_false(activemq_driver.drain_reads(&rest, "DLQS.ORDER"));
    assert_false(activemq_driver.drain_reads(&rest, "topic://DLQ.ORDER"));
    assert_true(activemq_driver.drain_reads(&one, "DLQ.eu.pay"));
    assert_false(activemq_driver.drain_reads(&one, "DLQ.eu.pay.old"));
    assert_false(activemq_driver.drain_reads(&one, "DLQ.pay"));
}

static void mistakes_in_the_config_are_named(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *url, *drain, *message;
    } cases[] = {
        {"activemq://a?prefetch=0", "DLQ", "option prefetch must be from 1 to 32767"},
        {"activemq://a?cacertfile=x", "DLQ", "option cacertfile needs an activemqs:// url"},
        {"activemqs://a?keyfile=x", "DLQ", "option keyfile needs certfile"},
        {"activemq://a/vhost", "DLQ", "the url of an ActiveMQ broker has no path"},
        {"activemq://a", "topic://t", "cannot drain \"topic://t\": only a queue can be drained"},
        {"activemq://a", "a,b",
         "cannot drain \"a,b\": ActiveMQ reads a comma as a list of destinations"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        DrainConfig drain = {.from = cases[i].drain};
        BrokerConfig broker = {.url = cases[i].url, .drains = {&drain, 1}};
        Error err;
        assert_false(activemq_driver.check_config(&broker, &err));
        assert_string_equal(err.message, cases[i].message);
    }
}

static void other_brokers_name_what_they_cannot_carry(void **state)
{
    Letter *letter = died_of(*state, "java.lang.Throwable: Message Expired");
    letter->message->jms->kind = JMS_KIND__JMS_KIND_MAP;
    letter->message->jms->group_sequence = 3;
    static const char *const urls[] = {"amqp://r", "kafka://k"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        const BrokerConfig broker = {.name = "other", .url = urls[i]};
        const BrokerDriver *driver = NULL;
        TextList losses = {0};
        Error err;
        assert_ok(broker_driver(&broker, &driver, &err));
        const Message *sent = broker_prepare(*state, driver, &broker, letter, &losses);

        assert_null(header_first(sent, "dlqDeliveryFailureCause"));
        size_t named = 0;
        for (size_t k = 0; k < losses.count; k++)
            named += strstr(losses.items[k], "JMS map") || strstr(losses.items[k], "JMSXGroupSeq");
        assert_int_equal(named, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(java_text_keeps_nul_pairs_and_lone_surrogates),
        ARENA_TEST(odd_content_goes_back_as_it_came),
        ARENA_TEST(nested_properties_keep_their_shape),
        ARENA_TEST(properties_past_a_limit_leave_those_before_them),
        ARENA_TEST(a_frame_cut_anywhere_is_stored_whole),
        ARENA_TEST(a_blob_keeps_its_url),
        ARENA_TEST(failure_causes_are_read),
        ARENA_TEST(only_a_lone_subscriber_needs_no_name),
        cmocka_unit_test(a_virtual_topics_queue_names_its_consumer),
        ARENA_TEST(wildcards_match_whole_parts),
        ARENA_TEST(mistakes_in_the_config_are_named),
        ARENA_TEST(other_brokers_name_what_they_cannot_carry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
