/* base/text/csv_guard_test.c: no guarded text is a formula, and every guard comes off again. */
#include "base/text/csv_guard.h"
#include "support/test.h"

static void an_apostrophe_goes_wherever_a_cell_could_begin_with_a_sign(void **state)
{
    static const char *const cases[][2] = {
        {"a=b, O'Brien", "a=b, O'Brien"},
        {"=1+1", "'=1+1"},
        {" ＠A1", " '＠A1"},
        {"\t=1", "'\t=1"},
        {"a;\"-1", "a;\"'-1"},
        {"a\r\n+1", "a\r\n'+1"},
        {"'=1", "''=1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(csv_guard(*state, bytes_of_string(cases[i][0])).data, cases[i][1]);
    assert_true(bytes_is(csv_unguard(*state, BYTES("'007")), "007"));
}

static void random_texts_are_safe_and_come_back(void **state)
{
    static const char *const pieces[] = {"=",  "-", "@",  "＋", "'", "\"", ";",
                                         "\n", " ", "\r", "\t", "é", "1"};
    g_autoptr(GRegex) formula =
        g_regex_new("\\A[\\t\\r]|(\\A|[;\\r\\n])[\\s\"]*[-=@＋]", 0, 0, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = i % 8; left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        Bytes cell = csv_guard(*state, bytes_of_string(text->str));
        assert_false(g_regex_match(formula, (const char *)cell.data, 0, NULL));
        assert_string_equal(csv_unguard(*state, cell).data, text->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(an_apostrophe_goes_wherever_a_cell_could_begin_with_a_sign),
        ARENA_TEST(random_texts_are_safe_and_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
