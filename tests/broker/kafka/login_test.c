/* broker/kafka/login_test.c: which login a broker's options ask for. No server is asked. */
#include "broker/kafka/kafka.h"
#include "broker/kafka/login/options.h"
#include "support/test.h"

#include <string.h>

#define SASL "security.protocol=SASL_SSL "
#define CLIENT "sasl.oauthbearer.client.id=dlo sasl.oauthbearer.client.secret=s3cret "
#define OAUTH CLIENT "sasl.oauthbearer.token.endpoint.url=https://login.example/s3cret "
#define MSK "sasl.mechanism=AWS_MSK_IAM "

/* `options` is "name=value name=value". */
static BrokerConfig *broker_with(Arena *arena, const char *url, const char *options)
{
    BrokerConfig *broker = ARENA_NEW(arena, BrokerConfig, 1);
    *broker = (BrokerConfig){.name = "events", .url = url};
    char *rest = NULL;
    for (char *name = strtok_r(arena_strdup(arena, options), " ", &rest); name;
         name = strtok_r(NULL, " ", &rest)) {
        char *equals = strchr(name, '=');
        *equals = '\0';
        ARENA_APPEND(arena, broker->options.items, broker->options.count,
                     ((Option){name, equals + 1}));
    }
    return broker;
}

static LoginOptions login_of(Arena *arena, const char *url, const char *options)
{
    LoginOptions login;
    Error err;
    assert_ok(kafka_login_options(arena, broker_with(arena, url, options), &login, &err));
    return login;
}

static void a_login_that_only_librdkafka_can_do_is_left_to_it(void **state)
{
    static const struct {
        const char *options;
        LoginKind kind;
        size_t passed_on;
    } cases[] = {
        {SASL, LOGIN_BY_LIBRARY, 1},
        {SASL OAUTH, LOGIN_OAUTH, 1},
        {SASL OAUTH "sasl.mechanisms=OAUTHBEARER sasl.oauthbearer.method=OIDC", LOGIN_OAUTH, 2},
        {SASL OAUTH "sasl.mechanism=PLAIN", LOGIN_BY_LIBRARY, 5},
        {SASL OAUTH "sasl.oauthbearer.assertion.file=jwt", LOGIN_BY_LIBRARY, 5},
        {"sasl.mechanism=OAUTHBEARER enable.sasl.oauthbearer.unsecure.jwt=true", LOGIN_BY_LIBRARY,
         2},
        {SASL MSK "aws.region=eu-west-1", LOGIN_MSK, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        LoginOptions login = login_of(*state, "kafka://k1", cases[i].options);
        assert_row(i, login.kind, cases[i].kind);
        assert_row(i, (int64_t)login.rest.count, (int64_t)cases[i].passed_on);
    }
}

static void extensions_become_names_and_values(void **state)
{
    TextList words =
        login_of(*state, "kafka://k1", OAUTH "sasl.oauthbearer.extensions=pool=a=b,x=").extensions;
    assert_int_equal(words.count, 4);
    assert_string_equal(arena_printf(*state, "%s|%s|%s|%s", words.items[0], words.items[1],
                                     words.items[2], words.items[3]),
                        "pool|a=b|x|");
}

static void the_region_is_the_options_then_the_hosts_then_the_variables(void **state)
{
    const char *url = "kafka://b-1.shop.c2.kafka.eu-west-1.amazonaws.com:9098";
    g_setenv("AWS_REGION", "us-east-2", true);
    assert_string_equal(login_of(*state, url, MSK "aws.region=sa-east-1").region, "sa-east-1");
    assert_string_equal(login_of(*state, url, MSK).region, "eu-west-1");
    assert_string_equal(login_of(*state, "kafka://k1", MSK).region, "us-east-2");
}

static void mistakes_are_named_without_a_secret(void **state)
{
    static const char *const cases[][2] = {
        {OAUTH, "needs the option security.protocol"},
        {MSK "aws.region=eu-west-1 security.protocol=SSL", "needs the option security.protocol"},
        {SASL "sasl.mechanism=OAUTHBEARER", "OAUTHBEARER needs the options"},
        {SASL CLIENT "sasl.oauthbearer.method=oidc", "OAUTHBEARER needs the options"},
        {SASL CLIENT "sasl.oauthbearer.token.endpoint.url=s3cret", "must begin with https://"},
        {SASL OAUTH "sasl.oauthbearer.method=aws", "can only be oidc"},
        {SASL OAUTH "sasl.oauthbearer.extensions=s3cret", "write name=value"},
        {SASL OAUTH "sasl.oauthbearer.extensions=auth=s3cret", "write name=value"},
        {SASL OAUTH "sasl.oauthbearer.scopes=kafka", "No such configuration property"},
        {SASL MSK, "needs the cluster's region"},
        {SASL MSK "aws.region=eu/west", "needs the cluster's region"},
    };
    g_unsetenv("AWS_REGION");
    g_unsetenv("AWS_DEFAULT_REGION");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error err;
        const BrokerConfig *broker = broker_with(*state, "kafka://k1", cases[i][0]);
        assert_row(i, kafka_driver.check_config(broker, &err), false);
        assert_row(i, strstr(err.message, cases[i][1]) && !strstr(err.message, "s3cret"), true);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_login_that_only_librdkafka_can_do_is_left_to_it),
        ARENA_TEST(extensions_become_names_and_values),
        ARENA_TEST(the_region_is_the_options_then_the_hosts_then_the_variables),
        ARENA_TEST(mistakes_are_named_without_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
