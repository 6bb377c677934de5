/* store/intake/intake_test.c: dedupe, pairing, second deaths and causes, on a real PostgreSQL. */
#include "base/clock.h"
#include "base/digest.h"
#include "letter/header.h"
#include "letter/identity/identity.h"
#include "store/causes/causes.h"
#include "store/letters/change.h"
#include "store/letters/triage.h"
#include "store/pg/statement.h"
#include "store/upkeep.h"
#include "support/store_fixture.h"

#define assert_same_id(a, b) assert_true(id_equal((a), (b)))
#define LETTERS(f) fixture_number((f), "SELECT count(*) FROM letter")

static Arrival *keyed(Arrival *arrival, Identity identity, const char *key)
{
    report_identify(arrival, bytes_of_string(key));
    arrival->identity = identity;
    return arrival;
}

static Arrival *with_id(Arrival *arrival, const char *message_id)
{
    arrival->letter->message->id = bytes_of_string(message_id);
    return arrival;
}

static Arrival *marked(StoreFixture *f, Arrival *arrival, Id letter)
{
    ReplayMark mark = {letter, id_new(clock_now_us()), 1};
    replay_mark_write(f->arena, arrival->letter->message, REPLAY_HEADER, &mark);
    return arrival;
}

/* As a job that sends its body unchanged. */
static void send_to(StoreFixture *f, Id id, const char *queue, State state)
{
    Origin target = {.broker = "rabbit", .queue = queue};
    Change changes[] = {
        {.event = LETTER_CLAIMED,
         .job = id_new(clock_now_us()),
         .target = &target,
         .digest = sent_digest_of(fixture_get(f, id)->message),
         .message_id = letter_message_id(fixture_get(f, id))},
        {.event = LETTER_PUBLISHED},
    };
    Tally *tally = tally_new(f->arena);
    size_t count = 0;
    Error err;
    assert_ok(db_begin(f->db, &err) &&
              change_lock(f->db, &id, 1, f->arena, &changes[0].status, &count, &err));
    changes[1].status = changes[0].status;
    for (size_t i = 0; changes[0].status->state != state; i++)
        assert_ok(change_apply(f->db, &changes[i], 1, tally, &err));
    assert_ok(tally_flush(f->db, tally, &err) && db_commit(f->db, &err));
}

static void discard(StoreFixture *f, Id id)
{
    Triage triage = {&triage_discard, id_new(clock_now_us()), "tester", "", .note = ""};
    size_t changed = 0;
    Error err;
    assert_ok(triage_apply(f->db, &triage, &id, 1, &changed, &err));
    assert_int_equal(changed, 1);
}

static void a_known_key_is_a_duplicate_within_a_batch_and_later(void **state)
{
    StoreFixture *f = *state;
    Arrival *report = keyed(fixture_report(f, "pay", "boom", "1"), IDENTITY_REPORTED, "k");
    Receipt *first = STORE(f, report, report);
    Receipt *later =
        STORE(f, keyed(fixture_report(f, "pay", "other", "1"), IDENTITY_REPORTED, "k"));

    assert_false(first[0].duplicate);
    assert_true(first[1].duplicate && later->duplicate);
    assert_same_id(first[1].id, first[0].id);
    assert_same_id(later->id, first[0].id);
    assert_int_equal(later->cause, first[0].cause);
    assert_int_equal(LETTERS(f), 1);
    fixture_check_counters(f);
}

static void equal_messages_are_both_kept_and_only_a_redelivery_is_doubtful(void **state)
{
    StoreFixture *f = *state;
    Receipt *fresh = STORE(f, keyed(fixture_drained(f, "pay", "1"), IDENTITY_FIRST, "k"),
                           keyed(fixture_drained(f, "pay", "1"), IDENTITY_FIRST, "k"));
    Receipt *again = STORE(f, keyed(fixture_drained(f, "pay", "1"), IDENTITY_POSSIBLE, "k"),
                           keyed(fixture_drained(f, "pay", "2"), IDENTITY_POSSIBLE, "new"));

    assert_int_equal(LETTERS(f), 4);
    assert_int_equal(fixture_get(f, fresh[1].id)->doubt, DOUBT__DOUBT_UNSPECIFIED);
    assert_int_equal(fixture_get(f, again[0].id)->doubt, DOUBT__DOUBT_POSSIBLE_REDELIVERY);
    assert_int_equal(fixture_get(f, again[1].id)->doubt, DOUBT__DOUBT_UNSPECIFIED);
}

