/* letter/state.c: one row for each event. */
#include "letter/state.h"

#define FROM(state) (1U << STATE__STATE_##state)
/* A second death can be stored before its holder has recorded the publish. */
#define FROM_HELD (FROM(REPLAYING) | FROM(DIED_AGAIN))
#define FROM_IDLE (FROM(OPEN) | FROM(REPLAYED) | FROM(DISCARDED) | FROM(RETURNED))
#define PRIOR_STATE STATE__STATE_UNSPECIFIED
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
};

bool letter_allows(const LetterStatus *status, LetterEvent event)
{
    return transitions[event].from & (1U << status->state);
}

void letter_apply(LetterStatus *status, LetterEvent event)
{
    g_assert(letter_allows(status, event));
    status->revision++;
    /* A newer letter has the message, so nothing brings this one back. */
    if (status->state == STATE__STATE_DIED_AGAIN)
        return;
    if (event == LETTER_CLAIMED)
        status->prior_state = status->state;
    State to = transitions[event].to;
    status->state = to == PRIOR_STATE ? status->prior_state : to;
    if (transitions[event].doubt != SAME_DOUBT)
        status->doubt = (Doubt)transitions[event].doubt;
}

bool letter_may_be_sent(State state, Doubt doubt)
{
    return (1U << state) & (FROM(REPLAYING) | FROM(REPLAYED) | FROM(DIED_AGAIN)) ||
           doubt == DOUBT__DOUBT_UNCONFIRMED_PUBLISH || doubt == DOUBT__DOUBT_POSSIBLE_EVICTION;
}
