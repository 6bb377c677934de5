/* base/sum_test.c: exact sums, their scale and their limits. */
#include "base/sum.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdlib.h>

static ExactSum sum_of(const char *numbers)
{
    g_auto(GStrv) words = g_strsplit(numbers, " ", -1);
    ExactSum sum = {0};
    for (char **word = words; *word; word++) {
        ExactSum number;
        assert_int_equal(sum_parse(bytes_of_string(*word), &number), SUM_PARSED);
        sum_add(&sum, &number);
    }
    return sum;
}

static void a_sum_is_exact_and_keeps_the_widest_scale(void **state)
{
    static const char *const cases[][2] = {
        {"", "0"},
        {"0.1 0.2", "0.3"},
        {"19.90 0.1", "20.00"},
        {"5 -5.00", "0.00"},
        {"-0.0", "0.0"},
        {"1 -1.01", "-0.01"},
        {"+5 007 .5 5.", "17.5"},
        {"1e2 1.5E+3", "1600"},
        {"1990e-2 1.50e1", "34.90"},
        {"0E-8 0e999999999999999999999", "0.00000000"},
        {"999999999.999999999 1e-9", "1000000000.000000000"},
        {"123456789012345678901234567890.12 -0.13", "123456789012345678901234567889.99"},
        {"1e99 0.5 -1e99", "0.5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ExactSum sum = sum_of(cases[i][0]);
        assert_string_equal(sum_format(*state, &sum), cases[i][1]);
    }
}

static void what_cannot_be_added_says_why(G_GNUC_UNUSED void **state)
{
    static const char *const others[] = {"", "-", ".", "12 EUR", "1,000", " 1", "NaN", "1e", "0x1"};
    static const char *const absurd[] = {"1e100",
                                         "-1e100",
                                         "1e-101",
                                         "1.5e-100",
                                         "1e99999999999999999999",
                                         "1e-99999999999999999999"};
    ExactSum sum;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_int_equal(sum_parse(bytes_of_string(others[i]), &sum), SUM_NOT_A_NUMBER);
    for (size_t i = 0; i < G_N_ELEMENTS(absurd); i++)
        assert_int_equal(sum_parse(bytes_of_string(absurd[i]), &sum), SUM_OUT_OF_RANGE);
}

static void the_largest_numbers_add_up_as_often_as_can_be_counted(void **state)
{
    static const char *const largest[] = {"9.99e99 1e-100", "-9.99e99 -1e-100"};
    for (size_t i = 0; i < G_N_ELEMENTS(largest); i++) {
        ExactSum sum = sum_of(largest[i]);
        for (int doubling = 0; doubling < 64; doubling++)
            sum_add(&sum, &sum);
        const char *text = sum_format(*state, &sum);
        assert_true(g_str_has_prefix(text + i, "18428297329635842064384000"));
        assert_true(g_str_has_suffix(text, "00018446744073709551616"));
        ExactSum restored;
        assert_true(sum_restore(text, &restored));
        assert_memory_equal(&restored, &sum, sizeof sum);
    }
}

static const char *in_cents(Arena *arena, int64_t cents)
{
    return arena_printf(arena, "%s%lld.%02lld", cents < 0 ? "-" : "", llabs(cents) / 100,
                        llabs(cents) % 100);
}

static void random_amounts_add_up_and_compare_as_whole_cents_do(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    ExactSum sum = {0};
    int64_t total = 0;
    for (int i = 0; i < 20000; i++) {
        int64_t cents = (int64_t)g_rand_int_range(random, -99999, 100000) *
                        g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 1, 31));
        ExactSum amount =
            sum_of(i % 2 ? in_cents(*state, cents) : arena_printf(*state, "%" PRId64 "e-2", cents));
        assert_int_equal(sum_compare(&sum, &amount), (total > cents) - (total < cents));
        sum_add(&sum, &amount);
        total += cents;
        assert_string_equal(sum_format(*state, &sum), in_cents(*state, total));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_sum_is_exact_and_keeps_the_widest_scale),
        ARENA_TEST(what_cannot_be_added_says_why),
        ARENA_TEST(the_largest_numbers_add_up_as_often_as_can_be_counted),
        ARENA_TEST(random_amounts_add_up_and_compare_as_whole_cents_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
