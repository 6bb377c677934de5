/* job/hazard_test.c: what leaves a letter out, and what lets it through. */
#include "job/hazard.h"

#include "support/short_letter.h"
#include "support/test.h"

#define OMITTED(name) OMISSION_REASON__OMISSION_REASON_##name

static Accepted accepting(const char *word)
{
    Inclusion inclusion;
    Error err;
    assert_ok(hazard_parse(word, &inclusion, &err));
    return hazards_accepted(&inclusion, 1);
}

static void only_its_own_word_sends_a_letter_with_a_hazard(void **state)
{
    static const struct {
        State state;
        Doubt doubt;
        uint32_t replays;
        OmissionReason reason;
        const char *word; /* NULL when nothing sends it. */
    } rows[] = {
        {STATE__STATE_REPLAYED, 0, 0, OMITTED(REPLAYED), "replayed"},
        {STATE__STATE_DISCARDED, 0, 0, OMITTED(DISCARDED), "Discarded"},
        {STATE__STATE_OPEN, DOUBT__DOUBT_POSSIBLE_EVICTION, 0, OMITTED(DOUBTFUL), "doubtful"},
        {STATE__STATE_OPEN, 0, 3, OMITTED(OVER_LIMIT), "over_limit"},
        {STATE__STATE_OPEN, DOUBT__DOUBT_COPY, 0, OMITTED(DEAD_COPY), "dead-copy"},
        {STATE__STATE_REPLAYING, 0, 0, OMITTED(REPLAYING), NULL},
        {STATE__STATE_DIED_AGAIN, 0, 0, OMITTED(DIED_AGAIN), NULL},
        {STATE__STATE_OPEN, 0, 2, OMITTED(UNSPECIFIED), NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Letter *letter = short_letter(*state, "");
        letter->state = rows[i].state;
        letter->doubt = rows[i].doubt;
        letter->replay_count = rows[i].replays;
        Accepted own = rows[i].word ? accepting(rows[i].word) : 0;
        assert_row(i, hazard_of_letter(letter, 3, ~own), rows[i].reason);
        assert_row(i, hazard_of_letter(letter, 3, own),
                   own ? OMITTED(UNSPECIFIED) : rows[i].reason);
    }
    assert_int_equal(hazard_of_letter(NULL, 3, ~0U), OMITTED(NOT_STORED));
}

static void a_letter_of_a_pulsar_batch_needs_a_sign_that_it_failed_itself(void **state)
{
    static const struct {
        const char *letter;
        bool is_reported;
        OmissionReason reason;
    } rows[] = {
        {"from=DLQ h.ORIGIN_MESSAGE_ID=(7,1,-1,0)", false, OMITTED(WHOLE_BATCH)},
        {"from=DLQ h.ORIGIN_MESSAGE_IDY_TIME=7:1:-1:2", false, OMITTED(WHOLE_BATCH)},
        {"from=DLQ h.ORIGIN_MESSAGE_ID=(7,1,3,-1)", false, 0},
        {"from=DLQ h.ORIGIN_MESSAGE_ID=7:1:3 h.REAL_SUBSCRIPTION=billing", false, 0},
        {"from=DLQ h.ORIGIN_MESSAGE_ID=7:1:3", false, OMITTED(WHOLE_BATCH)},
        {"from=DLQ h.ORIGIN_MESSAGE_ID=7:1:3", true, 0},
        {"from=DLQ h.ORIGIN_MESSAGE_ID=7:1:-1:2 h.RECONSUMETIMES=2", false, 0},
        {"from=DLQ h.ORIGIN_MESSAGE_ID=7:1:-1:2", true, 0},
        {"h.ORIGIN_MESSAGE_ID=7:1:-1:2", false, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Letter *letter = short_letter(*state, rows[i].letter);
        letter->message->pulsar = PROTO_NEW(*state, pulsar_properties);
        letter->reported_message = rows[i].is_reported ? letter->message : NULL;
        assert_row(i, hazard_of_letter(letter, 3, ~accepting("whole-batch")), rows[i].reason);
        assert_row(i, hazard_of_letter(letter, 3, accepting("whole-batch")), 0);
        assert_row(i, hazard_of_letter(letter, 3, hazards_waived_by_return()), 0);
    }
}

static void a_copy_minds_the_letters_state_only_on_its_way_to_the_origin(void **state)
{
    static const struct {
        State state;
        Doubt doubt;
        OmissionReason elsewhere;
        OmissionReason to_origin; /* Once copy-to-origin is named. */
    } rows[] = {
        {STATE__STATE_OPEN, 0, 0, 0},
        {STATE__STATE_REPLAYED, 0, 0, OMITTED(REPLAYED)},
        {STATE__STATE_REPLAYING, 0, 0, OMITTED(REPLAYING)},
        {STATE__STATE_OPEN, DOUBT__DOUBT_UNCONFIRMED_PUBLISH, 0, OMITTED(DOUBTFUL)},
        {STATE__STATE_OPEN, DOUBT__DOUBT_COPY, OMITTED(DEAD_COPY), OMITTED(DEAD_COPY)},
        {STATE__STATE_DIED_AGAIN, 0, OMITTED(DIED_AGAIN), OMITTED(DIED_AGAIN)},
    };
    Accepted named = accepting("copy-to-origin");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Letter *letter = short_letter(*state, "");
        letter->state = rows[i].state;
        letter->doubt = rows[i].doubt;
        assert_row(i, hazard_of_original(letter, 0), rows[i].elsewhere);
        assert_row(i, hazard_of_copy_to_origin(letter, 3, ~named), OMITTED(COPY_TO_ORIGIN));
        assert_row(i, hazard_of_copy_to_origin(letter, 3, named), rows[i].to_origin);
    }
    assert_int_equal(hazard_of_original(NULL, ~0U), OMITTED(NOT_STORED));
}

static void a_target_must_reach_only_those_who_failed_and_leave_a_way_back(void **state)
{
    static const char *groups[] = {"connect-sink", "ledger", "mail"};
    static const char *durable[] = {"ledger:books"};
    static const struct {
        TargetReach reach;
        const char *letter;
        OmissionReason reason;
    } rows[] = {
        {{0}, "consumer=ledger", OMITTED(UNSPECIFIED)},
        {{groups + 1, .reader_count = 1}, "consumer=ledger", OMITTED(UNSPECIFIED)},
        {{groups + 1, .reader_count = 1}, "", OMITTED(UNSPECIFIED)},
        {{groups, .reader_count = 1}, "consumer=sink", OMITTED(UNSPECIFIED)},
        {{groups + 2, .reader_count = 1}, "consumer=ledger queue=elsewhere", OMITTED(UNSPECIFIED)},
        {{durable, .reader_count = 1}, "consumer=ledger", OMITTED(UNSPECIFIED)},
        {{durable, .reader_count = 1}, "consumer=books", OMITTED(UNSPECIFIED)},
        {{durable, .reader_count = 1}, "consumer=mail", OMITTED(FAN_OUT)},
        {{groups + 2, .reader_count = 1}, "consumer=ledger", OMITTED(FAN_OUT)},
        {{groups + 1, .reader_count = 2}, "consumer=ledger", OMITTED(FAN_OUT)},
        {{.unseen_readers = "it lists none"}, "", OMITTED(FAN_OUT)},
        {{.no_way_back = "grant it"}, "", OMITTED(NO_WAY_BACK)},
        {{.dead_end = "drain it"}, "", OMITTED(NO_WAY_BACK)},
    };
    const Origin *target = short_letter(*state, "")->origin;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Letter *letter = short_letter(*state, rows[i].letter);
        Accepted own =
            accepting(rows[i].reason == OMITTED(NO_WAY_BACK) ? "no-way-back" : "fan-out");
        assert_row(i, hazard_of_target(&rows[i].reach, letter, target, ~own), rows[i].reason);
        assert_row(i, hazard_of_target(&rows[i].reach, letter, target, own), OMITTED(UNSPECIFIED));
    }
}

