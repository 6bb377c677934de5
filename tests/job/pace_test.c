/* job/pace_test.c: the rate, on a clock of the test's own, and the canary's steps. */
#include "job/pace.h"

#include "support/test.h"

/* Sends whatever is allowed, as a worker does: each window takes `work_us`, and sleeps overrun. */
static uint64_t send_for(Pacer *pacer, double rate, int64_t *now_us, int64_t length_us,
                         int64_t work_us)
{
    uint64_t sent = 0;
    for (int64_t end_us = *now_us + length_us; *now_us < end_us;) {
        int64_t wait_us = 0;
        uint64_t allowed = pacer_allowance(pacer, rate, *now_us, &wait_us);
        uint64_t letters = MIN(allowed, 500);
        pacer_spend(pacer, letters);
        sent += letters;
        *now_us += letters ? work_us : MIN(wait_us, 100 * MILLISECOND_US) + 3 * MILLISECOND_US;
    }
    return sent;
}

static void the_rate_holds_within_two_percent_as_it_changes(void **state)
{
    (void)state;
    static const double rates[] = {0.5, 5000, 7, 199.5, 1, 1000};
    Pacer pacer = {0};
    int64_t now_us = SECOND_US;
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        uint64_t sent = send_for(&pacer, rates[i], &now_us, 200 * SECOND_US, 70 * MILLISECOND_US);
        assert_in_range(sent, (uint64_t)(rates[i] * 196), (uint64_t)(rates[i] * 204));
    }
}

static void a_long_wait_earns_no_flood(void **state)
{
    (void)state;
    Pacer pacer = {0};
    int64_t wait_us = 0;
    pacer_spend(&pacer, pacer_allowance(&pacer, 100, SECOND_US, &wait_us));

    assert_in_range(pacer_allowance(&pacer, 100, HOUR_US, &wait_us), 5, 55);
}

static void steps_grow_tenfold_and_never_wrap(void **state)
{
    (void)state;
    Pace pace = PACE__INIT;
    assert_true(pace_step_size(&pace, 0) == UINT64_MAX);
    pace.canary = 10;
    assert_int_equal(pace_step_size(&pace, 0), 10);
    assert_int_equal(pace_step_size(&pace, 3), 10000);
    assert_true(pace_step_size(&pace, 1000) == UINT64_MAX);
}

static void an_estimate_counts_the_rate_and_every_watch_but_the_last(void **state)
{
    Pace asked = PACE__INIT;
    asked.rate = 10;
    asked.canary = 10;
    Pace *pace = NULL;
    Error err;
    assert_ok(pace_resolve(*state, &asked, &pace, &err));

    assert_int_equal(pace_estimate_us(pace, 10), SECOND_US);
    assert_int_equal(pace_estimate_us(pace, 200), (20 + 2 * 30) * SECOND_US);
}

static void a_watch_of_no_time_is_refused(void **state)
{
    Pace asked = PACE__INIT;
    asked.watch = span_new(*state, 0);
    Pace *pace = NULL;
    Error err;

    assert_false(pace_resolve(*state, &asked, &pace, &err));

    assert_string_equal(err.message, "pace.watch must be longer than 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_holds_within_two_percent_as_it_changes),
        cmocka_unit_test(a_long_wait_earns_no_flood),
        cmocka_unit_test(steps_grow_tenfold_and_never_wrap),
        ARENA_TEST(an_estimate_counts_the_rate_and_every_watch_but_the_last),
        ARENA_TEST(a_watch_of_no_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
