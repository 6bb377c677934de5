/* base/thread_test.c: how long to wait before trying again. */
#include "base/thread.h"
#include "support/test.h"

static void a_backoff_doubles_up_to_its_limit_and_is_spread(void **state)
{
    (void)state;
    static const struct {
        unsigned failures;
        int64_t longest_us;
    } steps[] = {{1, 1000}, {2, 2000}, {3, 4000}, {4, 5000}, {UINT_MAX, 5000}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        int64_t first_us = backoff_us(steps[i].failures, 1000, 5000);
        bool varies = false;
        for (int draw = 0; draw < 100; draw++) {
            int64_t wait_us = backoff_us(steps[i].failures, 1000, 5000);
            assert_in_range(wait_us, steps[i].longest_us * 3 / 4, steps[i].longest_us);
            varies |= wait_us != first_us;
        }
        assert_true(varies);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_backoff_doubles_up_to_its_limit_and_is_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
