/* store/letters/search_test.c: the edges of a search: the index of a key, and the size of a step.
 */
#include "store/letters/business_keys.h"
#include "support/store_fixture.h"

#include <string.h>

static void add_key(StoreFixture *f)
{
    BusinessKey *key = ARENA_NEW(f->arena, BusinessKey, 1);
    Error err;
    key->name = "order";
    f->config->keys = (BusinessKeys){key, 1, NULL};
    assert_ok(field_parse_definition(f->arena, "body./order", NULL, &key->field, &err) &&
              business_keys_register(f->db, &f->config->keys, &err));
}

static void a_writer_without_a_key_ends_trust_in_its_index(void **state)
{
    StoreFixture *f = *state;
    add_key(f);
    BusinessKeys keys = f->config->keys;
    STORE(f, fixture_report(f, "pay", "", "{\"order\":7}"), fixture_report(f, "pay", "", "junk"));
    KeyCoverage coverage = {0};
    Error err;
    assert_ok(business_key_coverage(f->db, keys.items, &coverage, &err));
    assert_false(id_is_set(coverage.indexed_since));
    assert_int_equal(coverage.found, 1);
    assert_int_equal(coverage.missing, 1);

    f->config->keys = (BusinessKeys){0};
    STORE(f, fixture_report(f, "pay", "", "{\"order\":7}"));
    f->config->keys = keys;

    assert_int_equal(fixture_search(f, "key.order:7", false, 10).count, 2);
}

static void a_step_keeps_to_its_bytes_but_takes_one_letter(void **state)
{
    StoreFixture *f = *state;
    char *body = memset(arena_alloc(f->arena, 10001, 1), 'x', 10000);
    Arrival *large = fixture_report(f, "pay", "", body);
    STORE(f, large, large, large, large);
    Search search = {.query = fixture_query(f, ""), .whole = true};
    Found found = {0};
    Error err;

    assert_ok(search_step(f->db, &search, 10, 100, f->arena, &found, &err));
    assert_int_equal(found.count, 1);
    assert_ok(search_step(f->db, &search, 10, 25000, f->arena, &found, &err));
    assert_int_equal(found.count, 2);
    assert_false(search.finished);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_writer_without_a_key_ends_trust_in_its_index),
        STORE_TEST(a_step_keeps_to_its_bytes_but_takes_one_letter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