static void a_commit_in_doubt_is_stored_once_whichever_way_it_went(void **state)
{
    StoreFixture *f = *state;
    Arrival *arrivals[] = {fixture_report(f, "pay", "boom", "1"),
                           fixture_report(f, "pay", "boom", "2")};
    Receipt committed = *STORE(f, arrivals[0]);
    Id first = committed.id;
    Id never = id_new(clock_now_us());
    Receipt lost = {.id = never, .minted = never, .doubted_batch = never};
    committed.doubted_batch = committed.minted;
    Error err;

    assert_ok(intake_store(f->intake, f->db, arrivals, (Receipt *[]){&committed, &lost}, 2, &err));

    assert_same_id(committed.id, first);
    assert_bytes(fixture_get(f, lost.id)->message->body, BYTES("2"));
    assert_int_equal(LETTERS(f), 2);
}

static void check_paired(StoreFixture *f, const Receipt *first, const Receipt *second)
{
    const Letter *letter = fixture_get(f, first->id);
    assert_same_id(second->id, first->id);
    assert_bytes(letter->failure->text, BYTES("boom"));
    assert_non_null(letter->source);
    assert_int_equal(cause_id_of(letter->cause_id),
                     STORE(f, fixture_report(f, "pay", "boom", "x"))->cause);
    assert_int_equal(letter->n_timeline, 2);
    fixture_check_counters(f);
}

static void a_report_and_a_drained_copy_are_one_letter_in_any_order(void **state)
{
    StoreFixture *f = *state;
    Receipt *report = STORE(f, fixture_report(f, "pay", "boom", "1"));
    check_paired(f, report, STORE(f, fixture_drained(f, "pay", "1")));
    Receipt *drained = STORE(f, fixture_drained(f, "pay", "2"));
    check_paired(f, drained, STORE(f, fixture_report(f, "pay", "boom", "2")));
    Receipt *both = STORE(f, fixture_drained(f, "pay", "3"), fixture_report(f, "pay", "boom", "3"));
    check_paired(f, &both[0], &both[1]);
}

static void equal_messages_pair_one_to_one(void **state)
{
    StoreFixture *f = *state;
    Arrival *report = fixture_report(f, "pay", "boom", "same");
    Arrival *drained = fixture_drained(f, "pay", "same");
    STORE(f, report, report);
    STORE(f, drained, drained, drained, drained, report);
    STORE(f, fixture_report(f, "refund", "boom", "same"),
          with_id(fixture_report(f, "pay", "boom", "same"), "m"));

    assert_int_equal(LETTERS(f), 6);
    assert_int_equal(fixture_search(f, "reason:rejected", false, 10).count, 1);
    fixture_check_counters(f);
}

static void a_second_part_never_reopens_and_its_key_finds_the_letter(void **state)
{
    StoreFixture *f = *state;
    Id id = STORE(f, fixture_drained(f, "pay", "1"))->id;
    discard(f, id);
    Arrival *report = keyed(fixture_report(f, "pay", "boom", "1"), IDENTITY_REPORTED, "k");
    STORE(f, report);

    assert_int_equal(fixture_get(f, id)->state, STATE__STATE_DISCARDED);
    assert_same_id(STORE(f, report)->id, id);
    fixture_check_counters(f);
}

static void nothing_pairs_or_repeats_after_its_window(void **state)
{
    StoreFixture *f = *state;
    Arrival *report = keyed(fixture_report(f, "pay", "boom", "1"), IDENTITY_REPORTED, "k");
    STORE(f, report);
    bool more = true;
    Error err;
    assert_ok(upkeep_expire(f->db, f->config, clock_now_us() + 8 * DAY_US, &more, &err));
    STORE(f, fixture_drained(f, "pay", "1"), report);
    assert_int_equal(LETTERS(f), 2);

    assert_ok(upkeep_expire(f->db, f->config, clock_now_us() + 91 * DAY_US, &more, &err));
    assert_false(more);
    assert_false(STORE(f, report)->duplicate);
}

