/* api/site_test.c: which Host and Origin headers are dlo's own. */
#include "api/http/site.h"

#include "support/test.h"

static const Config plain = {.http = "127.0.0.1:7411"};

static bool takes_host(const Config *config, bool is_loopback, const char *host)
{
    Error err;
    return site_check_host(config, is_loopback, host, &err);
}

static bool takes_origin(const Config *config, const char *host, const char *origin)
{
    Error err;
    return site_check_origin(config, host, origin, &err);
}

static void addresses_and_localhost_need_no_listing(void **state G_GNUC_UNUSED)
{
    assert_true(takes_host(&plain, true, "LocalHost:8080"));
    assert_true(takes_host(&plain, true, "[::1]:7411"));
    assert_true(takes_host(&plain, true, "127.0.0.2"));
    assert_false(takes_host(&plain, true, "localhost.example.test"));
    assert_false(takes_host(&plain, true, "127.0.0.1.example.test"));
    assert_false(takes_host(&plain, true, ""));
}

static void on_a_network_tokens_stand_in_for_a_list_of_names(void **state G_GNUC_UNUSED)
{
    Config config = plain;
    assert_false(takes_host(&config, false, "dlo.example.test"));
    config.tokens.count = 1;
    assert_true(takes_host(&config, false, "dlo.example.test"));
    assert_false(takes_host(&config, true, "dlo.example.test"));
    config.http_hosts = (TextList){(const char *[]){"*.Ops.test"}, 1};
    assert_false(takes_host(&config, false, "dlo.example.test"));
    assert_true(takes_host(&config, false, "dlo.ops.test:443"));
}

static void an_origin_is_the_host_or_the_public_url(void **state G_GNUC_UNUSED)
{
    Config config = plain;
    assert_true(takes_origin(&config, "localhost:7411", "https://localhost:7411"));
    assert_false(takes_origin(&config, "localhost:7411", "http://localhost:3000"));
    assert_false(takes_origin(&config, "", "null"));
    assert_false(takes_origin(&config, "localhost:7411", "https://ops.test"));
    config.public_url = "https://ops.test/dlo";
    assert_true(takes_origin(&config, "localhost:7411", "https://ops.test"));
    assert_true(takes_host(&config, true, "ops.test"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_and_localhost_need_no_listing),
        cmocka_unit_test(on_a_network_tokens_stand_in_for_a_list_of_names),
        cmocka_unit_test(an_origin_is_the_host_or_the_public_url),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
