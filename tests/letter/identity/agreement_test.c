/* letter/identity/agreement_test.c: what two parts state, and what follows. */
#include "letter/identity/agreement.h"

#include "support/short_letter.h"
#include "support/test.h"

static void parts_agree_on_all_that_both_state_or_not_at_all(void **state)
{
    static const struct {
        const char *one;
        const char *other;
        Agreement agreement;
    } rows[] = {
        {"", "", AGREEMENT_FULL},
        {"id=m correlation=a", "id=m", AGREEMENT_FULL},
        {"", "consumer=ledger key=k", AGREEMENT_FULL},
        {"id=m queue=", "id=m", AGREEMENT_FULL},
        {"id=m offset=7", "offset=7", AGREEMENT_FULL},
        {"h.account=7", "n.account=7 h.other=x", AGREEMENT_FULL},
        {"h.traceparent=a n.x-retry-count=1", "h.traceparent=b n.x-retry-count=2", AGREEMENT_FULL},
        {"sent=100", "sent=900", AGREEMENT_FULL},
        {"", "body=11", AGREEMENT_NONE},
        {"id=m", "id=n", AGREEMENT_NONE},
        {"correlation=a", "correlation=b", AGREEMENT_NONE},
        {"id=m correlation=a", "id=m correlation=b", AGREEMENT_NONE},
        {"key=a", "key=b", AGREEMENT_NONE},
        {"offset=7", "offset=8", AGREEMENT_NONE},
        {"", "queue=refund", AGREEMENT_NONE},
        {"", "broker=kafka", AGREEMENT_NONE},
        {"h.account=a", "h.account=b", AGREEMENT_NONE},
        {"type=pay", "type=refund", AGREEMENT_NONE},
        {"id=m", "", AGREEMENT_UNSURE},
        {"", "broker=", AGREEMENT_UNSURE},
        {"", "queue=", AGREEMENT_UNSURE},
        {"id=m h.account=a", "id=m h.account=b", AGREEMENT_UNSURE},
        {"offset=7", "offset=7 body=10.0", AGREEMENT_UNSURE},
        {"consumer=ledger", "consumer=mail", AGREEMENT_UNSURE},
        {"routing-key=a", "routing-key=b", AGREEMENT_UNSURE},
        {"content-type=text", "content-type=json", AGREEMENT_UNSURE},
        {"sent=0", "sent=5000", AGREEMENT_UNSURE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Letter *one = short_letter(*state, rows[i].one);
        const Letter *other = short_letter(*state, rows[i].other);
        assert_row(i, letters_agree(one, other), rows[i].agreement);
        assert_row(i, letters_agree(other, one), rows[i].agreement);
    }
}

static void a_header_that_a_reporter_may_have_converted_says_nothing(void **state)
{
    Letter *raw = short_letter(*state, "h.version=\x01");
    raw->message->headers[0]->value_case = HEADER__VALUE_BYTES;
    assert_int_equal(letters_agree(raw, short_letter(*state, "n.version=1")), AGREEMENT_FULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(parts_agree_on_all_that_both_state_or_not_at_all),
        ARENA_TEST(a_header_that_a_reporter_may_have_converted_says_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
