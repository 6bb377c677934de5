/* store/search_test.c: whatever SQL narrows by, a search finds exactly what the matcher accepts. */
#include "base/clock.h"
#include "store/business_keys.h"
#include "store/causes.h"
#include "store/statement.h"
#include "store/triage.h"
#include "support/store_fixture.h"

enum {
    LETTER_COUNT = 300,
    SEED = 7
};

static const char *pick(GRand *random, const char *const *choices, size_t count)
{
    return choices[g_rand_int_range(random, 0, (int)count)];
}

static Receipt *store_letters(StoreFixture *f, GRand *random, size_t count)
{
    static const char *const queues[] = {"order.pay", "order.ship", "mail"};
    static const char *const texts[] = {"no amount", "gateway timeout", "库存不足"};
    Arrival **arrivals = ARENA_NEW(f->arena, Arrival *, count);
    for (size_t i = 0; i < count; i++) {
        const char *body = arena_printf(f->arena, "{\"order\":%d}", g_rand_int_range(random, 0, 3));
        arrivals[i] = fixture_report(f, pick(random, queues, 3), pick(random, texts, 3), body);
        Letter *letter = arrivals[i]->letter;
        letter->message->id = bytes_of_string(i % 5 ? arena_printf(f->arena, "m%zu", i % 4) : "");
        letter->failure->reason = i % 3 ? REASON__REASON_ERROR : REASON__REASON_EXPIRED;
        letter->failure->time =
            timestamp_new(f->arena, clock_now_us() + g_rand_int_range(random, -5, 2) * DAY_US);
    }
    return fixture_store(f, arrivals, count);
}

static void add_key(StoreFixture *f)
{
    BusinessKey *key = ARENA_NEW(f->arena, BusinessKey, 1);
    Error err;
    key->name = "order";
    f->config->keys = (BusinessKeys){key, 1};
    assert_ok(selector_parse(f->arena, "body./order", &key->selector, &err) &&
              business_keys_register(f->db, &f->config->keys, &err));
}

/* The first half of the letters is older than the business key. */
static Found fill_store(StoreFixture *f, GRand *random)
{
    Receipt *old = store_letters(f, random, LETTER_COUNT / 2);
    add_key(f);
    Receipt *new = store_letters(f, random, LETTER_COUNT / 2);
    Error err;
    assert_ok(db_execute(f->db, "UPDATE business_key SET indexed_since = $1",
                         DB_VALUES(db_id(id_floor(id_time_us(new[0].id)))), &err));
    Triage triage = {&triage_discard, id_new(clock_now_us()), "tester", "", ""};
    for (size_t i = 0, changed = 0; i < LETTER_COUNT / 2; i += 4)
        assert_ok(triage_apply(f->db, &triage, (Id[]){old[i].id, new[i].id}, 2, &changed, &err));
    Found all = fixture_search(f, "", true, 1000);
    assert_int_equal(all.count, LETTER_COUNT);
    return all;
}

static const char *random_query(StoreFixture *f, GRand *random, const Found *all)
{
    const Letter *some = all->letters[g_rand_int_range(random, 0, LETTER_COUNT)];
    const char *const terms[] = {
        "queue:mail",
        "queue:order.*",
        "queue:mail,order.pay",
        "broker:rabbit",
        "queue:none",
        "state:open",
        "state:discarded,replayed",
        "reason:expired",
        "since:2d",
        "until:3d",
        "received-since:1h",
        "received-until:1h",
        "message-id:m1",
        "message-id:m1,m2",
        "message-id:\"\"",
        "key.order:1",
        "key.order:0,2",
        "timeout",
        "库存",
        "body./order:2",
        arena_printf(f->arena, "cause:%s", some->cause_id),
        arena_printf(f->arena, "cause:%s,%s", some->cause_id, all->letters[0]->cause_id),
        arena_printf(f->arena, "id:%s,%s", some->id, all->letters[0]->id),
    };
    const char *query = "";
    for (int left = g_rand_int_range(random, 1, 4); left > 0; left--)
        query = arena_printf(f->arena, "%s %s%s", query, g_rand_int_range(random, 0, 5) ? "" : "-",
                             pick(random, terms, G_N_ELEMENTS(terms)));
    return query;
}

static size_t check_query(StoreFixture *f, const char *text, const Found *all, bool oldest_first)
{
    const Query *query = fixture_query(f, text);
    Found found = fixture_search(f, text, oldest_first, 40);
    size_t expected = 0;
    for (size_t i = 0; i < all->count; i++) {
        const Letter *letter = all->letters[oldest_first ? i : all->count - 1 - i];
        if (!query_matches(query, letter))
            continue;
        if (expected >= found.count || strcmp(found.letters[expected]->id, letter->id) != 0)
            fail_msg("\"%s\" missed %s", text, letter->id);
        expected++;
    }
    assert_int_equal(found.count, expected);

    uint64_t counted = expected;
    Error err;
    assert_ok(!causes_can_count(query) || causes_count_letters(f->db, query, &counted, &err));
    assert_int_equal(counted, expected);
    return expected;
}

static void random_queries_find_what_the_matcher_accepts(void **state)
{
    StoreFixture *f = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Found all = fill_store(f, random);
    size_t matches = 0;
    for (int i = 0; i < 200; i++)
        matches += check_query(f, random_query(f, random, &all), &all, i % 2);
    assert_true(matches > LETTER_COUNT);
    fixture_check_counters(f);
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
        STORE_TEST(random_queries_find_what_the_matcher_accepts),
        STORE_TEST(a_writer_without_a_key_ends_trust_in_its_index),
        STORE_TEST(a_step_keeps_to_its_bytes_but_takes_one_letter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