static size_t plainly_open(StoreFixture *f)
{
    return fixture_search(f, "state:open -is:doubtful", false, 10).count;
}

static void a_half_that_comes_too_late_is_doubtful(void **state)
{
    StoreFixture *f = *state;
    f->config->pairing_window_us = 1;
    STORE(f, fixture_report(f, "pay", "boom", "1"));
    Receipt *late = STORE(f, fixture_drained(f, "pay", "1"), fixture_drained(f, "pay", "1"));

    assert_int_equal(fixture_get(f, late[0].id)->doubt, DOUBT__DOUBT_POSSIBLE_REDELIVERY);
    assert_int_equal(plainly_open(f), 2);
}

static void a_second_death_reported_without_mark_or_id_is_plainly_open_once(void **state)
{
    StoreFixture *f = *state;
    for (size_t order = 0; order < 4; order++) {
        const char *body = arena_printf(f->arena, "%zu", order);
        Arrival *report = fixture_report(f, "pay", "boom", body);
        Id first = STORE(f, report, fixture_drained(f, "pay", body))->id;
        send_to(f, first, "pay", STATE__STATE_REPLAYED);
        Arrival *halves[] = {report, marked(f, fixture_drained(f, "pay", body), first), report};
        fixture_store(f, &halves[order % 2], order < 2 ? 2 : 1);
        if (order >= 2)
            STORE(f, halves[order % 2 + 1]);
        assert_int_equal(plainly_open(f), order + 1);
    }
}

static void the_replay_of_a_reported_letter_may_die_in_a_drain_without_doubt(void **state)
{
    StoreFixture *f = *state;
    Id first = STORE(f, fixture_report(f, "pay", "boom", "1"))->id;
    send_to(f, first, "pay", STATE__STATE_REPLAYED);
    STORE(f, marked(f, fixture_drained(f, "pay", "1"), first));
    assert_int_equal(plainly_open(f), 1);
}

static void a_report_after_the_replay_pairs_only_when_its_time_says_so(void **state)
{
    StoreFixture *f = *state;
    Arrival *dated = with_id(fixture_report(f, "pay", "boom", "1"), "a");
    dated->letter->failure->time = timestamp_new(f->arena, clock_now_us() - SECOND_US);
    Receipt *first = STORE(f, with_id(fixture_drained(f, "pay", "1"), "a"),
                           with_id(fixture_drained(f, "pay", "1"), "b"));
    send_to(f, first[0].id, "pay", STATE__STATE_REPLAYED);
    send_to(f, first[1].id, "pay", STATE__STATE_REPLAYED);

    Receipt *late = STORE(f, dated, with_id(fixture_report(f, "pay", "boom", "1"), "b"));

    assert_same_id(late[0].id, first[0].id);
    assert_int_equal(fixture_get(f, first[0].id)->state, STATE__STATE_REPLAYED);
    assert_int_equal(fixture_get(f, late[1].id)->doubt, DOUBT__DOUBT_POSSIBLE_REDELIVERY);
    assert_int_equal(plainly_open(f), 0);
    fixture_check_counters(f);
}

static void
a_known_key_without_the_mark_is_a_second_death_if_it_failed_after_the_replay(void **state)
{
    StoreFixture *f = *state;
    Arrival *report =
        keyed(with_id(fixture_report(f, "pay", "boom", "1"), "m"), IDENTITY_REPORTED, "k");
    report->letter->failure->time = timestamp_new(f->arena, clock_now_us());
    Id first = STORE(f, report)->id;
    send_to(f, first, "pay", STATE__STATE_REPLAYED);
    assert_true(STORE(f, report)->duplicate);

    report->letter->failure->time = timestamp_new(f->arena, clock_now_us());
    Id second = STORE(f, keyed(report, IDENTITY_REPORTED, "k"))->id;

    assert_string_equal(fixture_get(f, second)->previous_id, id_format(f->arena, first));
    assert_same_id(STORE(f, report)->id, second);
    assert_int_equal(plainly_open(f), 1);
}

static void a_first_delivery_stored_after_its_redelivery_is_doubtful(void **state)
{
    StoreFixture *f = *state;
    STORE(f, keyed(fixture_drained(f, "pay", "1"), IDENTITY_POSSIBLE, "k"));
    STORE(f, keyed(fixture_drained(f, "pay", "1"), IDENTITY_FIRST, "k"));
    assert_int_equal(LETTERS(f), 2);
    assert_int_equal(plainly_open(f), 1);
}

