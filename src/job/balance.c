/* job/balance.c: every state has one line. */
#include "job/balance.h"

#define KIND(name) BALANCE_KIND__BALANCE_KIND_##name

static BalanceKind kind_of_open(const ChainEnd *end)
{
    Doubt doubt = end->letter->doubt;
    if (doubt == DOUBT__DOUBT_UNCONFIRMED_PUBLISH || doubt == DOUBT__DOUBT_POSSIBLE_EVICTION ||
        doubt == DOUBT__DOUBT_UNCONFIRMED_COMPENSATION)
        return KIND(IN_DOUBT);
    return end->is_successor ? KIND(DIED_AGAIN) : KIND(NOT_SENT);
}

BalanceKind balance_kind_of(const ChainEnd *end)
{
    const Letter *letter = end->letter;
    if (!letter)
        return KIND(GONE);
    /* It has died this moment, or in the store that it was imported from. */
    if (letter->state == STATE__STATE_DIED_AGAIN)
        return KIND(DIED_AGAIN);
    if (letter->confirmation)
        return KIND(SUCCEEDED);
    switch (letter->state) {
    case STATE__STATE_REPLAYING:
        return KIND(SENDING);
    case STATE__STATE_REPLAYED:
        return KIND(UNCONFIRMED);
    case STATE__STATE_RETURNED:
        return KIND(RETURNED);
    case STATE__STATE_DISCARDED:
        return end->was_compensated ? KIND(COMPENSATED) : KIND(DISCARDED);
    default:
        return kind_of_open(end);
    }
}
