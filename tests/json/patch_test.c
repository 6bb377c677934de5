/* json/patch_test.c: patches do what RFC 6902 says, and touch nothing else. */
#include "support/test.h"
#include "json/patch.h"

#include <string.h>

/* The cases are written with ' for ". */
static Bytes json(Arena *arena, const char *text)
{
    return bytes_of_string(g_strdelimit(arena_strdup(arena, text), "'", '"'));
}

static PatchResult apply(Arena *arena, const char *operations, const char *body)
{
    JsonPatch *patch = NULL;
    Error err;
    assert_ok(json_patch_parse(arena, json(arena, arena_printf(arena, "[%s]", operations)), &patch,
                               &err));
    return json_patch_apply(arena, patch, json(arena, body));
}

static void changes(Arena *arena, const char *body, const char *operations, const char *expected)
{
    PatchResult result = apply(arena, operations, body);
    assert_string_equal(result.reason, "");
    assert_bytes(result.body, json(arena, expected));
    assert_int_equal(result.outcome, PATCH_CHANGED);
}

static void leaves(Arena *arena, const char *body, const char *operations, PatchOutcome outcome,
                   const char *reason)
{
    PatchResult result = apply(arena, operations, body);
    assert_bytes(bytes_of_string(result.reason), json(arena, reason));
    assert_int_equal(result.outcome, outcome);
    assert_bytes(result.body, json(arena, body));
}

static void refuses(Arena *arena, const char *text, const char *message)
{
    JsonPatch *patch = NULL;
    Error err;
    assert_false(json_patch_parse(arena, json(arena, text), &patch, &err));
    assert_bytes(bytes_of_string(err.message), json(arena, message));
}

static void untouched_bytes_stay(void **state)
{
    changes(*state,
            "\xef\xbb\xbf { 'id':730100200300400517 ,\t'price' : "
            "19.90,'x':'\\u00e9\\ud83d','x':1e400,'c':'usd'}\r\n",
            "{'op':'replace','path':'/c','value':20.10}",
            "\xef\xbb\xbf { 'id':730100200300400517 ,\t'price' : "
            "19.90,'x':'\\u00e9\\ud83d','x':1e400,'c':20.10}\r\n");
    changes(*state, " 7\n", "{'op':'add','path':'','value':[]},{'op':'add','path':'/0','value':1}",
            " [1]\n");
}

static void add_follows_the_layout_of_its_neighbours(void **state)
{
    const char *add_b = "{'op':'add','path':'/b','value':2}";
    changes(*state, "{}", add_b, "{'b':2}");
    changes(*state, "{'a':1}", add_b, "{'a':1,'b':2}");
    changes(*state, "{\r\n  'a': 1\r\n}", add_b, "{\r\n  'a': 1,\r\n  'b': 2\r\n}");
    changes(*state, "{'\\u0062': null, 'c': 3}", add_b, "{'\\u0062': 2, 'c': 3}");
    changes(*state, "[1, 2]", "{'op':'add','path':'/0','value':0}", "[0, 1, 2]");
    changes(*state, "[1, 2]", "{'op':'add','path':'/1','value':0}", "[1, 0, 2]");
    changes(*state, "[1, 2]", "{'op':'add','path':'/2','value':0}", "[1, 2, 0]");
    changes(*state, "[1, 2]", "{'op':'add','path':'/-','value':[3]}", "[1, 2, [3]]");
}

static void a_new_name_is_escaped(void **state)
{
    changes(*state, "{}", "{'op':'add','path':'/a~1b~0\\'\\\\\\n\\u0000\\ud800单','value':1}",
            "{'a/b~\\'\\\\\\u000a\\u0000\\ud800单':1}");
    changes(*state, "{}", "{'op':'add','path':'/','value':1}", "{'':1}");
}

static void remove_takes_one_comma_along(void **state)
{
    const char *body = "{ 'a': 1 , 'b': [2], 'c': ',' }";
    changes(*state, body, "{'op':'remove','path':'/a'}", "{ 'b': [2], 'c': ',' }");
    changes(*state, body, "{'op':'remove','path':'/b'}", "{ 'a': 1 , 'c': ',' }");
    changes(*state, body, "{'op':'remove','path':'/c'}", "{ 'a': 1 , 'b': [2] }");
    changes(*state, body, "{'op':'remove','path':'/b/0'}", "{ 'a': 1 , 'b': [], 'c': ',' }");
}

