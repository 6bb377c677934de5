/* json/json_test.c: scanning, pointers, comparison and indenting of customers' JSON. */
#include "support/test.h"
#include "json/compare.h"
#include "json/indent.h"
#include "json/pointer.h"

#include <jansson.h>
#include <string.h>

/* The cases are written with ' for ". No NUL follows the copy, so that ASan sees an overrun. */
static Bytes json(Arena *arena, const char *text)
{
    size_t size = strlen(text);
    char *copy = g_strdelimit(arena_strdup(arena, text), "'", '"');
    return bytes_of(memcpy(arena_alloc(arena, size, 1), copy, size), size);
}

static JsonValue valid(Arena *arena, const char *text)
{
    JsonValue root;
    Error err;
    assert_ok(json_scan_or_explain(json(arena, text), &root, &err));
    return root;
}

static void what_libraries_refuse_or_round_is_valid(void **state)
{
    static const char *const texts[] = {"123456789012345678901234567890",
                                        "1e400",
                                        "-0.0E-0",
                                        "'\\ud83d'",
                                        "{'\\u0000':1}",
                                        "{'a':1,'a':2}",
                                        "[[],{},'',null,true,false]",
                                        "'\x7f订单😀'"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_bytes(valid(*state, texts[i]), json(*state, texts[i]));
    assert_bytes(valid(*state, "\xef\xbb\xbf \t[ 1 ]\r\n"), BYTES("[ 1 ]"));
}

static void near_misses_are_not_json(void **state)
{
    static const char *const texts[] = {"",
                                        " ",
                                        "[1,]",
                                        "[,1]",
                                        "[01]",
                                        "1.",
                                        ".5",
                                        "+1",
                                        "-",
                                        "1e",
                                        "1e+-2",
                                        "NaN",
                                        "tru",
                                        "True",
                                        "nullx",
                                        "{a:1}",
                                        "{'a'}",
                                        "{'a':1,}",
                                        "{'a':1]",
                                        "[1 2]",
                                        "1 2",
                                        "'a",
                                        "'\\",
                                        "'\\x41'",
                                        "'\\u12'",
                                        "'a\tb'",
                                        "'\xff'",
                                        "'\xc0\x80'",
                                        "'\xed\xa0\x80'",
                                        "'\xe8\xae'",
                                        "[1]//",
                                        "\f1"};
    JsonValue root;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (json_scan(json(*state, texts[i]), &root))
            fail_msg("accepted %s", texts[i]);
    assert_false(json_scan(BYTES("1\0"), &root));
    assert_false(json_scan((Bytes){0}, &root));
}

static void every_byte_is_judged_at_every_place_in_a_string(void **state)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        for (size_t at = 1; at < 20; at++) {
            Bytes text = json(*state, "'aaaaaaaaaaaaaaaaaaa'");
            text.data[at] = (uint8_t)byte;
            JsonValue root;
            assert_int_equal(json_scan(text, &root),
                             byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\');
        }
    }
}

static void a_mistake_has_its_line_and_column(void **state)
{
    JsonValue root;
    Error err;
    assert_false(json_scan_or_explain(json(*state, "{\r\n '订单': 1 'b'}"), &root, &err));
    assert_string_equal(err.message, "not JSON at line 2, column 10: expected a comma or }");
    assert_false(json_scan_or_explain(BYTES("\xff\xfe[\0]\0"), &root, &err));
    assert_string_equal(err.message, "not JSON: it is UTF-16, and must be UTF-8");
}

static Bytes nested(Arena *arena, size_t depth)
{
    char *text = arena_alloc(arena, depth, 2);
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    return bytes_of(text, 2 * depth);
}

static void nesting_stops_at_256_levels(void **state)
{
    JsonValue root;
    Error err;
    assert_true(json_scan(nested(*state, 256), &root));
    assert_false(json_scan(nested(*state, 1000000), &root));
    assert_false(json_scan_or_explain(nested(*state, 257), &root, &err));
    assert_int_equal(err.code, ERROR_TOO_LARGE);
    assert_string_equal(err.message, "JSON is nested deeper than the limit of 256 levels");
}

static void strings_are_unescaped_without_loss(void **state)
{
    JsonValue string =
        valid(*state, "'\\'\\\\\\/\\b\\f\\n\\r\\t\\u0000\\u00E9\\ud83d\\ude00\\ud83dx单'");
    Bytes text = BYTES("\"\\/\b\f\n\r\t\0é😀\xed\xa0\xbdx单");
    assert_bytes(json_text(*state, string), text);
    assert_true(json_string_is(string, text));
    assert_false(json_string_is(string, bytes_slice(text, 0, text.len - 1)));
    assert_false(json_string_is(valid(*state, "'a'"), BYTES("ab")));
}

static void pointers_lead_to_the_exact_bytes(void **state)
{
    static const char *const cases[][2] = {
        {"/id", "730100200300400517"},
        {"/list/1", "{ 'p' : 19.90 }"},
        {"/list/1/p", "19.90"},
        {"/list/0", "']\\'}\\\\'"},
        {"/a~1b~01", "1"},
        {"/", "2"},
        {"/é", "3"},
        {"/twice", "5"},
        {"/0", "null"},
        {"/list/2", NULL},
        {"/list/01", NULL},
        {"/list/-", NULL},
        {"/list/", NULL},
        {"/id/0", NULL},
        {"/ID", NULL},
    };
    JsonValue root =
        valid(*state, "{'id':730100200300400517,'list':[']\\'}\\\\' , { 'p' : 19.90 }],"
                      "'a/b~1':1,'':2,'\\u00e9':3,'twice':4,'twice':5,'0':null}");
    JsonPointer pointer;
    Error err;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        JsonValue found = BYTES("nothing");
        assert_ok(json_pointer_parse(*state, bytes_of_string(cases[i][0]), &pointer, &err));
        assert_int_equal(json_pointer_find(pointer, root, &found), cases[i][1] != NULL);
        assert_bytes(found, json(*state, cases[i][1] ? cases[i][1] : "nothing"));
    }
    assert_false(json_pointer_parse(*state, BYTES("id"), &pointer, &err));
    assert_false(json_pointer_parse(*state, BYTES("/a~"), &pointer, &err));
    assert_false(json_pointer_parse(*state, BYTES("/a~2"), &pointer, &err));
}

