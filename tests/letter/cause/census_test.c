/* letter/cause/census_test.c: counts, times and the bound on causes. */
#include "letter/cause/census.h"

#include "base/clock.h"
#include "letter/cause/cause.h"
#include "support/test.h"

static void add(Census *census, const char *fingerprint, int64_t failed_at_us)
{
    g_autoptr(Arena) arena = arena_new();
    Letter *letter = letter_new(arena);
    letter->origin->queue = "orders";
    letter->failure->fingerprint = bytes_of_string(fingerprint);
    letter->failure->time = timestamp_new(arena, failed_at_us);
    census_add(census, letter, 100 * SECOND_US);
}

static void the_largest_cause_comes_first_with_its_times(G_GNUC_UNUSED void **state)
{
    const Grouping none = {0};
    g_autoptr(Census) census = census_new(&none);
    add(census, "rare", SECOND_US);
    add(census, "common", 50 * SECOND_US);
    add(census, "common", 500 * SECOND_US);
    add(census, "common", 20 * SECOND_US);
    size_t count = 0;
    const Cause *first = census_causes(census, &count)[0];
    assert_int_equal(count, 2);
    assert_int_equal(first->open_count, 3);
    assert_int_equal(first->first_time->seconds, 20);
    assert_int_equal(first->last_time->seconds, 100);
}

static void causes_past_the_bound_are_counted_as_one(void **state)
{
    const Grouping none = {0};
    g_autoptr(Census) census = census_new(&none);
    for (int i = 0; i < CENSUS_CAUSES_MAX + 5; i++)
        add(census, arena_printf(*state, "%d", i), SECOND_US);
    size_t count = 0;
    const Cause *first = census_causes(census, &count)[0];
    assert_int_equal(count, CENSUS_CAUSES_MAX + 1);
    assert_string_equal(first->title, CAUSE_OVERFLOW_TITLE);
    assert_int_equal(first->total_count, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_largest_cause_comes_first_with_its_times),
        ARENA_TEST(causes_past_the_bound_are_counted_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
