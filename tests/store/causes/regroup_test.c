/* Letters that a regroup has read, and that change before it moves them. */
#include "base/clock.h"
#include "base/failpoint.h"
#include "store/causes/regroup.h"
#include "store/letters/triage.h"
#include "support/store_fixture.h"

#include <string.h>

static void group_by_task(StoreFixture *f)
{
    GroupingRule *rule = ARENA_NEW(f->arena, GroupingRule, 1);
    Error err;
    *rule = (GroupingRule){
        .by.count = 1, .query = fixture_query(f, ""), .fields = ARENA_NEW(f->arena, Field, 1)};
    assert_true(field_parse(f->arena, "body./task", NULL, rule->fields, &err));
    f->config->grouping = (Grouping){rule, 1};
}

static Regroup regroup_new(StoreFixture *f)
{
    return (Regroup){
        f->config,         false,    id_new(clock_now_us()),
        AUDIT_ENTRY__INIT, f->arena, .out = PROTO_NEW(f->arena, regroup_letters_response)};
}

static const RegroupLettersResponse *move(StoreFixture *f, Found found)
{
    Regroup regroup = regroup_new(f);
    Error err;
    assert_ok(regroup_letters(f->db, &regroup, found.letters, found.count, &err));
    fixture_check_counters(f);
    return regroup.out;
}

static void a_letter_is_counted_in_the_state_that_it_has_by_then(void **state)
{
    StoreFixture *f = *state;
    Receipt *stored = STORE(f, fixture_report(f, "tasks", "no", "{\"task\": \"pay\"}"),
                            fixture_report(f, "tasks", "no", "{\"task\": \"mail\"}"));
    group_by_task(f);
    Found read = fixture_search(f, "", true, 10);
    size_t changed = 0;
    Error err;
    assert_ok(triage_apply(
        f->db, &(Triage){&triage_discard, id_new(clock_now_us()), "ana", "", .note = ""},
        &stored[0].id, 1, &changed, &err));

    assert_int_equal(move(f, read)->count, 2);
    assert_int_equal(fixture_get(f, stored[0].id)->state, STATE__STATE_DISCARDED);
    assert_int_equal(fixture_get(f, stored[1].id)->revision, 1);
}

static void two_regroups_move_a_letter_once(void **state)
{
    StoreFixture *f = *state;
    STORE(f, fixture_report(f, "tasks", "no", "{\"task\": \"pay\"}"));
    group_by_task(f);
    Found read = fixture_search(f, "", true, 10);

    assert_int_equal(move(f, read)->count, 1);
    const RegroupLettersResponse *second = move(f, read);

    assert_int_equal(second->count, 0);
    assert_int_equal(second->unchanged_count, 1);
}

static void a_letter_that_got_its_report_keeps_the_cause_of_that(void **state)
{
    StoreFixture *f = *state;
    Id id = STORE(f, fixture_drained(f, "tasks", "{\"task\": \"pay\"}"))->id;
    group_by_task(f);
    Found read = fixture_search(f, "", true, 10);
    Receipt *report = STORE(f, fixture_report(f, "tasks", "no funds", "{\"task\": \"pay\"}"));
    assert_true(id_equal(report->id, id));

    assert_int_equal(move(f, read)->count, 0);
    assert_int_equal(fixture_number(f, "SELECT cause FROM letter"), report->cause);
}

static void a_chunk_that_fails_moves_nothing(void **state)
{
    StoreFixture *f = *state;
    Receipt *stored = STORE(f, fixture_report(f, "tasks", "no", "{\"task\": \"pay\"}"));
    group_by_task(f);
    Found read = fixture_search(f, "", true, 10);
    bool is_done = false;
    for (int spared = 0; !is_done; spared++) {
        g_autoptr(Db) db = NULL;
        Regroup regroup = regroup_new(f);
        Error err;
        assert_int_equal(fixture_number(f, "SELECT cause FROM letter"), stored->cause);
        assert_int_equal(fixture_number(f, "SELECT count(*) FROM cause"), 1);
        assert_ok(store_acquire(f->store, &db, &err) &&
                  failpoints_arm(arena_printf(f->arena, "store.statement=once@%d", spared), &err));
        is_done = regroup_letters(db, &regroup, read.letters, read.count, &err);
        assert_true(is_done || strstr(err.message, "failpoint store.statement"));
        assert_ok(failpoints_arm("store.statement=off", &err));
        assert_int_equal(fixture_number(f, "SELECT count(*) FROM audit"), is_done);
        fixture_check_counters(f);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_letter_is_counted_in_the_state_that_it_has_by_then),
        STORE_TEST(two_regroups_move_a_letter_once),
        STORE_TEST(a_letter_that_got_its_report_keeps_the_cause_of_that),
        STORE_TEST(a_chunk_that_fails_moves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
