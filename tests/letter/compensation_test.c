/* letter/compensation_test.c: what each answer of a webhook does to a letter, and when. */
#include "letter/compensation.h"
#include "support/test.h"

#define IN(name) STATE__STATE_##name
#define NO_DOUBT DOUBT__DOUBT_UNSPECIFIED
#define UNCONFIRMED DOUBT__DOUBT_UNCONFIRMED_COMPENSATION

static void only_a_status_that_says_so_is_a_refusal(void **state G_GNUC_UNUSED)
{
    static const long statuses[][8] = {
        [POST_ACCEPTED] = {200, 201, 202, 204},
        [POST_REFUSED] = {301, 308, 400, 401, 404, 429, 501, 503},
        [POST_UNANSWERED] = {100, 302, 303, 409, 500, 502, 504, 524},
    };
    for (size_t outcome = 0; outcome < G_N_ELEMENTS(statuses); outcome++)
        for (size_t i = 0; i < G_N_ELEMENTS(*statuses) && statuses[outcome][i]; i++)
            assert_int_equal(post_outcome_of_status(statuses[outcome][i]), outcome);
}

static void an_attempt_claims_only_the_letter_that_was_judged(void **state G_GNUC_UNUSED)
{
    static const struct {
        CompensationStatus compensation;
        State state;
        Doubt doubt;
        uint32_t revision;
        bool claims;
    } cases[] = {
        {{1, 0, false}, IN(OPEN), NO_DOUBT, 1, true},
        {{1, 0, false}, IN(OPEN), NO_DOUBT, 2, false},
        {{1, 0, false}, IN(OPEN), UNCONFIRMED, 1, false},
        {{1, 0, false}, IN(REPLAYING), NO_DOUBT, 2, false},
        {{1, 1, true}, IN(REPLAYING), NO_DOUBT, 2, false},
        {{3, 1, false}, IN(OPEN), NO_DOUBT, 3, true},
        {{3, 1, false}, IN(OPEN), UNCONFIRMED, 3, true},
        {{3, 1, false}, IN(OPEN), UNCONFIRMED, 4, true},
        {{3, 1, false}, IN(OPEN), UNCONFIRMED, 5, false},
        {{3, 1, false}, IN(OPEN), DOUBT__DOUBT_POSSIBLE_REDELIVERY, 4, false},
        {{3, 1, false}, IN(DISCARDED), NO_DOUBT, 4, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        LetterStatus letter = {
            .state = cases[i].state, .doubt = cases[i].doubt, .revision = cases[i].revision};
        if (compensation_may_claim(&cases[i].compensation, &letter) != cases[i].claims)
            fail_msg("case %zu", i);
    }
}

static void
an_outcome_never_clears_a_doubt_or_a_later_hold_unless_it_accepts(void **state G_GNUC_UNUSED)
{
    /* The latest attempt is the second. */
    static const struct {
        State state;
        Doubt doubt;
        unsigned attempt;
        PostOutcome outcome;
        State new_state;
        Doubt new_doubt;
    } cases[] = {
        {IN(REPLAYING), NO_DOUBT, 2, POST_ACCEPTED, IN(DISCARDED), NO_DOUBT},
        {IN(REPLAYING), NO_DOUBT, 2, POST_REFUSED, IN(OPEN), NO_DOUBT},
        {IN(REPLAYING), NO_DOUBT, 2, POST_UNANSWERED, IN(OPEN), UNCONFIRMED},
        {IN(REPLAYING), UNCONFIRMED, 2, POST_REFUSED, IN(OPEN), UNCONFIRMED},
        {IN(REPLAYING), UNCONFIRMED, 2, POST_ACCEPTED, IN(DISCARDED), NO_DOUBT},
        {IN(REPLAYING), UNCONFIRMED, 1, POST_REFUSED, IN(REPLAYING), UNCONFIRMED},
        {IN(REPLAYING), UNCONFIRMED, 1, POST_UNANSWERED, IN(REPLAYING), UNCONFIRMED},
        {IN(REPLAYING), UNCONFIRMED, 1, POST_ACCEPTED, IN(DISCARDED), NO_DOUBT},
        {IN(OPEN), UNCONFIRMED, 2, POST_REFUSED, IN(OPEN), UNCONFIRMED},
        {IN(OPEN), UNCONFIRMED, 2, POST_ACCEPTED, IN(DISCARDED), NO_DOUBT},
        {IN(REPLAYED), NO_DOUBT, 2, POST_ACCEPTED, IN(REPLAYED), NO_DOUBT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        LetterStatus letter = {
            .state = cases[i].state, .doubt = cases[i].doubt, .prior_state = IN(OPEN)};
        CompensationStatus compensation = {0, 2, .held = letter.state == IN(REPLAYING)};
        PostEvents events =
            compensation_events(&compensation, &letter, cases[i].attempt, cases[i].outcome);
        for (size_t n = 0; n < events.count; n++)
            letter_apply(&letter, events.items[n]);
        if (letter.state != cases[i].new_state || letter.doubt != cases[i].new_doubt)
            fail_msg("case %zu", i);
    }
}

static void a_late_acceptance_does_not_end_a_jobs_hold(void **state G_GNUC_UNUSED)
{
    LetterStatus letter = {.state = IN(REPLAYING), .doubt = UNCONFIRMED, .revision = 4};
    CompensationStatus compensation = {.revision = 3, .attempts = 1};
    assert_int_equal(compensation_events(&compensation, &letter, 1, POST_ACCEPTED).count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_status_that_says_so_is_a_refusal),
        cmocka_unit_test(an_attempt_claims_only_the_letter_that_was_judged),
        cmocka_unit_test(an_outcome_never_clears_a_doubt_or_a_later_hold_unless_it_accepts),
        cmocka_unit_test(a_late_acceptance_does_not_end_a_jobs_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
