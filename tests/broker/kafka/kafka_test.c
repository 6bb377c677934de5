/* broker/kafka/kafka_test.c: what the Kafka driver decides without a broker. */
#include "broker/kafka/kafka.h"
#include "support/test.h"

#include <string.h>

static const char *refusal(Arena *arena, const char *url, Option option, DrainConfig drain)
{
    BrokerConfig broker = {
        .name = "events",
        .url = url,
        .options = {&option, option.name ? 1 : 0},
        .drains = {&drain, drain.from ? 1 : 0},
    };
    Error err;
    return kafka_driver.check_config(&broker, &err) ? "" : arena_strdup(arena, err.message);
}

static void options_that_break_a_promise_are_refused(void **state)
{
    static const Option options[] = {
        {"enable.auto.commit", "true"},
        {"auto.offset.reset", "latest"},
        {"topic.auto.offset.reset", "end"},
        {"acks", "1"},
        {"request.required.acks", "0"},
        {"enable.idempotence", "false"},
        {"allow.auto.create.topics", "true"},
        {"isolation.level", "read_uncommitted"},
        {"transactional.id", "t"},
        {"bootstrap.servers", "k2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        assert_true(g_pattern_match_simple(
            "option * can*: *", refusal(*state, "kafka://k1", options[i], (DrainConfig){0})));
    assert_string_equal(refusal(*state, "kafka://k1", (Option){"acks", "ALL"}, (DrainConfig){0}),
                        "");
}

static void mistakes_in_the_config_are_named(void **state)
{
    static const struct {
        const char *url;
        Option option;
        DrainConfig drain;
        const char *words;
    } cases[] = {
        {"kafka://k1", {"sasl.pasword", "secret"}, {0}, "No such configuration property"},
        {"kafka://k1",
         {"take_over_from", "anyone"},
         {0},
         "option take_over_from must be the id of a store"},
        {"kafka://k1/orders", {0}, {0}, "ends with its hosts"},
        {"kafka://dlo:secret@k1", {0}, {0}, "security.protocol"},
        {"kafka://k1", {0}, {.from = "orders dlt"}, "is not a topic's name"},
        {"kafka://k1", {0}, {.from = "^(orders"}, "the drain ^(orders: "},
        {"kafka://k1", {0}, {.from = "orders-dlt", .origin = "orders*"}, "the origin orders*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *message = refusal(*state, cases[i].url, cases[i].option, cases[i].drain);
        assert_non_null(strstr(message, cases[i].words));
        assert_null(strstr(message, "secret"));
    }
}

static void only_a_name_reads_a_retry_topic(void **state)
{
    (void)state;
    static const char *const live[] = {"orders-retry",     "orders-retry-0", "orders-retry-1000-2",
                                       "orders_retry_500", "orders.RETRY",   "__consumer_offsets"};
    for (size_t i = 0; i < G_N_ELEMENTS(live); i++) {
        assert_false(kafka_driver.drain_reads(&(DrainConfig){.from = "*"}, live[i]));
        assert_false(kafka_driver.drain_reads(&(DrainConfig){.from = "^.+"}, live[i]));
        assert_true(kafka_driver.drain_reads(&(DrainConfig){.from = live[i]}, live[i]));
    }
    assert_true(kafka_driver.drain_reads(&(DrainConfig){.from = "*-dlt"}, "orders-retry-dlt"));
    assert_true(kafka_driver.drain_reads(&(DrainConfig){.from = "^.*[-.](dlt|DLT)$"}, "a.DLT"));
    assert_false(kafka_driver.drain_reads(&(DrainConfig){.from = "a.dlt"}, "a-dlt"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(options_that_break_a_promise_are_refused),
        ARENA_TEST(mistakes_in_the_config_are_named),
        cmocka_unit_test(only_a_name_reads_a_retry_topic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
