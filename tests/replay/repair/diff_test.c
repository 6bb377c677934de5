/* replay/repair/diff_test.c: a sample diff shows the change, wherever it is, and stays short. */
#include "replay/repair/diff.h"

#include "support/test.h"

static TextList diff_of(Arena *arena, const char *before, const char *after)
{
    Message *old_message = PROTO_NEW(arena, message);
    Message *new_message = PROTO_NEW(arena, message);
    message_set_body(old_message, bytes_of_string(before));
    message_set_body(new_message, bytes_of_string(after));
    return message_diff(arena, NULL, letter_new(arena), old_message, new_message);
}

static const char *repeated(Arena *arena, const char *text, size_t times)
{
    g_autoptr(GString) all = g_string_new(NULL);
    while (times-- > 0)
        g_string_append(all, text);
    return arena_strdup(arena, all->str);
}

static void only_the_changed_members_of_json_are_shown(void **state)
{
    TextList diff = diff_of(*state, "{\"a\":1,\"b\":19.90,\"c\":3}", "{\"b\":19.90,\"c\":4}");

    assert_int_equal(diff.count, 3);
    assert_string_equal(diff.items[0], "-   \"a\": 1,");
    assert_string_equal(diff.items[1], "-   \"c\": 3");
    assert_string_equal(diff.items[2], "+   \"c\": 4");
}

static void a_change_deep_in_a_large_body_is_found(void **state)
{
    Arena *arena = *state;
    const char *filler = repeated(arena, "same\n", 100000);
    TextList diff = diff_of(arena, arena_printf(arena, "%sold\n%s", filler, filler),
                            arena_printf(arena, "%snew\n%s", filler, filler));

    assert_int_equal(diff.count, 3);
    assert_string_equal(diff.items[0], "- old");
    assert_string_equal(diff.items[1], "+ new");
    assert_string_equal(diff.items[2], "  ...");
}

static void a_wholly_new_body_gives_few_lines_of_valid_text(void **state)
{
    TextList diff = diff_of(*state, repeated(*state, "\xff", 1 << 20), "");

    assert_true(diff.count > 0);
    assert_true(diff.count <= 41);
    for (size_t i = 0; i < diff.count; i++)
        assert_true(g_utf8_validate(diff.items[i], -1, NULL));
    assert_true(g_str_has_prefix(diff.items[0], "- "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_the_changed_members_of_json_are_shown),
        ARENA_TEST(a_change_deep_in_a_large_body_is_found),
        ARENA_TEST(a_wholly_new_body_gives_few_lines_of_valid_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
