"""The ledger of the consumers with bad habits can fail, and a seed decides their habits."""

from dataclasses import replace
from itertools import islice

import pytest

from habits.ledger import FILTERED, PAYER, UNFILTERED, Books
from habits.payments import Dealer, Message, Payment
from harness.api import pb

BODY = b'{"order": "o1"}'
PAYMENT = Payment("o1", "twins", (Message(BODY),), 1, ("fail",), "rejected", None)
RESEND = [{"step": pb.STEP_REPLAY_IN_DOUBT}, {"step": pb.STEP_REPLAYED}]


def books_of(*done_by, payment=PAYMENT, consumers=(PAYER,)):
    books = Books(consumers)
    books.expect(payment)
    for consumer in done_by:
        books.process(consumer, "o1")
    return books


def letter(state=pb.STATE_REPLAYED, body=BODY, **fields):
    return pb.Letter(message={"body": body}, state=state, **fields)


@pytest.mark.parametrize(
    ("letters", "lost"),
    [
        ([], ["o1"]),
        ([letter(pb.STATE_REPLAYED)], ["o1"]),
        ([letter(pb.STATE_REPLAYING)], ["o1"]),
        ([letter(pb.STATE_DIED_AGAIN)], ["o1"]),
        ([letter(pb.STATE_DISCARDED)], ["o1"]),
        ([letter(pb.STATE_OPEN, b'{"order": "o2"}')], ["o1"]),
        ([letter(pb.STATE_OPEN)], []),
    ],
)
def test_an_unpaid_payment_needs_an_open_letter(letters, lost):
    balance = books_of().balance(letters, [])

    assert (balance.lost, bool(balance.problems())) == (lost, bool(lost))


def test_equal_payments_need_a_letter_each():
    books = books_of(payment=replace(PAYMENT, due=2))

    assert [books.balance([letter(pb.STATE_OPEN)] * n, []).lost for n in (1, 2)] == [["o1"], []]


def test_a_dlo_that_doubts_everything_does_not_pass():
    doubtful = letter(pb.STATE_OPEN, doubt=pb.DOUBT_POSSIBLE_REDELIVERY)

    balance = books_of(payment=replace(PAYMENT, mark="own id")).balance([doubtful], [])

    assert balance.problems() == ["1 stranded, such as ['o1']"]


@pytest.mark.parametrize("resent", [0, 1])
@pytest.mark.parametrize("timeline", [[], RESEND])
def test_a_second_payment_needs_a_resend_of_its_own_that_a_job_counts(timeline, resent):
    balance = books_of(PAYER, PAYER).balance([letter(timeline=timeline)], [pb.Job(resent=resent)])

    assert (balance.problems() == []) == bool(timeline and resent)


@pytest.mark.parametrize(
    ("done_by", "webhook_ids", "doubled"),
    [([PAYER], ["a"], ["o1"]), ([], ["a", "b"], ["o1"]), ([], ["a", "a"], [])],
)
def test_a_refund_counts_once_for_each_webhook_id(done_by, webhook_ids, doubled):
    books = books_of(*done_by)
    for webhook_id in webhook_ids:
        books.refund("o1", webhook_id)

    assert books.balance([], []).doubled == doubled


@pytest.mark.parametrize("include", [[], [pb.INCLUSION_FAN_OUT]])
@pytest.mark.parametrize("twice_by", [PAYER, UNFILTERED, FILTERED])
def test_only_a_named_fan_out_excuses_a_group_and_only_one_with_no_filter(twice_by, include):
    groups = PAYER, UNFILTERED, FILTERED
    books = books_of(*groups, twice_by, consumers=groups)

    balance = books.balance([letter(job_id="j")], [pb.Job(id="j", include=include)])

    assert (balance.problems() == []) == bool(include and twice_by == UNFILTERED)


def test_a_seed_gives_one_series_of_payments():
    def deal(seed):
        dealer = Dealer(seed, sends_duplicates=False, may_retry=True, repeats_reports=False)
        return list(islice(dealer, 100))

    assert deal("1") == deal("1") != deal("2")
