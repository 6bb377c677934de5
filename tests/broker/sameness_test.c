/* broker/sameness_test.c: which two URLs are one broker. */
#include "broker/sameness.h"

#include "support/test.h"

static void brokers_are_one_as_listed(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *one;
        const char *other;
        bool are_same;
    } rows[] = {
        {"amqp://ann:a@rabbit", "amqp://bob:b@RABBIT:5672/%2f", true},
        {"amqp://rabbit/", "amqps://rabbit", true},
        {"amqp://localhost:7000", "amqp://[::1]:7000", true},
        {"amqp://rabbit/live", "amqp://rabbit/staging", false},
        {"amqp://rabbit", "amqp://rabbit:5673", false},
        {"amqp://rabbit", "amqp://staging", false},
        {"kafka://k1,k2", "kafka://k3,k2:9092", true},
        {"kafka://k1:7000", "amqp://k1:7000", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        BrokerConfig one = {.name = "one", .url = rows[i].one};
        BrokerConfig other = {.name = "other", .url = rows[i].other};
        assert_row(i, brokers_are_same(&one, &other), rows[i].are_same);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(brokers_are_one_as_listed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
