/* job/typed_headers_test.c: what a person means by a header that they type. */
#include "job/typed_headers.h"

#include "protobuf/proto.h"
#include "support/test.h"

/* "NAME|TEXT", or the error. */
static const char *read_as(Arena *arena, const char *line)
{
    HeaderSetting *setting = NULL;
    Error err;
    return header_setting_parse(arena, line, &setting, &err)
               ? arena_printf(arena, "%s|%s", setting->name, setting->text)
               : arena_strdup(arena, err.message);
}

static void a_line_is_read_as_it_was_meant(void **state)
{
    static const char *const rows[][2] = {
        {"tenant=acme", "tenant|acme"},
        {" tenant = acme\r", "tenant|acme"},
        {"tenant\u00a0=\u200bacme", "tenant|acme"},
        {"tenant: acme", "tenant|acme"},
        {"token: a=b", "token|a=b"},
        {"ce:id=a: b", "ce:id|a: b"},
        {"two words = and more", "two words|and more"},
        {"empty=", "empty|"},
        {"etag=\"v1\"", "etag|\"v1\""},
        {"quote=\"", "quote|\""},
        {"padded = \" 7\"", "padded| 7"},
        {"tenant", "takes NAME=TEXT, not \"tenant\""},
        {"a=\xf0", "takes UTF-8 text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(read_as(*state, rows[i][0]), rows[i][1]);
}

static void no_blanks_around_either_part_change_it(void **state)
{
    static const char *const blanks[] = {"", " ", "\t ", "\u00a0", "\u3000\ufeff"};
    static const char *const texts[] = {"", "a b", "=", "\"q\"", "注: x"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        const char *around[4];
        for (size_t i = 0; i < G_N_ELEMENTS(around); i++)
            around[i] = blanks[g_rand_int_range(random, 0, G_N_ELEMENTS(blanks))];
        const char *text = texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts))];
        const char *line = arena_printf(*state, "%sx-é%s=%s%s%s", around[0], around[1], around[2],
                                        text, around[3]);
        assert_string_equal(read_as(*state, line), arena_printf(*state, "x-é|%s", text));
    }
}

static void a_request_loses_the_blanks_of_names_and_keeps_exact_texts(void **state)
{
    PlanReplayRequest *request = PROTO_NEW(*state, plan_replay_request);
    const PlanReplayRequest *resolved = NULL;
    Error err;
    assert_ok(typed_headers_resolve(*state, request, &resolved, &err));
    assert_null(resolved->repair);

    HeaderSetting *setting = PROTO_NEW(*state, header_setting);
    setting->name = "a ";
    setting->text = " 1 ";
    Repair *repair = request->repair = PROTO_NEW(*state, repair);
    ARENA_APPEND(*state, repair->set_headers, repair->n_set_headers, setting);
    ARENA_APPEND(*state, repair->remove_headers, repair->n_remove_headers, " x-* ");
    ARENA_APPEND(*state, request->set_header_lines, request->n_set_header_lines, "b = 2");
    assert_ok(typed_headers_resolve(*state, request, &resolved, &err));

    assert_string_equal(resolved->repair->remove_headers[0], "x-*");
    assert_int_equal(resolved->repair->n_set_headers, 2);
    assert_string_equal(resolved->repair->set_headers[0]->name, "a");
    assert_string_equal(resolved->repair->set_headers[0]->text, " 1 ");
    assert_string_equal(resolved->repair->set_headers[1]->text, "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_line_is_read_as_it_was_meant),
        ARENA_TEST(no_blanks_around_either_part_change_it),
        ARENA_TEST(a_request_loses_the_blanks_of_names_and_keeps_exact_texts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
