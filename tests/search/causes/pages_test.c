#include "base/clock.h"
#include "protobuf/proto.h"
#include "search/causes/groups.h"
#include "search/search.h"
#include "store/causes/lists.h"
#include "support/store_fixture.h"

/* The caller has time for one step of a scan, and no more. */
static bool ask(StoreFixture *f, ListCausesRequest *request, Arena *arena, ListCausesResponse *page,
                Error *err)
{
    Reader reader = {.config = f->config,
                     .arena = arena,
                     .budget_us = -DAY_US,
                     .db = f->db,
                     .connected_us = clock_steady_us()};
    *page = (ListCausesResponse)LIST_CAUSES_RESPONSE__INIT;
    if (!search_causes(&reader, request, page, err))
        return false;
    request->page_token = arena_strdup(f->arena, page->next_page_token);
    return true;
}

static ListCausesResponse next_page(StoreFixture *f, ListCausesRequest *request)
{
    ListCausesResponse page;
    Error err;
    assert_ok(ask(f, request, f->arena, &page, &err));
    return page;
}

/* Letter n is of the queue n % 3, and has n % 500 in its body. */
static void store_letters(StoreFixture *f, size_t count)
{
    Arrival **arrivals = ARENA_NEW(f->arena, Arrival *, count);
    for (size_t i = 0; i < count; i++)
        arrivals[i] = fixture_report(f, arena_printf(f->arena, "q%zu", i % 3), "boom",
                                     arena_printf(f->arena, "{\"n\":%zu,\"i\":%zu}", i % 500, i));
    fixture_store(f, arrivals, count);
}

static void a_scan_of_many_calls_gives_each_count_once_although_calls_are_retried(void **state)
{
    StoreFixture *f = *state;
    store_letters(f, 4500);
    ListCausesRequest request = LIST_CAUSES_REQUEST__INIT;
    request.by = "body./n";
    ListCausesResponse first = next_page(f, &request);
    assert_null(first.summary);
    assert_int_equal(first.n_causes + first.n_splits, 0);
    assert_in_range(first.counted_so_far, 1, 4499);
    store_letters(f, 30);

    size_t causes = 0;
    size_t splits = 0;
    while (*request.page_token) {
        ListCausesRequest answer_lost = request;
        next_page(f, &answer_lost);
        ListCausesResponse page = next_page(f, &request);
        for (size_t i = 0; i < page.n_causes; i++, causes++)
            assert_int_equal(page.causes[i]->open_count, 1500);
        for (size_t i = 0; i < page.n_splits; i++, splits++)
            assert_int_equal(page.splits[i]->open_count, 3);
    }
    assert_int_equal(causes, 3);
    assert_int_equal(splits, 1500);
}

static void a_token_serves_only_its_own_request_and_expires(void **state)
{
    StoreFixture *f = *state;
    store_letters(f, 3);
    ListCausesRequest request = LIST_CAUSES_REQUEST__INIT;
    request.by = "body./n";
    request.page_size = 1;
    next_page(f, &request);
    ListCausesRequest other = request;
    other.by = "hour";
    ListCausesResponse page;
    Error err;
    assert_false(ask(f, &other, f->arena, &page, &err));
    assert_int_equal(err.code, ERROR_INVALID);

    assert_ok(kept_lists_expire(f->db, &err));
    assert_int_equal(next_page(f, &request).n_causes, 1);
    fixture_number(f, "UPDATE cause_list SET saved_at = now() - interval '16 minutes' RETURNING 1");
    assert_ok(kept_lists_expire(f->db, &err));
    assert_false(ask(f, &request, f->arena, &page, &err));
    assert_string_equal(
        err.message, "page_token has expired, or is from another request; list the causes again");
}

static void of_two_calls_that_go_on_from_one_save_only_the_first_is_kept(void **state)
{
    StoreFixture *f = *state;
    KeptList list = {id_new(clock_now_us()), 0, BYTES("a"), BYTES("b")};
    bool is_saved = false;
    Error err;
    assert_ok(kept_list_save(f->db, &list, NULL, 0, &is_saved, &err));
    assert_ok(kept_list_load(f->db, &list, 0, f->arena, &err));
    assert_ok(kept_list_save(f->db, &list, NULL, 0, &is_saved, &err));
    assert_true(is_saved);
    assert_ok(kept_list_save(f->db, &list, NULL, 0, &is_saved, &err));
    assert_false(is_saved);
}

static void a_caller_that_wants_all_of_too_many_causes_is_told_so_in_the_end(void **state)
{
    StoreFixture *f = *state;
    store_letters(f, 1);
    fixture_number(f, "WITH causes AS (INSERT INTO cause (id, origin, algorithm, reason, type, "
                      "code, frame, title, pattern)"
                      " SELECT n, (SELECT id FROM origin), 2, 0, '', '', '', '', '' FROM "
                      "generate_series(1, 100000) n),"
                      " counters AS (INSERT INTO folded_counter (cause, letters, month, state)"
                      " SELECT n, 2, 1, 1 FROM generate_series(1, 100000) n) SELECT 1");
    ListCausesRequest request = LIST_CAUSES_REQUEST__INIT;
    request.page_size = PAGE_SIZE_MAX;
    size_t listed = 0;
    Error err;
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        ListCausesResponse page;
        more = ask(f, &request, arena, &page, &err);
        listed += page.n_causes;
        assert_string_not_equal(request.page_token, "");
    }
    assert_int_equal(listed, LISTED_CAUSES_MAX);
    assert_int_equal(err.code, ERROR_TOO_LARGE);
}

static void past_their_limits_causes_and_values_are_left_out_whole(void **state)
{
    Arena *arena = *state;
    CauseSummary *summary = PROTO_NEW(arena, cause_summary);
    Split split = {.kind = SPLIT_BY_CONSUMER};
    g_autoptr(CauseGroups) groups = cause_groups_new(arena, &split, (CauseCounts){0}, summary);
    Letter *letter = letter_new(arena);
    letter->state = STATE__STATE_OPEN;
    const char *consumers[] = {"a", "b", "c", "a"};
    for (size_t i = 0; i < G_N_ELEMENTS(consumers); i++) {
        g_autoptr(Arena) scratch = arena_new();
        letter->origin->consumer = bytes_of_string(consumers[i]);
        for (int64_t cause = 0; cause <= LISTED_CAUSES_MAX; cause++)
            cause_groups_add(groups, scratch, cause, letter);
    }

    CauseCounts rows = cause_groups_sorted(groups, CAUSE_ORDER__CAUSE_ORDER_UNSPECIFIED, SIZE_MAX);
    assert_int_equal(rows.count, LISTED_CAUSES_MAX + LISTED_SPLITS_MAX);
    for (size_t i = 0; i < rows.count; i++)
        assert_int_equal(rows.items[i].total, ((uint64_t[]){4, 2, 1})[i % 3]);
    assert_true(summary->has_more_causes);
    assert_int_equal(summary->total_count, 4 * (LISTED_CAUSES_MAX + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_scan_of_many_calls_gives_each_count_once_although_calls_are_retried),
        STORE_TEST(a_token_serves_only_its_own_request_and_expires),
        STORE_TEST(of_two_calls_that_go_on_from_one_save_only_the_first_is_kept),
        STORE_TEST(a_caller_that_wants_all_of_too_many_causes_is_told_so_in_the_end),
        ARENA_TEST(past_their_limits_causes_and_values_are_left_out_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
