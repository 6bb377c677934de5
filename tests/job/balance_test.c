/* job/balance_test.c: the line of each kind of letter. */
#include "job/balance.h"

#include "protobuf/proto.h"
#include "support/test.h"

#define KIND(name) BALANCE_KIND__BALANCE_KIND_##name

enum {
    SUCCESSOR = 1,
    COMPENSATED = 2,
    CONFIRMED = 4
};

static void each_letter_is_on_the_line_that_says_most_about_it(void **state)
{
    static const struct {
        State state;
        Doubt doubt;
        unsigned facts;
        BalanceKind kind;
    } rows[] = {
        {STATE__STATE_OPEN, 0, 0, KIND(NOT_SENT)},
        {STATE__STATE_OPEN, DOUBT__DOUBT_POSSIBLE_REDELIVERY, 0, KIND(NOT_SENT)},
        {STATE__STATE_OPEN, 0, SUCCESSOR, KIND(DIED_AGAIN)},
        {STATE__STATE_OPEN, DOUBT__DOUBT_EARLIER_SUCCESS, SUCCESSOR, KIND(DIED_AGAIN)},
        {STATE__STATE_OPEN, DOUBT__DOUBT_UNCONFIRMED_PUBLISH, SUCCESSOR, KIND(IN_DOUBT)},
        {STATE__STATE_OPEN, DOUBT__DOUBT_POSSIBLE_EVICTION, 0, KIND(IN_DOUBT)},
        {STATE__STATE_OPEN, DOUBT__DOUBT_UNCONFIRMED_COMPENSATION, 0, KIND(IN_DOUBT)},
        {STATE__STATE_REPLAYING, 0, 0, KIND(SENDING)},
        {STATE__STATE_REPLAYED, 0, SUCCESSOR, KIND(UNCONFIRMED)},
        {STATE__STATE_REPLAYED, 0, CONFIRMED, KIND(SUCCEEDED)},
        {STATE__STATE_DISCARDED, 0, CONFIRMED, KIND(SUCCEEDED)},
        {STATE__STATE_DIED_AGAIN, 0, CONFIRMED, KIND(DIED_AGAIN)},
        {STATE__STATE_DISCARDED, 0, SUCCESSOR, KIND(DISCARDED)},
        {STATE__STATE_DISCARDED, 0, COMPENSATED, KIND(COMPENSATED)},
        {STATE__STATE_RETURNED, 0, 0, KIND(RETURNED)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Letter *letter = letter_new(*state);
        letter->state = rows[i].state;
        letter->doubt = rows[i].doubt;
        letter->confirmation = rows[i].facts & CONFIRMED ? PROTO_NEW(*state, confirmation) : NULL;
        ChainEnd end = {letter, rows[i].facts & SUCCESSOR, rows[i].facts & COMPENSATED};
        assert_row(i, balance_kind_of(&end), rows[i].kind);
    }
    assert_int_equal(balance_kind_of(&(ChainEnd){0}), KIND(GONE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_letter_is_on_the_line_that_says_most_about_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
