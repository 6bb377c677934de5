/* letter/state_test.c: every event in every state. */
#include "letter/state.h"

#include "support/test.h"

/* For open, replaying, replayed, died again, discarded and back on its queue: the state after, or
 * "-" if it is refused. A held letter was discarded before. */
static void each_event_leads_from_each_state_as_listed(G_GNUC_UNUSED void **state)
{
    static const char letters[] = "?oHRXDB";
    static const struct {
        LetterEvent event;
        const char *after;
    } rows[] = {
        {LETTER_CLAIMED, "H-H-HH"},
        {LETTER_NOT_SENT, "-D-X--"},
        {LETTER_PUBLISHED, "-R-X--"},
        {LETTER_RETURNED, "-B-X--"},
        {LETTER_PUBLISH_UNANSWERED, "-o-X--"},
        {LETTER_COMPENSATED, "-D-X--"},
        {LETTER_COMPENSATION_UNANSWERED, "-o-X--"},
        {LETTER_MAYBE_EVICTED, "-ooX-o"},
        {LETTER_DIED_AGAIN, "XXX-XX"},
        {LETTER_DRAINED_AGAIN, "B----B"},
        {LETTER_DISCARDED, "D-----"},
        {LETTER_REOPENED, "----o-"},
        {LETTER_CONFIRMED_BY_CONSUMER, "RRRXRB"},
        {LETTER_CONFIRMED_BY_OPERATOR, "D-R-DB"},
        {LETTER_CONFIRMATION_WITHDRAWN, "------"},
        {LETTER_DOUBTED, "o-R-DB"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        char after[] = "------";
        for (State from = STATE__STATE_OPEN; from <= STATE__STATE_RETURNED; from++) {
            LetterStatus status = {
                .state = from, .prior_state = STATE__STATE_DISCARDED, .revision = 7};
            if (!letter_allows(&status, rows[i].event))
                continue;
            letter_apply(&status, rows[i].event);
            assert_int_equal(status.revision, 8);
            after[from - 1] = letters[status.state];
        }
        assert_string_equal(after, rows[i].after);
    }
}

static void only_an_outcome_changes_a_doubt(G_GNUC_UNUSED void **state)
{
    static const struct {
        LetterEvent event;
        Doubt doubt;
        bool may_be_sent;
    } rows[] = {
        {LETTER_NOT_SENT, DOUBT__DOUBT_POSSIBLE_REDELIVERY, false},
        {LETTER_PUBLISHED, DOUBT__DOUBT_UNSPECIFIED, true},
        {LETTER_PUBLISH_UNANSWERED, DOUBT__DOUBT_UNCONFIRMED_PUBLISH, true},
        {LETTER_COMPENSATED, DOUBT__DOUBT_UNSPECIFIED, false},
        {LETTER_COMPENSATION_UNANSWERED, DOUBT__DOUBT_UNCONFIRMED_COMPENSATION, false},
        {LETTER_MAYBE_EVICTED, DOUBT__DOUBT_POSSIBLE_EVICTION, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        LetterStatus status = {.state = STATE__STATE_OPEN,
                               .doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY};
        letter_apply(&status, LETTER_CLAIMED);
        letter_apply(&status, rows[i].event);
        assert_row(i, status.doubt, rows[i].doubt);
        assert_row(i, letter_may_be_sent(status.state, status.doubt), rows[i].may_be_sent);
    }
}

static void a_confirmed_letter_is_never_claimed_or_opened(G_GNUC_UNUSED void **state)
{
    for (LetterEvent event = 0; event <= LETTER_DOUBTED; event++) {
        LetterStatus status = {.state = STATE__STATE_REPLAYING, .prior_state = STATE__STATE_OPEN};
        letter_apply(&status, LETTER_CONFIRMED_BY_CONSUMER);
        if (event == LETTER_CONFIRMATION_WITHDRAWN || !letter_allows(&status, event))
            continue;
        letter_apply(&status, event);
        assert_row(event, status.state,
                   event == LETTER_DIED_AGAIN ? STATE__STATE_DIED_AGAIN : STATE__STATE_REPLAYED);
        assert_true(letter_may_be_processed(&status) && !status.doubt);
        assert_false(letter_allows(&status, LETTER_CLAIMED));
    }
}

static void withdrawing_a_confirmation_brings_back_what_is_known(G_GNUC_UNUSED void **state)
{
    static const struct {
        LetterEvent meanwhile;
        State state;
        Doubt doubt;
    } rows[] = {
        {LETTER_PUBLISH_UNANSWERED, STATE__STATE_OPEN, DOUBT__DOUBT_UNCONFIRMED_PUBLISH},
        {LETTER_PUBLISHED, STATE__STATE_REPLAYED, DOUBT__DOUBT_UNSPECIFIED},
        {LETTER_DIED_AGAIN, STATE__STATE_DIED_AGAIN, DOUBT__DOUBT_UNSPECIFIED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        LetterStatus status = {.state = STATE__STATE_REPLAYING, .prior_state = STATE__STATE_OPEN};
        letter_apply(&status, LETTER_CONFIRMED_BY_CONSUMER);
        letter_apply(&status, rows[i].meanwhile);
        letter_apply(&status, LETTER_CONFIRMATION_WITHDRAWN);
        assert_row(i, status.state, rows[i].state);
        assert_row(i, status.doubt, rows[i].doubt);
        assert_false(letter_may_be_processed(&status));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_event_leads_from_each_state_as_listed),
        ARENA_TEST(only_an_outcome_changes_a_doubt),
        ARENA_TEST(a_confirmed_letter_is_never_claimed_or_opened),
        ARENA_TEST(withdrawing_a_confirmation_brings_back_what_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
