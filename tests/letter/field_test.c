/* letter/field_test.c: every place that names a field takes every kind, spelt alike. */
#include "job/once_per.h"
#include "letter/query/query.h"
#include "support/short_letter.h"
#include "support/test.h"

static BusinessKeys *tenant_key(Arena *arena)
{
    BusinessKeys *keys = ARENA_NEW(arena, BusinessKeys, 1);
    BusinessKey key = {.name = "tenant"};
    Error err;
    assert_ok(field_parse_definition(arena, "header.t", NULL, &key.field, &err));
    ARENA_APPEND(arena, keys->items, keys->count, key);
    return keys;
}

static void every_place_takes_every_kind(void **state)
{
    static const struct {
        const char *typed;
        const char *field;
        const char *value;
    } cases[] = {
        {"header.t", "header.t", "acme"},      {"HEADER.t", "header.t", "acme"},
        {"label.v", "label.v", "2"},           {"Label.v", "label.v", "2"},
        {"body./id", "body./id", "7"},         {"BODY./id", "body./id", "7"},
        {"key.tenant", "header.t", "acme"},    {"KEY.tenant", "header.t", "acme"},
        {"header.\"t\"", "header.t", "acme"},  {"label.“v”", "label.v", "2"},
        {"body.\"/\\x69d\"", "body./id", "7"}, {"key.\"tenant\"", "header.t", "acme"},
    };
    Arena *arena = *state;
    const BusinessKeys *keys = tenant_key(arena);
    Letter *letter = short_letter(arena, "h.t=acme body={\"id\":7}");
    Letter__LabelsEntry *label = PROTO_NEW(arena, letter__labels_entry);
    label->key = "v";
    label->value = "2";
    ARENA_APPEND(arena, letter->labels, letter->n_labels, label);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *typed = cases[i].typed;
        const char *terms = arena_printf(arena, "has:%s %s:%s", typed, typed, cases[i].value);
        Field field;
        OncePer once_per;
        Query *query = NULL;
        Bytes value;
        Error err;
        assert_ok(field_parse(arena, typed, keys, &field, &err));
        assert_ok(once_per_parse(arena, typed, keys, &once_per, &err));
        assert_ok(query_parse(arena, terms, keys, 0, &query, &err));

        assert_string_equal(field.text, cases[i].field);
        assert_string_equal(once_per.field.text, cases[i].field);
        assert_true(field_read(arena, &field, letter, &value));
        assert_true(bytes_is(value, cases[i].value));
        assert_true(query_matches(query, letter));
    }
}

static void a_name_in_broken_quotes_is_refused(void **state)
{
    static const char *const texts[] = {"header.\"t", "header.\"t\"u", "header.\"\"",
                                        "header.\"t\\x00\""};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        Field field;
        Error err;
        assert_row(i, field_parse(*state, texts[i], NULL, &field, &err), false);
        assert_row(i, field_parse_definition(*state, texts[i], NULL, &field, &err), false);
    }
}

static void a_field_is_spelt_so_that_a_query_reads_it_back(void **state)
{
    static const char *const texts[] = {"header.a-b", "header.a b", "label.a=b*", "body./a:\"b\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        Field field;
        Query *query = NULL;
        Error err;
        assert_ok(field_parse_definition(*state, texts[i], NULL, &field, &err));
        const char *term = arena_printf(*state, "has:%s", field_spelling(*state, &field));
        assert_ok(query_parse(*state, term, NULL, 0, &query, &err));
        assert_string_equal(query->terms[0].values[0].field.text, texts[i]);
    }
}

static void a_key_cannot_be_defined_by_a_key(void **state)
{
    Field field;
    Error err;

    assert_false(field_parse_definition(*state, "key.tenant", NULL, &field, &err));

    assert_string_equal(err.message, "write header.NAME, label.NAME or body./json/pointer");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_place_takes_every_kind),
        ARENA_TEST(a_name_in_broken_quotes_is_refused),
        ARENA_TEST(a_field_is_spelt_so_that_a_query_reads_it_back),
        ARENA_TEST(a_key_cannot_be_defined_by_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
