/* letter/state.c: one row for each event. */
#include "letter/state.h"

#define FROM(state) (1U << STATE__STATE_##state)
/* A second death can be stored before its holder has recorded the publish. */
#define FROM_HELD (FROM(REPLAYING) | FROM(DIED_AGAIN))
#define FROM_IDLE (FROM(OPEN) | FROM(REPLAYED) | FROM(DISCARDED) | FROM(RETURNED))
#define PRIOR_STATE STATE__STATE_UNSPECIFIED
#define OWN_RULE STATE__STATE_UNSPECIFIED /* See letter_apply. */
#define SAME_DOUBT (-1)
#define NO_DOUBT DOUBT__DOUBT_UNSPECIFIED

static const struct {
    unsigned from;
    State to;
    int doubt;
} transitions[] = {
    [LETTER_CLAIMED] = {FROM_IDLE, STATE__STATE_REPLAYING, SAME_DOUBT},
    [LETTER_NOT_SENT] = {FROM_HELD, PRIOR_STATE, SAME_DOUBT},
    [LETTER_PUBLISHED] = {FROM_HELD, STATE__STATE_REPLAYED, NO_DOUBT},
    [LETTER_RETURNED] = {FROM_HELD, STATE__STATE_RETURNED, NO_DOUBT},
    [LETTER_PUBLISH_UNANSWERED] = {FROM_HELD, STATE__STATE_OPEN, DOUBT__DOUBT_UNCONFIRMED_PUBLISH},
    [LETTER_COMPENSATED] = {FROM_HELD, STATE__STATE_DISCARDED, NO_DOUBT},
    [LETTER_COMPENSATION_UNANSWERED] = {FROM_HELD, STATE__STATE_OPEN,
                                        DOUBT__DOUBT_UNCONFIRMED_COMPENSATION},
    [LETTER_MAYBE_EVICTED] = {FROM_HELD | FROM(REPLAYED) | FROM(RETURNED), STATE__STATE_OPEN,
                              DOUBT__DOUBT_POSSIBLE_EVICTION},
    [LETTER_DIED_AGAIN] = {FROM_IDLE | FROM(REPLAYING), STATE__STATE_DIED_AGAIN, NO_DOUBT},
    [LETTER_DRAINED_AGAIN] = {FROM(OPEN) | FROM(RETURNED), STATE__STATE_RETURNED, NO_DOUBT},
    [LETTER_DISCARDED] = {FROM(OPEN), STATE__STATE_DISCARDED, SAME_DOUBT},
    [LETTER_REOPENED] = {FROM(DISCARDED), STATE__STATE_OPEN, SAME_DOUBT},
    [LETTER_CONFIRMED_BY_CONSUMER] = {FROM_IDLE | FROM_HELD, OWN_RULE, NO_DOUBT},
    [LETTER_CONFIRMED_BY_OPERATOR] = {FROM_IDLE, OWN_RULE, NO_DOUBT},
    [LETTER_CONFIRMATION_WITHDRAWN] = {0, OWN_RULE, SAME_DOUBT},
    [LETTER_DOUBTED] = {FROM_IDLE, OWN_RULE, DOUBT__DOUBT_EARLIER_SUCCESS},
};

/* A confirmation can be stored before the letter's holder has recorded the publish. */
static bool ends_a_send(LetterEvent event)
{
    return event == LETTER_NOT_SENT || event == LETTER_PUBLISHED || event == LETTER_RETURNED ||
           event == LETTER_PUBLISH_UNANSWERED || event == LETTER_MAYBE_EVICTED;
}

bool letter_allows(const LetterStatus *status, LetterEvent event)
{
    if (status->success.by)
        return ends_a_send(event) || event == LETTER_CONFIRMATION_WITHDRAWN ||
               (event == LETTER_DIED_AGAIN && status->state != STATE__STATE_DIED_AGAIN);
    return transitions[event].from & (1U << status->state);
}

/* A letter that has succeeded is never open: it is replayed if it was sent, and else set aside. */
static void confirm(LetterStatus *status, Confirmer by)
{
    if (status->state == STATE__STATE_REPLAYING)
        status->success = (Success){by, STATE__STATE_OPEN, DOUBT__DOUBT_UNCONFIRMED_PUBLISH};
    else
        status->success = (Success){by, status->state, status->doubt};
    bool was_sent =
        by == CONFIRMER__CONFIRMER_CONSUMER || letter_may_be_sent(status->state, status->doubt);
    if (status->state != STATE__STATE_DIED_AGAIN && status->state != STATE__STATE_RETURNED)
        status->state = was_sent ? STATE__STATE_REPLAYED : STATE__STATE_DISCARDED;
    status->doubt = NO_DOUBT;
}

static void apply_after_success(LetterStatus *status, LetterEvent event)
{
    Success *success = &status->success;
    if (event == LETTER_CONFIRMATION_WITHDRAWN) {
        status->state = success->prior_state;
        status->doubt = success->prior_doubt;
        *success = (Success){0};
    } else if (event == LETTER_DIED_AGAIN) {
        status->state = STATE__STATE_DIED_AGAIN;
        *success = (Success){success->by, STATE__STATE_DIED_AGAIN, NO_DOUBT};
    } else if (event == LETTER_PUBLISHED && success->prior_state != STATE__STATE_DIED_AGAIN) {
        *success = (Success){success->by, STATE__STATE_REPLAYED, NO_DOUBT};
    }
}

void letter_apply(LetterStatus *status, LetterEvent event)
{
    g_assert(letter_allows(status, event));
    status->revision++;
    if (status->success.by) {
        apply_after_success(status, event);
        return;
    }
    if (event == LETTER_CONFIRMED_BY_CONSUMER || event == LETTER_CONFIRMED_BY_OPERATOR) {
        confirm(status, event == LETTER_CONFIRMED_BY_CONSUMER ? CONFIRMER__CONFIRMER_CONSUMER
                                                              : CONFIRMER__CONFIRMER_OPERATOR);
        return;
    }
    /* A newer letter has the message, so nothing brings this one back. */
    if (status->state == STATE__STATE_DIED_AGAIN)
        return;
    if (event == LETTER_CLAIMED)
        status->prior_state = status->state;
    State to = transitions[event].to;
    if (event != LETTER_DOUBTED)
        status->state = to == PRIOR_STATE ? status->prior_state : to;
    if (transitions[event].doubt != SAME_DOUBT)
        status->doubt = (Doubt)transitions[event].doubt;
}

bool state_is_handled(State state)
{
    return (1U << state) & (FROM(REPLAYED) | FROM(DIED_AGAIN) | FROM(DISCARDED) | FROM(RETURNED));
}

bool letter_may_be_sent(State state, Doubt doubt)
{
    return (1U << state) & (FROM(REPLAYING) | FROM(REPLAYED) | FROM(DIED_AGAIN)) ||
           doubt == DOUBT__DOUBT_UNCONFIRMED_PUBLISH || doubt == DOUBT__DOUBT_POSSIBLE_EVICTION;
}

bool letter_may_be_processed(const LetterStatus *status)
{
    return status->success.by || status->doubt == DOUBT__DOUBT_EARLIER_SUCCESS;
}

Success letter_success(const Letter *letter)
{
    const Confirmation *confirmation = letter->confirmation;
    return confirmation
               ? (Success){confirmation->by, confirmation->prior_state, confirmation->prior_doubt}
               : (Success){0};
}
