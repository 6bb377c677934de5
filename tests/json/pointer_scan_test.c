/* json/pointer_scan_test.c: one pass finds what checking and then following a pointer finds. */
#include "support/test.h"
#include "json/pointer.h"

static void add_value(GString *text, GRand *chance, int depth)
{
    static const char *const scalars[] = {"1", "\"a\"", "null", " -2.5e3 ", "\"}\\\"\""};
    static const char *const names[] = {"\"a\":", "\"\\u0061\" : ", "\"0\":", "\"b\":"};
    int kind = g_rand_int_range(chance, 0, depth < 3 ? 4 : 1);
    if (kind == 0) {
        g_string_append(text, scalars[g_rand_int_range(chance, 0, G_N_ELEMENTS(scalars))]);
        return;
    }
    g_string_append(text, kind == 1 ? "[ " : "{");
    for (int left = g_rand_int_range(chance, 0, 4); left > 0; left--) {
        g_string_append(text,
                        kind == 1 ? "" : names[g_rand_int_range(chance, 0, G_N_ELEMENTS(names))]);
        add_value(text, chance, depth + 1);
        g_string_append(text, left > 1 ? " ," : "");
    }
    g_string_append(text, kind == 1 ? "]" : " }");
}

static void it_agrees_with_two_passes_on_valid_and_broken_texts(void **state)
{
    static const char *const pointers[] = {"", "/a", "/0", "/1", "/a/a", "/a/0", "/0/a", "/a/1/b"};
    size_t hits = 0;
    for (uint32_t seed = 0; seed < 5000; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(seed % 7 == 0 ? "\xef\xbb\xbf" : "");
        add_value(text, chance, 0);
        if (seed % 3 == 0)
            text->str[g_rand_int_range(chance, 0, (int32_t)text->len)] = ",:]}\" 0"[seed % 7];
        Bytes body = bytes_copy(*state, bytes_of(text->str, text->len));
        for (size_t i = 0; i < G_N_ELEMENTS(pointers); i++) {
            JsonPointer pointer;
            JsonValue expected = {0};
            JsonValue found = {0};
            Error err;
            assert_ok(json_pointer_parse(*state, bytes_of_string(pointers[i]), &pointer, &err));
            bool exists =
                json_scan(body, &expected) && json_pointer_find(pointer, expected, &expected);
            assert_row(seed, json_pointer_scan(pointer, body, &found) && found.len > 0, exists);
            assert_row(seed, exists && (found.data != expected.data || found.len != expected.len),
                       false);
            hits += exists && pointer.count > 1;
        }
    }
    assert_true(hits > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(it_agrees_with_two_passes_on_valid_and_broken_texts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
