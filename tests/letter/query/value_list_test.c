/* letter/query/value_list_test.c: a list matches what a query with the same values does. */
#include "letter/query/value_list.h"

#include "letter/header.h"
#include "letter/query/query.h"
#include "letter/quotes.h"
#include "protobuf/proto.h"
#include "support/test.h"

static const char *const values[] = {"7",
                                     "7.0",
                                     "07",
                                     "70e-1",
                                     "7",
                                     "a",
                                     "A",
                                     "true",
                                     "null",
                                     "730100200300400517",
                                     "730100200300400518",
                                     "a*"};

static Letter *letter_with(Arena *arena, const char *json)
{
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message,
                     json ? bytes_of_string(arena_printf(arena, "{\"v\": %s}", json))
                          : BYTES("\0\xff\xfe"));
    Header *number = header_new_text(arena, BYTES("n"), BYTES(""));
    number->value_case = HEADER__VALUE_INT32;
    number->int32 = 7;
    header_add(arena, letter->message, number);
    header_add(arena, letter->message, header_new_text(arena, BYTES("t"), BYTES("07")));
    header_add(arena, letter->message, header_new_text(arena, BYTES("t"), BYTES("a")));
    return letter;
}

static void compare(Arena *arena, const BusinessKeys *keys, const char *name, const Letter *letter)
{
    Field field;
    Error err;
    assert_ok(field_parse(arena, name, keys, &field, &err));
    ValueList *list = value_list_new(arena, values, G_N_ELEMENTS(values));
    g_auto(BodyView) view = {.letter = letter};
    Truth listed = value_list_match(list, &field, &view);
    Truth any = TRUTH_NO;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        Query *query = NULL;
        const char *text =
            arena_printf(arena, "%s:%s", name, quote_write(arena, bytes_of_string(values[i])));
        assert_ok(query_parse(arena, text, keys, 0, &query, &err));
        Truth truth = query_decide(query, &view);
        if (value_list_has_matched(list, i) != (truth == TRUTH_YES))
            fail_msg("%s of %.*s", text, BYTES_FORMAT(letter->message->body));
        any = truth_or(any, truth);
    }
    assert_int_equal(listed, any);
}

static void every_kind_of_field_and_value_agrees_with_a_query(void **state)
{
    static const char *const bodies[] = {"7",    "7.00", "\"7\"", "\"07\"", "\"\\u0061\"",
                                         "true", "null", "[7]",   "\"ab\"", "730100200300400517",
                                         NULL};
    static const char *const fields[] = {"body./v",  "key.v",    "body./none", "header.n",
                                         "header.t", "header.x", "label.x"};
    BusinessKey key = {.name = "v"};
    Error err;
    assert_ok(field_parse(*state, "body./v", NULL, &key.field, &err));
    BusinessKeys keys = {&key, 1, NULL};
    for (size_t b = 0; b < G_N_ELEMENTS(bodies); b++)
        for (size_t f = 0; f < G_N_ELEMENTS(fields); f++)
            compare(*state, &keys, fields[f], letter_with(*state, bodies[b]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_kind_of_field_and_value_agrees_with_a_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
