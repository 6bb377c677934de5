"""The ledger can fail: each verdict is provoked, by hand and through a real dlo."""

import base64

import pytest

from harness.api import pb
from harness.cold import folder_config, load, old_letter
from harness.draining import await_drain, rabbit_config
from harness.ledger import Ledger, Outcome, Verdict, archived, bodies, kept


@pytest.fixture
def ledger():
    return Ledger()


@pytest.fixture
def sent(ledger):
    """Two acknowledged messages, one with no answer and one refused."""
    issued = ledger.issue(4)
    ledger.record(issued[:2], Outcome.OK)
    ledger.record(issued[3:], Outcome.FAILED)
    return issued


def test_a_message_with_no_answer_may_turn_up_or_not(ledger, sent):
    assert ledger.compare(sent[:2]).check() == Verdict(2)
    assert ledger.compare(sent[:3]).check() == Verdict(2, recovered=1)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (lambda sent: sent[:1], {"lost": [1]}),
        (lambda sent: [*sent[:2], sent[3]], {"unexpected": [3]}),
        (lambda sent: [*sent[:2], b"stray"], {"unexpected": [b"stray"]}),
        (lambda sent: [*sent[:2], b'{"order": 4,'], {"unexpected": [b'{"order": 4,']}),
        (lambda sent: [*sent[:2], sent[1] + b" "], {"corrupted": [1]}),
        (lambda sent: [sent[0], sent[1][:-1]], {"corrupted": [1], "lost": [1]}),
        (lambda sent: [*sent[:2], sent[0], sent[0]], {"duplicates": [0, 0]}),
    ],
)
def test_each_verdict_fails_the_check(ledger, sent, found, expected):
    verdict = ledger.compare(found(sent))

    assert verdict == Verdict(2, **expected)
    with pytest.raises(AssertionError, match=next(iter(expected))):
        verdict.check(max_duplicates=1)


def test_duplicates_pass_up_to_their_bound(ledger, sent):
    assert ledger.compare(sent[:2] * 2).check(max_duplicates=2).duplicates == [0, 1]


def test_a_refused_retry_does_not_undo_an_earlier_attempt(ledger, sent):
    ledger.record(sent[2:3], Outcome.UNKNOWN)
    ledger.record(sent, Outcome.FAILED)

    assert ledger.compare(sent[1:3]) == Verdict(2, recovered=1, lost=[0])


def test_a_target_must_have_what_is_replayed_and_nothing_that_is_plainly_open(ledger, sent):
    states = [
        {"state": pb.STATE_REPLAYED},
        {"state": pb.STATE_OPEN},
        {"state": pb.STATE_OPEN, "doubt": pb.DOUBT_UNCONFIRMED_PUBLISH},
    ]
    letters = [pb.Letter(message={"body": sent[n]}, **state) for n, state in enumerate(states)]

    verdict = ledger.replay_of(letters).compare(sent[1:3])

    assert verdict == Verdict(1, recovered=1, lost=[0], unexpected=[1])


def test_reports_are_recorded_as_dlo_answers_them(dlo, ledger):
    accepted, refused, unanswered = ledger.issue(3), ledger.issue(1), ledger.issue(1)
    assert ledger.report(dlo, "orders", accepted)
    assert ledger.report(dlo, "orders", accepted)
    assert not ledger.report(dlo, "", refused)
    dlo.kill()
    assert not ledger.report(dlo, "orders", unanswered)
    dlo.start()

    assert ledger.compare(bodies(kept(dlo))) == Verdict(3)
    assert ledger.compare(accepted + refused + unanswered) == Verdict(3, 1, unexpected=[3])
    dlo.database.sql("DELETE FROM letter WHERE id = (SELECT id FROM letter ORDER BY id LIMIT 1)")
    assert ledger.compare(bodies(kept(dlo))) == Verdict(3, lost=[0])


def test_the_archive_is_read_from_its_files(start_dlo, tmp_path, ledger):
    dlo = start_dlo(folder_config(tmp_path))
    issued = ledger.issue(25)
    messages = [{"body": base64.b64encode(body).decode()} for body in issued]
    load(dlo, [old_letter(number, message=each) for number, each in enumerate(messages)])
    ledger.record(issued, Outcome.OK)
    dlo.cli("archive", "run")

    assert len(ledger.compare(bodies(kept(dlo))).lost) == 25
    assert ledger.compare(bodies(kept(dlo, tmp_path))) == Verdict(25)
    dlo.cli("archive", "restore", "queue:orders", "--yes")
    assert ledger.compare(bodies(kept(dlo, tmp_path))) == Verdict(25)
    next(tmp_path.glob("*/*.zst")).write_bytes(b"")
    with pytest.raises(AssertionError, match="differs from its manifest"):
        list(archived(tmp_path))


@pytest.fixture
def dishonest():
    """Makes dlo acknowledge its second batch and then roll it back."""
    return {"DLO_FAILPOINTS": "sabotage.ack_without_commit=once@1"}


def test_reports_acknowledged_before_their_commit_are_found_lost(start_dlo, dishonest, ledger):
    dlo = start_dlo(env=dishonest)
    for _ in range(3):
        assert ledger.report(dlo, "orders", ledger.issue(2))

    assert ledger.compare(bodies(kept(dlo))) == Verdict(6, lost=[2, 3])


def test_a_drain_that_acknowledges_before_its_commit_is_found_out(
    start_dlo, dishonest, ledger, amqp, dead
):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]), env=dishonest)
    for count, body in enumerate(ledger.issue(3), 1):
        amqp.send(dead, body)
        ledger.record([body], Outcome.OK)
        await_drain(dlo, stored_count=count)
    dlo.restart()

    assert amqp.depth(dead) == 0
    assert ledger.compare(bodies(kept(dlo))) == Verdict(3, lost=[1])
