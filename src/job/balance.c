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

bool balance_prefers(const ChainEnd *end, const ChainEnd *other)
{
    static const int weights[BALANCE_KINDS] = {
        [KIND(IN_DOUBT)] = 9,  [KIND(SENDING)] = 8,     [KIND(DIED_AGAIN)] = 7,
        [KIND(NOT_SENT)] = 7,  [KIND(UNCONFIRMED)] = 6, [KIND(RETURNED)] = 5,
        [KIND(SUCCEEDED)] = 4, [KIND(COMPENSATED)] = 3, [KIND(GONE)] = 2,
        [KIND(DISCARDED)] = 1,
    };
    return weights[balance_kind_of(end)] > weights[balance_kind_of(other)];
}
