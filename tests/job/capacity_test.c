/* job/capacity_test.c: stated limits, as a depth and as the next batch. */
#include "job/capacity.h"
#include "support/test.h"

static void a_tenth_is_left_for_other_senders(void **state G_GNUC_UNUSED)
{
    static const struct {
        TargetLimits limits;
        int64_t depth; /* With bodies of 10 bytes. */
    } rows[] = {
        {{.length = 1000, .bytes = NO_LIMIT}, 900},
        {{.length = 5, .bytes = NO_LIMIT}, 4},
        {{.length = 1, .bytes = NO_LIMIT}, 1},
        {{.length = NO_LIMIT, .bytes = 1000}, 90},
        {{.length = 20, .bytes = 1000}, 18},
        {{.length = NO_LIMIT, .bytes = 1000, .usual_bytes = 100}, 9},
        {{.length = NO_LIMIT, .bytes = 10, .usual_bytes = 100}, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const TargetLimits *limits = &rows[i].limits;
        assert_true(capacity_is_limited(limits) && capacity_can_hold(limits, 10));
        assert_row(i, capacity_depth(limits, 10), rows[i].depth);
        assert_row(i, capacity_room(limits, 10, rows[i].depth - 1), 1);
        assert_row(i, capacity_room(limits, 10, rows[i].depth + 1), 0);
    }
}

static void two_jobs_at_once_do_not_overfill_a_target(void **state G_GNUC_UNUSED)
{
    for (int64_t length = 2; length < 300; length++)
        for (int64_t depth = 0; depth < length; depth++) {
            TargetLimits limits = {.length = length, .bytes = NO_LIMIT};
            assert_true(depth + 2 * capacity_room(&limits, 1, depth) <= length);
        }
}

static void some_messages_never_fit(void **state G_GNUC_UNUSED)
{
    assert_false(capacity_can_hold(&(TargetLimits){.length = 0, .bytes = NO_LIMIT}, 1));
    assert_false(capacity_can_hold(&(TargetLimits){.length = NO_LIMIT, .bytes = 9}, 10));
    assert_false(capacity_is_limited(&NO_LIMITS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tenth_is_left_for_other_senders),
        cmocka_unit_test(two_jobs_at_once_do_not_overfill_a_target),
        cmocka_unit_test(some_messages_never_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
