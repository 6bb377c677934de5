/* letter/compensation.c: a letter that may have been refunded is never plainly open. */
#include "letter/compensation.h"

PostOutcome post_outcome_of_status(long http_status)
{
    switch (http_status) {
    case 301:
    case 307:
    case 308:
    case 501:
    case 503:
        return POST_REFUSED;
    case 409: /* The usual answer to an id that is being processed, or was. */
        return POST_UNANSWERED;
    default:
        return http_status / 100 == 2   ? POST_ACCEPTED
               : http_status / 100 == 4 ? POST_REFUSED
                                        : POST_UNANSWERED;
    }
}

bool compensation_may_claim(const CompensationStatus *compensation, const LetterStatus *letter)
{
    if (compensation->held || letter->state != STATE__STATE_OPEN)
        return false;
    /* Before the first attempt, a letter's second part has it matched afresh. */
    if (compensation->attempts == 0)
        return letter->revision == compensation->revision && !letter->doubt;
    /* Later it does not, so one change is allowed. An operator or a job takes two to leave the
     * letter open. */
    return (letter->revision == compensation->revision ||
            letter->revision == compensation->revision + 1) &&
           (!letter->doubt || letter->doubt == DOUBT__DOUBT_UNCONFIRMED_COMPENSATION);
}

PostEvents compensation_events(const CompensationStatus *compensation, const LetterStatus *letter,
                               unsigned attempt, PostOutcome outcome)
{
    static const LetterEvent events[] = {[POST_ACCEPTED] = LETTER_COMPENSATED,
                                         [POST_REFUSED] = LETTER_NOT_SENT,
                                         [POST_UNANSWERED] = LETTER_COMPENSATION_UNANSWERED};
    LetterEvent event = events[outcome];
    /* An acceptance settles it, whichever attempt got it. Nothing else ends a later one's hold. */
    if (compensation->held && letter_allows(letter, event) &&
        (attempt == compensation->attempts || outcome == POST_ACCEPTED))
        return (PostEvents){{event}, 1};
    if (outcome == POST_ACCEPTED && compensation_may_claim(compensation, letter))
        return (PostEvents){{LETTER_CLAIMED, event}, 2};
    return (PostEvents){0};
}