static void move_and_copy_carry_the_exact_bytes(void **state)
{
    changes(*state, "{'a':{ 'n': 1.10 },'b':[]}", "{'op':'move','from':'/a','path':'/b/-'}",
            "{'b':[{ 'n': 1.10 }]}");
    changes(*state, "[0,1,2,3]", "{'op':'move','from':'/0','path':'/2'}", "[1,2,0,3]");
    changes(*state, "{'a':{'b':1}}", "{'op':'move','from':'/a/b','path':'/a'}", "{'a':1}");
    changes(*state, "{'a':[1]}", "{'op':'move','from':'/a','path':''}", "[1]");
    changes(*state, "{'a':1.0}", "{'op':'copy','from':'','path':'/b'}", "{'a':1.0,'b':{'a':1.0}}");
}

static void a_patch_that_gives_the_same_bytes_is_unchanged(void **state)
{
    const char *body = "{'a':19.90,'b':2}";
    leaves(*state, body, "", PATCH_UNCHANGED, "");
    leaves(*state, body, "{'op':'test','path':'/a','value':1.99e1,'why':0}", PATCH_UNCHANGED, "");
    leaves(*state, body, "{'op':'replace','path':'/b','value':2}", PATCH_UNCHANGED, "");
    leaves(*state, body, "{'op':'move','from':'/a','path':'/a'}", PATCH_UNCHANGED, "");
}

static void a_failed_test_undoes_earlier_operations(void **state)
{
    leaves(*state, "{'id':730100200300400517,'a':1}",
           "{'op':'remove','path':'/a'},{'op':'test','path':'/id','value':730100200300400500}",
           PATCH_TEST_FAILED, "operation 2 (test '/id'): the body has another value");
    leaves(*state, "{}", "{'op':'test','path':'/id','value':null}", PATCH_TEST_FAILED,
           "operation 1 (test '/id'): the body has no such path");
}