static void values_are_the_same_only_within_a_group(void **state)
{
    static const char *const groups[][5] = {
        {"0", "-0", "0.000", "0e99999999999999999999999"},
        {"19.9", "19.90", "1.99e1", "199E-1", "0.0199e+3"},
        {"-19.9", "-1990e-2"},
        {"199"},
        {"1.99"},
        {"19.09"},
        {"100", "1e2", "100.0", "0.1e0003"},
        {"0.001", "1e-3"},
        {"730100200300400517", "7.30100200300400517e17"},
        {"730100200300400500"},
        {"1e400", "10e399"},
        {"1e99999999999999999999998"},
        {"1e99999999999999999999999"},
        {"'100'", "'\\u003100'"},
        {"true"},
        {"false"},
        {"null"},
        {"'null'"},
        {"[]", "[ ]"},
        {"{}", "{ }"},
        {"[1,2]", "[1.0, 2]"},
        {"[2,1]"},
        {"[1,2,3]"},
        {"{'a':1,'b':[{}]}", "{'\\u0062':[ {} ], 'a':1e0}"},
        {"{'a':1,'c':[{}]}"},
        {"{'a':1}"},
        {"{'a':1,'a':2}"},
        {"{'a':2,'a':1}"},
    };
    const size_t width = G_N_ELEMENTS(groups[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(groups) * width; i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(groups) * width; j++) {
            const char *a = groups[i / width][i % width];
            const char *b = groups[j / width][j % width];
            if (a && b && json_same(valid(*state, a), valid(*state, b)) != (i / width == j / width))
                fail_msg("wrong for %s and %s", a, b);
        }
    }
}

static void indenting_changes_only_white_space(void **state)
{
    Bytes indented;
    assert_true(json_indent(
        *state,
        json(*state,
             "{'id':730100200300400517,'price' :19.90,'l':[{ },[],[true]],'l':'{, \\':\\u00e9'}\n"),
        &indented));
    assert_bytes(indented, json(*state, "{\n"
                                        "  'id': 730100200300400517,\n"
                                        "  'price': 19.90,\n"
                                        "  'l': [\n"
                                        "    {},\n"
                                        "    [],\n"
                                        "    [\n"
                                        "      true\n"
                                        "    ]\n"
                                        "  ],\n"
                                        "  'l': '{, \\':\\u00e9'\n"
                                        "}"));
    assert_false(json_indent(*state, BYTES("{oops}"), &indented));
}

static void indenting_does_not_blow_a_body_up(void **state)
{
    Bytes indented;
    Bytes deep = nested(*state, 255);
    GString *text = g_string_new("[0");
    for (int i = 0; i < 50; i++)
        g_string_append_printf(text, ",%.*s", BYTES_FORMAT(deep));
    Bytes body = bytes_of_string(arena_printf(*state, "%s]", text->str));
    g_string_free(text, true);

    assert_true(json_indent(*state, deep, &indented));
    assert_false(json_indent(*state, body, &indented));
}

/* jansson refuses a few valid texts, and says which by its error code. */
static void damaged_texts_are_judged_as_jansson_judges_them(void **state)
{
    static const char damage[] = "\"\\{}[],: \n-+.0123eEtfnu\x01\xc3\xa9";
    Bytes sample =
        json(*state, "{'a':[1,-2.5e3,true,null],'b':{'c':'é\\n long enough text'},'d':[]}");
    Bytes text = json(*state, arena_printf(*state, "%.*s", BYTES_FORMAT(sample)));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t valid_count = 0;
    for (int round = 0; round < 20000; round++) {
        memcpy(text.data, sample.data, sample.len);
        for (int i = 0; i <= round % 3; i++)
            text.data[g_rand_int(random) % text.len] =
                (uint8_t)damage[g_rand_int(random) % (sizeof damage - 1)];
        json_error_t error;
        json_t *tree = json_loadb((const char *)text.data, text.len, JSON_DECODE_ANY, &error);
        json_decref(tree);
        if (!tree && json_error_code(&error) == json_error_numeric_overflow)
            continue;
        JsonValue root;
        Bytes indented;
        if (json_scan(text, &root) != (tree != NULL))
            fail_msg("disagreed on %.*s", BYTES_FORMAT(text));
        if (tree) {
            assert_true(json_indent(*state, text, &indented) && json_same(root, indented));
            valid_count++;
        }
    }
    assert_in_range(valid_count, 500, 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(what_libraries_refuse_or_round_is_valid),
        ARENA_TEST(near_misses_are_not_json),
        ARENA_TEST(every_byte_is_judged_at_every_place_in_a_string),
        ARENA_TEST(a_mistake_has_its_line_and_column),
        ARENA_TEST(nesting_stops_at_256_levels),
        ARENA_TEST(strings_are_unescaped_without_loss),
        ARENA_TEST(pointers_lead_to_the_exact_bytes),
        ARENA_TEST(values_are_the_same_only_within_a_group),
        ARENA_TEST(indenting_changes_only_white_space),
        ARENA_TEST(indenting_does_not_blow_a_body_up),
        ARENA_TEST(damaged_texts_are_judged_as_jansson_judges_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
