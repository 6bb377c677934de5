/* search/totals/pages_test.c: totals that take many calls, and more values than a list holds. */
#include "base/clock.h"
#include "search/search.h"
#include "search/totals/groups.h"
#include "support/store_fixture.h"

#include <string.h>

/* The caller has time for one step of a scan, and no more. */
static bool ask(StoreFixture *f, ListTotalsRequest *request, ListTotalsResponse *page, Error *err)
{
    Reader reader = {.config = f->config,
                     .arena = f->arena,
                     .budget_us = -DAY_US,
                     .db = f->db,
                     .connected_us = clock_steady_us()};
    *page = (ListTotalsResponse)LIST_TOTALS_RESPONSE__INIT;
    if (!search_totals(&reader, request, page, err))
        return false;
    request->page_token = page->next_page_token;
    return true;
}

/* Three letters for each of 1,500 accounts. Those of the last round have the amount 0.10. */
static void store_letters(StoreFixture *f)
{
    Arrival **arrivals = ARENA_NEW(f->arena, Arrival *, 4500);
    for (size_t i = 0; i < 4500; i++)
        arrivals[i] = fixture_report(
            f, "pay", "boom",
            arena_printf(f->arena, "{\"account\":%zu,\"amount\":0.%zu0}", i % 1500, 3 - i / 1500));
    fixture_store(f, arrivals, 4500);
}

static TotalsSummary *check_all_pages(StoreFixture *f, ListTotalsRequest request, uint64_t count,
                                      const char *sum)
{
    ListTotalsResponse page;
    Error err;
    assert_ok(ask(f, &request, &page, &err));
    assert_null(page.summary);
    assert_in_range(page.counted_so_far, 1, 4499);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    while (*request.page_token) {
        ListTotalsRequest answer_lost = request;
        assert_ok(ask(f, &answer_lost, &page, &err));
        assert_ok(ask(f, &request, &page, &err));
        for (size_t i = 0; i < page.n_groups; i++) {
            assert_true(g_hash_table_add(values, (char *)page.groups[i]->value));
            assert_int_equal(page.groups[i]->count, count);
            assert_int_equal(page.groups[i]->folded_count, 3 - count);
            assert_string_equal(page.groups[i]->sum, sum);
        }
    }
    assert_int_equal(g_hash_table_size(values), 1500);
    return page.summary;
}

static void chains_and_sums_are_carried_from_call_to_call_although_calls_are_retried(void **state)
{
    StoreFixture *f = *state;
    store_letters(f);
    assert_int_equal(
        fixture_number(f,
                       "WITH linked AS (UPDATE letter SET previous = earlier FROM (SELECT id, "
                       "lag(id, 1500) OVER (ORDER BY id) earlier FROM letter) l WHERE "
                       "l.id = letter.id RETURNING previous) SELECT count(previous) FROM linked"),
        3000);
    ListTotalsRequest request = LIST_TOTALS_REQUEST__INIT;
    request.by = "body./account";
    request.sum = "body./amount";
    request.page_size = 700;
    assert_string_equal(check_all_pages(f, request, 1, "0.10")->all->sum, "150.00");
    request.every_letter = true;
    assert_string_equal(check_all_pages(f, request, 3, "0.60")->all->sum, "900.00");
}

static void a_token_serves_only_its_own_request(void **state)
{
    StoreFixture *f = *state;
    STORE(f, fixture_report(f, "a", "boom", "{}"), fixture_report(f, "b", "boom", "{}"));
    ListTotalsRequest request = LIST_TOTALS_REQUEST__INIT;
    request.by = "queue";
    request.page_size = 1;
    ListTotalsResponse page;
    Error err;
    assert_ok(ask(f, &request, &page, &err));
    ListTotalsRequest other = request;
    other.sum = "body./amount";
    assert_false(ask(f, &other, &page, &err));
    assert_non_null(strstr(err.message, "is from another request"));
    assert_ok(ask(f, &request, &page, &err));
    assert_string_equal(page.groups[0]->query, "queue:b");
}

static void
values_past_the_limit_join_the_others_and_the_listed_stay_whole(G_GNUC_UNUSED void **state)
{
    g_autoptr(Totals) totals = totals_new(2);
    for (const char *at = "abcbdcb"; *at; at++)
        assert_int_equal(totals_add(totals, &(Total){.value = (char[]){*at, 0}, .count = 1}),
                         *at < 'c');
    size_t count = 0;
    Total **list = totals_list(totals, TOTALS_LARGEST_FIRST, 2, &count);
    assert_int_equal(count, 3);
    assert_string_equal(list[0]->value, "b");
    assert_int_equal(list[0]->count, 3);
    assert_int_equal(list[2]->kind, TOTAL_OF_OTHERS);
    assert_int_equal(list[2]->count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(chains_and_sums_are_carried_from_call_to_call_although_calls_are_retried),
        STORE_TEST(a_token_serves_only_its_own_request),
        ARENA_TEST(values_past_the_limit_join_the_others_and_the_listed_stay_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
