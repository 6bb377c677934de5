/* access/slowdown_test.c: whose refusals wait, for how long, and how many at once. */
#include "access/slowdown.h"

#include "access/auth.h"
#include "access/token.h"
#include "base/clock.h"
#include "support/test.h"

static void delays_grow_to_a_limit_and_are_forgotten(void **state G_GNUC_UNUSED)
{
    static const int delays_ms[] = {0, 0, 250, 500, 1000, 2000, 2000, 2000};
    Slowdown *slowdown = slowdown_new();
    for (size_t i = 0; i < 5 * G_N_ELEMENTS(delays_ms); i++) {
        Delay delay = slowdown_count(slowdown, BYTES("192.0.2.1"), (int64_t)i * SECOND_US);
        assert_row(i, delay.length_us, delays_ms[i / 5] * MILLISECOND_US);
        assert_row(i, delay.is_first, i == 10);
    }
    assert_int_equal(slowdown_count(slowdown, BYTES("192.0.2.2"), MINUTE_US).length_us, 0);
    assert_int_equal(slowdown_count(slowdown, BYTES("192.0.2.1"), 6 * MINUTE_US).length_us, 0);
    slowdown_free(slowdown);
}

static void a_source_is_an_address_or_an_ipv6_network(void **state)
{
    static const char *const rows[][2] = {
        {"ipv4:192.0.2.1:5000", "192.0.2.1"},
        {"ipv6:[::ffff:192.0.2.1]:5000", "192.0.2.1"},
        {"ipv6:%5B2001:db8:1:2:3:4:5:6%5D:5000", "2001:db8:1:2::/64"},
        {"ipv6:%5Bfe80::1%252%5D:5000", "fe80::/64"},
        {"unknown", "unknown"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_bytes(slowdown_source_of_peer(*state, rows[i][0]), bytes_of_string(rows[i][1]));
}

static void a_flood_holds_few_calls_and_never_a_good_one(void **state)
{
    TokenConfig token = {"ann", ROLE_ADMIN, .sha256 = token_hash(*state, BYTES("good"))};
    Config config = {.tokens = {&token, 1}};
    LiveConfig *live = live_config_new(&config);
    Auth *auth = auth_start(live);
    Credentials bad = {BYTES("Bearer bad"), .source = BYTES("192.0.2.1")};
    Credentials good = {BYTES("Bearer good"), .source = bad.source};
    AuthWait waits[200] = {0};
    Caller caller;
    Error err;
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        assert_false(auth_identify(auth, &config, bad, &waits[i], *state, &caller, &err));
        assert_row(i, waits[i].reason == AUTH_AWAITS_REFUSAL, i >= 10 && i < 10 + 64);
        assert_ok(auth_identify(auth, &config, good, &(AuthWait){0}, *state, &caller, &err));
    }

    auth_end_wait(auth, &waits[10]);
    assert_false(auth_identify(auth, &config, bad, &waits[10], *state, &caller, &err));
    assert_int_equal(waits[10].reason, AUTH_NOT_WAITING);
    AuthWait next = {0};
    assert_false(auth_identify(auth, &config, bad, &next, *state, &caller, &err));
    assert_int_equal(next.reason, AUTH_AWAITS_REFUSAL);
    auth_stop(auth);
    live_config_free(live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(delays_grow_to_a_limit_and_are_forgotten),
        ARENA_TEST(a_source_is_an_address_or_an_ipv6_network),
        ARENA_TEST(a_flood_holds_few_calls_and_never_a_good_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