static void a_missing_path_is_not_applicable(void **state)
{
    static const char *const cases[][2] = {
        {"add", "/x/y"},    {"add", "/a/3"},
        {"add", "/a/01"},   {"add", "/a/-1"},
        {"add", "/a/x"},    {"add", "/s/0"},
        {"replace", "/x"},  {"replace", "/a/-"},
        {"remove", "/a/2"}, {"remove", "/a/99999999999999999999"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        leaves(*state, "{'a':[1,2],'s':'text'}",
               arena_printf(*state, "{'op':'%s','path':'%s','value':0}", cases[i][0], cases[i][1]),
               PATCH_NOT_APPLICABLE,
               arena_printf(*state, "operation 1 (%s '%s'): the body has no such path", cases[i][0],
                            cases[i][1]));
    leaves(*state, "{'a':1}", "{'op':'move','from':'/a','path':'/x/y'}", PATCH_NOT_APPLICABLE,
           "operation 1 (move '/a' to '/x/y'): the body has no such path");
}

static void a_repeated_name_on_the_path_is_never_guessed(void **state)
{
    static const char *const verbs[] = {"add", "remove", "replace", "test"};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        leaves(*state, "{'a':1,'\\u0061':1}",
               arena_printf(*state, "{'op':'%s','path':'/a','value':1}", verbs[i]),
               PATCH_NOT_APPLICABLE,
               arena_printf(*state, "operation 1 (%s '/a'): the body repeats a name on the path",
                            verbs[i]));
}

static void a_body_that_is_not_json_is_told_apart(void **state)
{
    leaves(*state, "", "", PATCH_NOT_JSON, "not JSON at line 1, column 1: it ends too soon");
    leaves(*state, "<order/>", "", PATCH_NOT_JSON,
           "not JSON at line 1, column 1: expected a value");
}

static void how_the_patch_was_saved_does_not_matter(void **state)
{
    JsonPatch *patch = NULL;
    Error err;
    Bytes text = json(*state, "\xef\xbb\xbf[\r\n {'value': {\r\n  'a b': [1, 2]\r\n }, 'path': "
                              "'/x', 'op': 'add'}\r\n]\r\n");
    assert_ok(json_patch_parse(*state, text, &patch, &err));
    memset(text.data, 0, text.len);

    assert_bytes(json_patch_apply(*state, patch, BYTES("{}")).body,
                 json(*state, "{'x':{'a b':[1,2]}}"));
    assert_bytes(json_patch_apply(*state, patch, json(*state, "{'x':0}")).body,
                 json(*state, "{'x':{'a b':[1,2]}}"));
}

static void a_mistake_in_the_patch_names_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"7", "expected an object with 'op' and 'path'"},
        {"{'path':'/a'}", "'op' is missing"},
        {"{'op':'repalce','path':'/a'}", "unknown 'op'; did you mean 'replace'?"},
        {"{'op':'set','path':'/a'}", "unknown 'op'; use add, remove, replace, move, copy or test"},
        {"{'op':'add','op':'remove','path':'/a'}", "'op' is repeated"},
        {"{'op':'add','path':'/a'}", "'value' is missing"},
        {"{'op':'copy','path':'/a'}", "'from' is missing"},
        {"{'op':'remove','path':null}", "'path' must be a string"},
        {"{'op':'remove','path':'a.b'}", "'path': a JSON pointer starts with /, as in /order/id"},
        {"{'op':'remove','path':''}", "the whole body cannot be removed"},
        {"{'op':'move','from':'/a','path':'/a/b'}", "a value cannot be moved into itself"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        refuses(*state, arena_printf(*state, "[\n{'op':'remove','path':'/z'},\n%s]", cases[i][0]),
                arena_printf(*state, "operation 2 at line 3: %s", cases[i][1]));
    refuses(*state, "[{'op':'remove','path':'/a'},\n]",
            "not JSON at line 2, column 1: expected a value");
    refuses(*state, "{'currency':'EUR'}",
            "a patch is an array of operations, such as [{'op': 'replace', 'path': '/currency', "
            "'value': 'EUR'}]");
}

static char *repeated(Arena *arena, const char *operation, size_t count)
{
    g_autoptr(GString) operations = g_string_new(operation);
    for (size_t i = 1; i < count; i++)
        g_string_append_printf(operations, ",%s", operation);
    return arena_strdup(arena, operations->str);
}

static void limits_are_named(void **state)
{
    const char *test = "{'op':'test','path':'','value':1}";
    leaves(*state, "1", repeated(*state, test, PATCH_OPERATIONS_MAX), PATCH_UNCHANGED, "");
    refuses(*state, arena_printf(*state, "[%s]", repeated(*state, test, PATCH_OPERATIONS_MAX + 1)),
            "the patch has more than the limit of 1000 operations");
    refuses(*state, arena_printf(*state, "[%*s]", PATCH_BYTES_MAX, ""),
            "the patch is larger than the limit of 1048576 bytes");
    leaves(*state, arena_printf(*state, "['%*s']", 1024 * 1024, ""),
           repeated(*state, "{'op':'copy','from':'','path':'/-'}", 60), PATCH_NOT_APPLICABLE,
           "operation 5 (copy '' to '/-'): the body grows by more than the limit of 16 MiB");
    leaves(*state, "{}", repeated(*state, "{'op':'copy','from':'','path':'/a'}", 300),
           PATCH_NOT_APPLICABLE,
           "after the patch: JSON is nested deeper than the limit of 256 levels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(untouched_bytes_stay),
        ARENA_TEST(add_follows_the_layout_of_its_neighbours),
        ARENA_TEST(a_new_name_is_escaped),
        ARENA_TEST(remove_takes_one_comma_along),
        ARENA_TEST(move_and_copy_carry_the_exact_bytes),
        ARENA_TEST(a_patch_that_gives_the_same_bytes_is_unchanged),
        ARENA_TEST(a_failed_test_undoes_earlier_operations),
        ARENA_TEST(a_missing_path_is_not_applicable),
        ARENA_TEST(a_repeated_name_on_the_path_is_never_guessed),
        ARENA_TEST(a_body_that_is_not_json_is_told_apart),
        ARENA_TEST(how_the_patch_was_saved_does_not_matter),
        ARENA_TEST(a_mistake_in_the_patch_names_its_line),
        ARENA_TEST(limits_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
