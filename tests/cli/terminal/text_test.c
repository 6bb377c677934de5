/* cli/terminal/text_test.c: safe text, and tables that align and fit. */
#include "cli/terminal/table.h"
#include "support/test.h"

#include <stdlib.h>

static void controls_and_bad_bytes_are_shown(void **state)
{
    assert_string_equal(text_line(*state, BYTES("\033[2J\0\r\n\t\x7f\xc2\x9b\xff\xed\xa0\x80")),
                        "\\x1b[2J\\x00\\r\\n\\t\\u007f\\u009b\\xff\\xed\\xa0\\x80");
    assert_string_equal(text_line(*state, BYTES("\xe2\x80\x8f订单\xe8\xae")),
                        "\\u200f订单\\xe8\\xae");
}

static void text_is_measured_and_cut_by_columns(void **state)
{
    assert_int_equal(text_width("订单 e\xcc\x81"), 6);
    assert_string_equal(text_fit(*state, "订单超时", 8), "订单超时");
    assert_string_equal(text_fit(*state, "订单超时", 6), "订单…");
}

static void counts_are_grouped(void **state)
{
    assert_string_equal(text_plural(*state, 1, "letter"), "1 letter");
    assert_string_equal(text_plural(*state, 1000007, "letter"), "1,000,007 letters");
}

static const char *table_at_width(Arena *arena, size_t width)
{
    static const Column columns[] = {{.title = "ID"},
                                     {.title = "WHAT", .shrinks = true},
                                     {.title = "N", .is_number = true},
                                     {0}};
    char *text = NULL;
    size_t size = 0;
    Output out = {.file = open_memstream(&text, &size), .width = width};
    g_autoptr(Table) table = table_new(&out, columns);
    TABLE_ADD(table, "a1", "订单支付超时", "7");
    TABLE_ADD(table, "b2", "a\nb", "120");
    table_flush(table);
    (void)fclose(out.file);
    const char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

static void a_table_aligns_wide_characters(void **state)
{
    assert_string_equal(table_at_width(*state, 0), "ID  WHAT            N\n"
                                                   "a1  订单支付超时    7\n"
                                                   "b2  a\\nb          120\n");
}

static void a_table_cuts_only_the_columns_that_may_shrink(void **state)
{
    assert_string_equal(table_at_width(*state, 18), "ID  WHAT         N\n"
                                                    "a1  订单支付…    7\n"
                                                    "b2  a\\nb       120\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(controls_and_bad_bytes_are_shown),
        ARENA_TEST(text_is_measured_and_cut_by_columns),
        ARENA_TEST(counts_are_grouped),
        ARENA_TEST(a_table_aligns_wide_characters),
        ARENA_TEST(a_table_cuts_only_the_columns_that_may_shrink),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
