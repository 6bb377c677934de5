/* net/url_test.c: brokers' URLs, and that no password shows. */
#include "net/url.h"
#include "support/test.h"

#include <string.h>

static void every_part_is_decoded(void **state)
{
    BrokerUrl url;
    Error err;
    assert_ok(broker_url_parse(
        *state, " AMQPS://d%40lo:p@s:%2Fs@one:1, [::1]:2,three/%2f?a=%26&b\n", 5671, &url, &err));

    assert_string_equal(url.scheme, "amqps");
    assert_string_equal(url.user, "d@lo");
    assert_string_equal(url.password, "p@s:/s");
    assert_int_equal(url.endpoint_count, 3);
    assert_string_equal(url.endpoints[1].host, "::1");
    assert_int_equal(url.endpoints[2].port, 5671);
    assert_string_equal(url.path, "/");
    assert_int_equal(url.query.count, 2);
    assert_string_equal(url.query.items[0].value, "&");
    assert_string_equal(url.query.items[1].name, "b");
    assert_string_equal(url.shown, "amqps://d%40lo@one:1,[::1]:2,three:5671/%2F");
}

static void absent_parts_are_null(void **state)
{
    BrokerUrl url;
    Error err;
    assert_ok(broker_url_parse(*state, "kafka://k1", 9092, &url, &err));

    assert_null(url.user);
    assert_null(url.password);
    assert_null(url.path);
    assert_string_equal(url.shown, "kafka://k1:9092");
}

static void a_mistake_is_named_and_not_quoted(void **state)
{
    static const char *const cases[][2] = {
        {"secret:9092", "scheme"},
        {"amqp://", "host"},
        {"amqp://u:secret@a,,b", "host"},
        {"amqp://u:secret", "port"},
        {"amqp://u:secret@a:65536", "port"},
        {"amqp://u:12/secret@a", "%2F"},
        {"amqp://u:secret%zz@a", "%25"},
        {"amqp://u:secret%00@a", "escape"},
        {"amqp://u:secret@::1", "brackets"},
        {"amqp://u:secret@[::1", "IPv6"},
        {"amqp://u:secret@[::1]5672", "IPv6"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        BrokerUrl url;
        Error err;
        assert_false(broker_url_parse(*state, cases[i][0], 1, &url, &err));
        assert_non_null(strstr(err.message, cases[i][1]));
        assert_null(strstr(err.message, "secret"));
    }
}

/* g_uri_peek_scheme would keep each one for the life of the process. */
static void a_scheme_is_not_interned(void **state)
{
    BrokerUrl url;
    Error err;
    assert_true(broker_url_parse(*state, "Unheard-Of://host", 1, &url, &err));
    assert_string_equal(url.scheme, "unheard-of");
    assert_int_equal(g_quark_try_string("unheard-of"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_part_is_decoded),
        ARENA_TEST(absent_parts_are_null),
        ARENA_TEST(a_mistake_is_named_and_not_quoted),
        ARENA_TEST(a_scheme_is_not_interned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