static void a_hazard_is_told_with_its_remedy(void **state)
{
    const char *groups[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"};
    TargetReach reach = {groups, G_N_ELEMENTS(groups), "others may", .no_way_back = "grant it"};
    const Origin *target = short_letter(*state, "")->origin;
    Inclusion ignored;
    Error err;

    assert_true(g_str_has_suffix(omission_text_for(*state, OMITTED(FAN_OUT), &reach, target),
                                 "(--include fan-out). pay on rabbit: it is read by a, b, c, d, e, "
                                 "f, g, h, i, j and 2 more, and others may"));
    assert_string_equal(omission_text_for(*state, OMITTED(NO_WAY_BACK), &reach, target),
                        "no-way-back: a retry or a second death could be lost (--include "
                        "no-way-back). pay on rabbit: grant it");
    assert_false(hazard_parse("all", &ignored, &err));
    assert_string_equal(
        err.message,
        "takes replayed, discarded, doubtful, over-limit, fan-out, "
        "no-way-back, returned, copy-to-origin, dead-copy or whole-batch, not \"all\"");
}

static void nothing_sends_a_letter_to_a_queue_that_a_pattern_drains(void **state)
{
    TargetReach reach = {.is_drained = true};
    const Letter *letter = short_letter(*state, "");

    assert_int_equal(hazard_of_target(&reach, letter, letter->origin, ~0U),
                     OMITTED(TARGET_DRAINED));
    assert_string_equal(omission_text_for(*state, OMITTED(TARGET_DRAINED), &reach, letter->origin),
                        "dlo itself drains the target (--to QUEUE)");
}

static void a_return_is_not_offered_flags_that_it_refuses(void **state G_GNUC_UNUSED)
{
    static const OmissionReason reasons[] = {OMITTED(UNKNOWN_BROKER), OMITTED(TARGET_DRAINED)};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        assert_non_null(g_strrstr(omission_text_in_job(reasons[i], false), "(--"));
        assert_null(g_strrstr(omission_text_in_job(reasons[i], true), "(--"));
    }
}

static void a_report_speaks_only_for_its_own_queue(void **state)
{
    const Origin *target = short_letter(*state, "")->origin;
    Letter *drained = short_letter(*state, "from=dead");

    assert_true(target_reported_letter(target, short_letter(*state, "")));
    assert_false(target_reported_letter(target, short_letter(*state, "queue=other")));
    assert_false(target_reported_letter(target, drained));
    drained->reported_message = drained->message;
    assert_true(target_reported_letter(target, drained));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_its_own_word_sends_a_letter_with_a_hazard),
        ARENA_TEST(a_letter_of_a_pulsar_batch_needs_a_sign_that_it_failed_itself),
        ARENA_TEST(a_copy_minds_the_letters_state_only_on_its_way_to_the_origin),
        ARENA_TEST(a_target_must_reach_only_those_who_failed_and_leave_a_way_back),
        ARENA_TEST(a_hazard_is_told_with_its_remedy),
        ARENA_TEST(nothing_sends_a_letter_to_a_queue_that_a_pattern_drains),
        ARENA_TEST(a_return_is_not_offered_flags_that_it_refuses),
        ARENA_TEST(a_report_speaks_only_for_its_own_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
