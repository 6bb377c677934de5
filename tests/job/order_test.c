/* job/order_test.c: which value comes first, and which letters go together. */
#include "job/order.h"

#include "base/number.h"
#include "support/short_letter.h"
#include "support/test.h"

static int sign_of(int number)
{
    return (number > 0) - (number < 0);
}

static int compare_keys(Arena *arena, const char *one, const char *other)
{
    return sign_of(bytes_compare(order_key(arena, bytes_of_string(one)),
                                 order_key(arena, bytes_of_string(other))));
}

static void values_sort_as_listed(void **state)
{
    /* The values of one row are equal. */
    static const char *const rows[][3] = {
        {"-1e30"},
        {"-10"},
        {"-1.25"},
        {"-1.2", "-12e-1"},
        {"-0.001"},
        {"0", "-0.0", "0e5"},
        {"1e-9"},
        {"7", "007", "7.00"},
        {"10"},
        {"9007199254740992"},
        {"9007199254740993"},
        {"1969-12-31T23:59:59.5Z"},
        {"2026-11-01", "2026-11-01T02:00:00+02:00", "2026-11-01 00:00:00.000"},
        {"2026-11-01T00:00:00.0000001Z"},
        {"2026-11-01T00:00:00.0000002Z"},
        {"2026-11-01T00:00:00.5Z", "2026-10-31T23:00:00.50-01:00"},
        {"2026-11-01T00:00:01Z"},
        {"2026-13-45"},
        {"A"},
        {"a"},
        {"a10"},
        {"a9"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        for (size_t j = 1; j < 3 && rows[i][j]; j++)
            assert_row(i, compare_keys(*state, rows[i][0], rows[i][j]), 0);
        for (size_t later = i + 1; later < G_N_ELEMENTS(rows); later++)
            assert_row(i, compare_keys(*state, rows[i][0], rows[later][0]), -1);
    }
}

static void keys_of_numbers_sort_as_the_numbers_do(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 5000; i++) {
        const char *texts[2];
        ExactNumber numbers[2];
        for (size_t j = 0; j < 2; j++) {
            int whole = g_rand_int_range(random, -12, 12);
            int fraction = g_rand_int_range(random, 0, 120);
            texts[j] =
                arena_printf(*state, "%d.%de%d", whole, fraction, g_rand_int_range(random, -2, 2));
            assert_true(number_parse(bytes_of_string(texts[j]), &numbers[j]));
        }
        assert_row(i, compare_keys(*state, texts[0], texts[1]),
                   sign_of(number_compare(&numbers[0], &numbers[1])));
    }
}

static void some_values_have_no_place(void **state)
{
    g_autofree char *longest = g_strnfill(ORDER_VALUE_BYTES_MAX + 1, 'a');
    assert_int_equal(order_key(*state, bytes_of_string(longest)).len, 0);
    assert_true(order_key(*state, bytes_of_string(longest + 1)).len > 0);
    assert_int_equal(order_key(*state, BYTES("")).len, 0);
    assert_int_equal(order_key(*state, BYTES("1e999999999999999999999")).len, 0);
}

static void a_letter_has_an_account_and_a_key_or_says_that_it_has_not(void **state)
{
    SendOrder order;
    Error err;
    assert_false(order_parse(*state, "", "header.a", NULL, &order, &err));
    assert_string_equal(err.message, "--per needs --order-by FIELD");
    assert_false(order_parse(*state, "n", "", NULL, &order, &err));
    assert_false(order_parse(*state, "header.n", "a", NULL, &order, &err));
    assert_ok(order_parse(*state, "header.n", "header.a", NULL, &order, &err));

    OrderPlace whole = order_place(*state, &order, short_letter(*state, "n.n=1 n.a=7"));
    OrderPlace keyless = order_place(*state, &order, short_letter(*state, "h.a=7.0"));
    OrderPlace stray = order_place(*state, &order, short_letter(*state, "n.n=1"));

    assert_true(whole.has_key == TRUTH_YES && whole.has_account == TRUTH_YES);
    assert_true(keyless.has_key == TRUTH_NO && keyless.key.len == 0);
    assert_true(keyless.account == whole.account && stray.has_account == TRUTH_NO);
    assert_true(order_waits_for(OMISSION_REASON__OMISSION_REASON_DOUBTFUL));
    assert_false(order_waits_for(OMISSION_REASON__OMISSION_REASON_REPLAYED));
}

static void a_chunk_ends_before_the_second_letter_of_an_account_that_goes_on(void **state)
{
    Id stop = short_letter_id(1);
    const AccountStatus accounts[] = {{1, stop},      {.account = 2}, {1, stop},
                                      {.account = 3}, {.account = 2}, {.account = 4}};
    ChunkItem items[G_N_ELEMENTS(accounts)] = {0};
    Chunk chunk = {.is_last = true, .items = items, .count = G_N_ELEMENTS(items)};

    order_fit_chunk(*state, &chunk, accounts);

    assert_true(chunk.count == 4 && !chunk.is_last);
    for (size_t i = 0; i < chunk.count; i++)
        assert_row(i, items[i].result, i % 2 ? SEND_UNSENT : SEND_HELD_BACK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(values_sort_as_listed),
        ARENA_TEST(keys_of_numbers_sort_as_the_numbers_do),
        ARENA_TEST(some_values_have_no_place),
        ARENA_TEST(a_letter_has_an_account_and_a_key_or_says_that_it_has_not),
        ARENA_TEST(a_chunk_ends_before_the_second_letter_of_an_account_that_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