static void a_second_death_is_linked_once_even_before_the_confirm(void **state)
{
    StoreFixture *f = *state;
    Id first = STORE(f, fixture_report(f, "pay", "boom", "1"))->id;
    send_to(f, first, "pay.fixed", STATE__STATE_REPLAYING);
    Receipt *back = STORE(f, marked(f, fixture_drained(f, "audit", "1"), first),
                          marked(f, fixture_drained(f, "pay.fixed", "1"), first),
                          marked(f, fixture_drained(f, "pay.fixed", "1"), first));

    const Letter *second = fixture_get(f, back[1].id);
    assert_string_equal(fixture_get(f, back[0].id)->previous_id, "");
    assert_string_equal(second->previous_id, id_format(f->arena, first));
    assert_int_equal(second->replay_count, 1);
    assert_int_equal(second->doubt, DOUBT__DOUBT_UNSPECIFIED);
    assert_int_equal(fixture_get(f, back[2].id)->doubt, DOUBT__DOUBT_POSSIBLE_REDELIVERY);
    assert_int_equal(fixture_get(f, first)->state, STATE__STATE_DIED_AGAIN);
    assert_string_equal(fixture_get(f, first)->timeline[1]->letter_id, second->id);
    fixture_check_counters(f);
}

static void a_report_without_the_mark_is_linked_by_message_id_and_still_pairs(void **state)
{
    StoreFixture *f = *state;
    Id first = STORE(f, with_id(fixture_report(f, "pay", "boom", "1"), "m"))->id;
    send_to(f, first, "pay", STATE__STATE_REPLAYED);
    Receipt *drained = STORE(f, marked(f, with_id(fixture_drained(f, "pay", "1"), "m"), first));
    Receipt *reports = STORE(f, with_id(fixture_report(f, "pay", "boom", "1"), "m"),
                             with_id(fixture_report(f, "refund", "boom", "1"), "m"));

    assert_same_id(reports[0].id, drained->id);
    assert_string_equal(fixture_get(f, reports[1].id)->previous_id, "");
    assert_int_equal(fixture_search(f, "queue:pay state:open", false, 10).count, 1);
}

static void keys_and_halves_that_schema_5_stored_still_hold(void **state)
{
    StoreFixture *f = *state;
    Arrival *report = keyed(fixture_report(f, "pay", "boom", "1"), IDENTITY_REPORTED, "k");
    Id first = STORE(f, report)->id;
    Id key = digest_id(DIGEST_OF(BYTES("rabbit"), BYTES("pay"), BYTES(""), BYTES("1")));
    Error err;
    assert_ok(db_script(f->db,
                        "UPDATE dedupe SET message = NULL, details = NULL, failure = NULL; DELETE "
                        "FROM unpaired",
                        &err) &&
              db_execute(f->db, "INSERT INTO unpaired_by_id VALUES ($1, 1, $2, $3)",
                         DB_VALUES(db_id(key), db_bound(first), db_id(first)), &err));

    Receipt *later =
        STORE(f, report, keyed(fixture_report(f, "pay", "boom", "2"), IDENTITY_REPORTED, "k"),
              fixture_drained(f, "pay", "1"));
    STORE(f, fixture_drained(f, "pay", "1"));

    assert_true(later[0].duplicate && !later[1].duplicate);
    assert_same_id(later[2].id, first);
    assert_int_equal(plainly_open(f), 3);
}

static void a_key_stays_as_long_as_one_that_derives_from_it(void **state)
{
    StoreFixture *f = *state;
    STORE(f, keyed(fixture_report(f, "pay", "boom", "1"), IDENTITY_REPORTED, "k"));
    int64_t between_us = clock_now_us();
    Arrival *second = keyed(fixture_report(f, "pay", "boom", "2"), IDENTITY_REPORTED, "k");
    STORE(f, second);
    bool more = true;
    Error err;

    assert_ok(
        upkeep_expire(f->db, f->config, between_us + f->config->dedupe_window_us, &more, &err));

    assert_true(STORE(f, second)->duplicate);
}

