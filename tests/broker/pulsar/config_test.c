/* broker/pulsar/config_test.c: URLs, options, and which topics a drain reads. */
#include "broker/pulsar/pulsar.h"
#include "support/test.h"

#include <string.h>

static void a_drain_reads_its_topics_in_any_spelling(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *from;
        const char *topic;
        bool reads;
    } cases[] = {
        {"dead", "persistent://public/default/dead", true},
        {"shop/eu/dead", "persistent://shop/eu/dead-partition-12", true},
        {"persistent://public/default/dead", "dead", true},
        {"dead", "persistent://shop/eu/dead", false},
        {"dead", "dead-partition-01", false},
        {"dead", "dead-partition-", false},
        {"dead", "non-persistent://public/default/dead", false},
        {"*-DLQ", "orders-partition-0-billing-DLQ", true},
        {"*-DLQ", "orders-billing-DLQ-partition-0", true},
        {"*-DLQ", "orders-billing-RETRY-billing-DLQ", true},
        {"*-DLQ", "shop/eu/orders-DLQ", false},
        {"orders-*", "orders-billing-RETRY", false},
        {"orders-*", "orders-billing-RETRY-partition-1", false},
        {"orders*", "orders.retry", false},
        {"orders-RETRY", "orders-RETRY", true},
        {"*", "__change_events", false},
        {"*", "orders-billing__transaction_pending_ack", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_row(i,
                   pulsar_driver.drain_reads(&(DrainConfig){.from = cases[i].from}, cases[i].topic),
                   cases[i].reads);
}

static void mistakes_in_the_config_are_named(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *url;
        DrainConfig drain;
        const char *error;
    } cases[] = {
        {"pulsar://h/public", {.from = "q"}, "has no path"},
        {"pulsar://dlo:secret@h", {.from = "q"}, "has no user"},
        {"pulsar://h?tokn=1", {.from = "q"}, "Pulsar has no option tokn"},
        {"pulsar://h?token=", {.from = "q"}, "option token is empty"},
        {"pulsar://h?token=a&tokenfile=b", {.from = "q"}, "not both"},
        {"pulsar://h?certfile=c", {.from = "q"}, "needs a pulsar+ssl:// url"},
        {"pulsar+ssl://h?keyfile=k", {.from = "q"}, "option keyfile needs certfile"},
        {"pulsar://h?timeout=1ms", {.from = "q"}, "from 1s to 1h"},
        {"pulsar://h", {.from = "default/q"}, "persistent://TENANT/NAMESPACE/TOPIC"},
        {"pulsar://h", {.from = "non-persistent://a/b/q"}, "only a persistent:// topic"},
        {"pulsar://h", {.from = "shop/*/q"}, "write a drain for each namespace"},
        {"pulsar://h", {.from = "q-partition-0"}, "without -partition-N"},
        {"pulsar://h", {.from = "public/default/first"}, "in another spelling"},
        {"pulsar://h", {.from = "*-DLQ", .origin = "*"}, "the origin * is not a topic's name"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        DrainConfig drains[] = {{.from = "first"}, cases[i].drain};
        BrokerConfig broker = {.name = "bus", .url = cases[i].url, .drains = {drains, 2}};
        Error err;
        assert_row(i, pulsar_driver.check_config(&broker, &err), false);
        if (!strstr(err.message, cases[i].error))
            fail_msg("%s", err.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drain_reads_its_topics_in_any_spelling),
        cmocka_unit_test(mistakes_in_the_config_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
