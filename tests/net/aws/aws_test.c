/* net/aws/aws_test.c: the pure parts of AWS logins. Nothing here opens a connection. */
#include "base/clock.h"
#include "net/aws/msk.h"
#include "support/test.h"

#include <string.h>

static const char *agent_url(Arena *arena, const char *relative, const char *full)
{
    const char *url = NULL;
    Error err;
    if (aws_container_url(arena, relative, full, &url, &err))
        return url;
    assert_null(strstr(err.message, "s3cret"));
    return NULL;
}

static void a_relative_uri_comes_first_and_stays_at_the_agent_of_ecs(void **state)
{
    assert_string_equal(agent_url(*state, "/v2/credentials/1", "https://other.example/"),
                        "http://169.254.170.2/v2/credentials/1");
    assert_null(agent_url(*state, "@other.example/s3cret", NULL));
    assert_null(agent_url(*state, ".other.example/", NULL));
    assert_null(agent_url(*state, "3/v1/credentials", NULL));
}

static void without_tls_only_an_agent_is_asked(void **state)
{
    static const struct {
        const char *url;
        bool allowed;
    } cases[] = {
        {"http://169.254.170.23/v1/credentials", true},
        {"http://[fd00:ec2::23]/v1/credentials", true},
        {"http://[FD00:EC2:0::23]:80/", true},
        {"http://169.254.170.2/v2", true},
        {"http://127.8.0.1:2773/?id=1", true},
        {"http://[::1]:2773/", true},
        {"HTTP://LocalHost/", true},
        {"https://vault.example/aws", true},
        {"http://vault.example/s3cret", false},
        {"http://169.254.169.254/", false},
        {"http://169.254.170.230/", false},
        {"http://[fd00:ec2::254]/", false},
        {"http://127.0.0.1.example/", false},
        {"http://localhost.example/", false},
        {"http://127.0.0.1:s3cret@other.example/", false},
        {"http://other.example\\@127.0.0.1/", false},
        {"http://other.example#@127.0.0.1/", false},
        {"file:///etc/passwd", false},
        {"https:///", false},
        {"127.0.0.1/creds", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_row(i, g_strcmp0(agent_url(*state, NULL, cases[i].url), cases[i].url) == 0,
                   cases[i].allowed);
}

static void an_msk_token_ends_no_later_than_its_credentials(void **state)
{
    int64_t now_us = 1700000000 * SECOND_US;
    AwsCredentials credentials = {"AKID", "secret", "token", INT64_MAX};
    assert_int_equal(msk_token(*state, &credentials, "eu-west-1", now_us + 7).expires_us,
                     now_us + 15 * MINUTE_US);
    credentials.expires_us = now_us + 6 * MINUTE_US;
    assert_int_equal(msk_token(*state, &credentials, "eu-west-1", now_us).expires_us,
                     credentials.expires_us);
}

static void an_msk_host_tells_its_region(void **state)
{
    static const char *const cases[][2] = {
        {"b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com", "eu-west-1"},
        {"boot-abc.c1.kafka-serverless.us-east-2.amazonaws.com", "us-east-2"},
        {"B-2.kafka.x.c3.KAFKA.cn-north-1.amazonaws.com.cn.", "cn-north-1"},
        {"b-1.kafka.eu-west-1.amazonaws.com.example", NULL},
        {"kafka.internal", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_row(i, g_strcmp0(msk_region_of(*state, cases[i][0]), cases[i][1]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_relative_uri_comes_first_and_stays_at_the_agent_of_ecs),
        ARENA_TEST(without_tls_only_an_agent_is_asked),
        ARENA_TEST(an_msk_token_ends_no_later_than_its_credentials),
        ARENA_TEST(an_msk_host_tells_its_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