static void halves_with_equal_bodies_find_each_other_by_id_among_thousands(void **state)
{
    enum {
        HALVES = 1500
    };
    StoreFixture *f = *state;
    Arrival **reports = ARENA_NEW(f->arena, Arrival *, HALVES);
    Arrival **copies = ARENA_NEW(f->arena, Arrival *, HALVES);
    for (int i = 0; i < HALVES; i++) {
        reports[i] =
            with_id(fixture_report(f, "pay", "boom", "10"), arena_printf(f->arena, "%d", i));
        copies[i] = with_id(fixture_drained(f, "pay", "10"), arena_printf(f->arena, "%d", i + 1));
    }
    fixture_store(f, reports, HALVES);
    for (int i = 0; i < HALVES; i += 100)
        fixture_store(f, copies + i, 100);

    assert_int_equal(fixture_number(f, "SELECT count(*) FROM letter WHERE doubt = 0"), HALVES + 1);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM unpaired"), 2);
}

static void an_origin_past_its_limit_of_causes_overflows(void **state)
{
    StoreFixture *f = *state;
    f->config->limits.causes_per_origin = 2;
    Receipt *all =
        STORE(f, fixture_report(f, "pay", "apple", ""), fixture_report(f, "pay", "pear", ""),
              fixture_report(f, "pay", "plum", ""), fixture_report(f, "pay", "apple", ""));
    Receipt *later =
        STORE(f, fixture_report(f, "pay", "fig", ""), fixture_report(f, "pay", "pear", ""),
              fixture_report(f, "refund", "fig", ""));

    assert_int_equal(all[3].cause, all[0].cause);
    assert_int_equal(later[0].cause, all[2].cause);
    assert_int_equal(later[1].cause, all[1].cause);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM cause"), 4);
    fixture_check_counters(f);
}

static bool is_regressed(StoreFixture *f, int64_t id)
{
    Cause *cause = NULL;
    Error err;
    assert_ok(cause_get(f->db, id, f->arena, &cause, &err));
    return cause->regressed;
}

static void a_cause_regresses_only_when_it_had_no_open_letter(void **state)
{
    StoreFixture *f = *state;
    Arrival *report = fixture_report(f, "pay", "boom", "1");
    Receipt *first = STORE(f, report);
    Receipt *second = STORE(f, report);
    assert_false(is_regressed(f, first->cause));

    discard(f, first->id);
    discard(f, second->id);
    STORE(f, report, report);

    assert_true(is_regressed(f, first->cause));
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM event WHERE kind = 'regression'"), 1);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM event WHERE kind = 'new_cause'"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_known_key_is_a_duplicate_within_a_batch_and_later),
        STORE_TEST(equal_messages_are_both_kept_and_only_a_redelivery_is_doubtful),
        STORE_TEST(a_commit_in_doubt_is_stored_once_whichever_way_it_went),
        STORE_TEST(a_report_and_a_drained_copy_are_one_letter_in_any_order),
        STORE_TEST(equal_messages_pair_one_to_one),
        STORE_TEST(a_second_part_never_reopens_and_its_key_finds_the_letter),
        STORE_TEST(nothing_pairs_or_repeats_after_its_window),
        STORE_TEST(a_half_that_comes_too_late_is_doubtful),
        STORE_TEST(a_second_death_reported_without_mark_or_id_is_plainly_open_once),
        STORE_TEST(the_replay_of_a_reported_letter_may_die_in_a_drain_without_doubt),
        STORE_TEST(a_report_after_the_replay_pairs_only_when_its_time_says_so),
        STORE_TEST(a_known_key_without_the_mark_is_a_second_death_if_it_failed_after_the_replay),
        STORE_TEST(a_first_delivery_stored_after_its_redelivery_is_doubtful),
        STORE_TEST(a_second_death_is_linked_once_even_before_the_confirm),
        STORE_TEST(a_report_without_the_mark_is_linked_by_message_id_and_still_pairs),
        STORE_TEST(keys_and_halves_that_schema_5_stored_still_hold),
        STORE_TEST(a_key_stays_as_long_as_one_that_derives_from_it),
        STORE_TEST(halves_with_equal_bodies_find_each_other_by_id_among_thousands),
        STORE_TEST(an_origin_past_its_limit_of_causes_overflows),
        STORE_TEST(a_cause_regresses_only_when_it_had_no_open_letter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
