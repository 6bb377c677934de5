/* broker/dialects/php_test.c: reading and removing members of a serialized PHP object. */
#include "broker/dialects/php.h"

#include "support/test.h"

/* After addslashes(). */
#define TEXT(length, text) "s:" #length ":\\\"" text "\\\";"
#define OBJECT(count, members) "O:1:\\\"A\\\":" #count ":{" members "}"
#define PRIVATE TEXT(4, "\\0A\\0p") "a:2:{i:0;i:7;i:1;" TEXT(4, "}\\\\\\';") "}"
#define PROTECTED TEXT(4, "\\0*\\0q") "d:0.5;"
#define ODD TEXT(1, "e") "E:3:\\\"E:x\\\";" TEXT(1, "c") "C:1:\\\"B\\\":2:{}}}" TEXT(1, "n") "N;"

static JsonPointer pointer_of(Arena *arena, const char *text)
{
    JsonPointer pointer;
    Error err;
    assert_ok(json_pointer_parse(arena, bytes_of_string(text), &pointer, &err));
    return pointer;
}

static void members_are_found_by_name_or_place(void **state)
{
    static const struct {
        const char *body;
        const char *pointer;
        const char *value; /* NULL when it is not found. */
    } cases[] = {
        {OBJECT(2, PRIVATE PROTECTED), "/p/0", "7"},
        {OBJECT(2, PRIVATE PROTECTED), "/p/-", "}\\';"},
        {OBJECT(2, PRIVATE PROTECTED), "/p", ""},
        {OBJECT(2, PRIVATE PROTECTED), "/p/2", NULL},
        {OBJECT(2, PRIVATE PROTECTED), "/q/0", NULL},
        {OBJECT(4, ODD PROTECTED), "/q", "0.5"},
        {OBJECT(4, ODD PROTECTED), "/e", "E:x"},
        {"TzoxOlwiQVwiOjE6e2k6MDtpOjc7fQ==", "/0", "7"},
        {OBJECT(3, PRIVATE PROTECTED), "/q", NULL},
        {OBJECT(1, PRIVATE PROTECTED), "/p", NULL},
        {OBJECT(1, PROTECTED) "x", "/q", NULL},
        {OBJECT(1, TEXT(99999999999, "q") "N;"), "/q", NULL},
        {"{\"q\": 1}", "/q", NULL},
        {"", "/q", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Bytes value;
        bool found = php_find(*state, bytes_of_string(cases[i].body),
                              pointer_of(*state, cases[i].pointer), &value);
        assert_row(i, found, cases[i].value != NULL);
        if (found)
            assert_bytes(value, bytes_of_string(cases[i].value));
    }
}

static void a_removal_keeps_the_rest_readable_for_php(void **state)
{
    static const char *const cases[][3] = {
        {OBJECT(2, PRIVATE PROTECTED), "/p", OBJECT(1, PROTECTED)},
        {OBJECT(2, PRIVATE PROTECTED), "/q", OBJECT(1, PRIVATE)},
        {OBJECT(10, ODD ODD ODD PROTECTED), "/q", OBJECT(9, ODD ODD ODD)},
        {OBJECT(2, PRIVATE PROTECTED), "/x", OBJECT(2, PRIVATE PROTECTED)},
        {OBJECT(1, PRIVATE), "/p/0", OBJECT(1, PRIVATE)},
        {OBJECT(2, TEXT(2, "ab") "N;i:0;r:1;"), "/ab", OBJECT(2, TEXT(2, "a_") "N;i:0;r:1;")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_bytes(
            php_without(*state, bytes_of_string(cases[i][0]), pointer_of(*state, cases[i][1])),
            bytes_of_string(cases[i][2]));
}

static void append_random_value(GRand *random, int depth, GString *out)
{
    static const char *const leaves[] = {"N;", "i:-1;", "b:1;", TEXT(3, "\\0\\\";"), TEXT(0, "")};
    if (depth == 0 || g_rand_boolean(random)) {
        g_string_append(out, leaves[g_rand_int_range(random, 0, G_N_ELEMENTS(leaves))]);
        return;
    }
    int count = g_rand_int_range(random, 0, 4);
    g_string_append_printf(out, "a:%d:{", count);
    for (int i = 0; i < count; i++) {
        g_string_append_printf(out, "i:%d;", i);
        append_random_value(random, depth - 1, out);
    }
    g_string_append_c(out, '}');
}

static void any_member_leaves_its_neighbour_whole_and_no_cut_body_is_read(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    JsonPointer gone = pointer_of(*state, "/g");
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) removed = g_string_new(NULL);
        g_autoptr(GString) kept = g_string_new(NULL);
        append_random_value(random, 4, removed);
        append_random_value(random, 4, kept);
        Bytes body = bytes_of_string(
            arena_printf(*state, OBJECT(2, TEXT(1, "g") "%si:0;%s"), removed->str, kept->str));
        Bytes cut = bytes_slice(body, 0, (size_t)g_rand_int_range(random, 0, (int)body.len));
        Bytes value;

        assert_bytes(php_without(*state, body, gone),
                     bytes_of_string(arena_printf(*state, OBJECT(1, "i:0;%s"), kept->str)));
        assert_false(php_find(*state, cut, gone, &value));
    }
}

static void deep_nesting_is_not_followed(void **state)
{
    g_autoptr(GString) body = g_string_new("O:1:\\\"A\\\":1:{i:0;");
    for (int i = 0; i < 1000000; i++)
        g_string_append(body, "a:1:{i:0;");
    Bytes value;
    assert_false(php_find(*state, bytes_of_string(body->str), pointer_of(*state, "/0"), &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(members_are_found_by_name_or_place),
        ARENA_TEST(a_removal_keeps_the_rest_readable_for_php),
        ARENA_TEST(any_member_leaves_its_neighbour_whole_and_no_cut_body_is_read),
        ARENA_TEST(deep_nesting_is_not_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
