"""The soak's own checks can fail, and its seed decides its faults."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from harness.api import pb
from harness.ledger import Outcome
from soak.audit import Account, Copy
from soak.growth import Usage, growth_in, usage_of
from soak.lanes import Drained
from soak.schedule import KINDS, schedule

LEAKY = """
import os, sys, threading
kept = []
for _ in sys.stdin:
    kept += [os.pipe(), os.pipe(), b"x" * (6 << 20)]
    for _ in range(2):
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    print(flush=True)
"""


def account_of(has_identity=True, witnessed=slice(None), **job):
    """Two messages, each stored once and replayed. Gives their bodies too."""
    broker = SimpleNamespace(witnessed=lambda _: sent[witnessed])
    lane = Drained("orders", 100, broker, has_identity=has_identity)
    sent = lane.ledger.issue(2)
    lane.ledger.record(sent, Outcome.OK)
    copies = [Copy(body, pb.STATE_REPLAYED, 0, False, False) for body in sent]
    return Account(lane, copies, [pb.Job(**{"published": 2} | job)]), sent


def problems(account, in_target):
    account.check_store()
    account.blame()
    account.check_target(in_target)
    return "\n".join(account.problems)


@pytest.mark.parametrize(("witnessed", "its_own"), [(slice(None), 0), (slice(1), 1)])
def test_a_loss_fails_the_run_and_the_witness_tells_whose_it_is(witnessed, its_own):
    account, sent = account_of(witnessed=witnessed, published=1)
    account.copies.pop()

    found = problems(account, sent[:1])

    assert "in dlo: 1 lost" in found
    assert f"the broker itself lost {its_own} of these" in found


@pytest.mark.parametrize("has_identity", [True, False])
@pytest.mark.parametrize("doubt", [pb.DOUBT_POSSIBLE_REDELIVERY, pb.DOUBT_UNCONFIRMED_PUBLISH])
def test_only_a_marked_redelivery_with_no_identity_may_be_stored_twice(has_identity, doubt):
    account, sent = account_of(has_identity)
    account.copies.append(Copy(sent[0], pb.STATE_OPEN, doubt, False, False))

    is_allowed = not has_identity and doubt == pb.DOUBT_POSSIBLE_REDELIVERY
    assert ("duplicates" in problems(account, sent)) != is_allowed


@pytest.mark.parametrize("resent", [0, 1])
@pytest.mark.parametrize("told_of", [0, 1])
def test_a_second_delivery_must_be_counted_and_in_its_own_letters_timeline(resent, told_of):
    account, sent = account_of(resent=resent)
    account.copies[told_of] = account.copies[told_of]._replace(was_in_doubt=True)

    assert (problems(account, [*sent, sent[1]]) == "") == (resent == told_of == 1)


def test_a_letter_left_behind_and_a_wrong_count_are_problems():
    account, sent = account_of()
    account.copies[1] = account.copies[1]._replace(state=pb.STATE_REPLAYING)

    found = problems(account, sent)

    assert "never replayed" in found
    assert "1 letters are replayed, and jobs count 2" in found


def test_a_process_that_leaks_is_found_to_grow():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    samples = []
    with subprocess.Popen([sys.executable, "-c", LEAKY], **pipes) as leaky:
        for _ in range(15):
            print(file=leaky.stdin, flush=True)
            leaky.stdout.readline()
            samples.append(usage_of(leaky.pid))

    assert [problem.split()[0] for problem in growth_in(samples)] == list(Usage._fields)


def test_a_peak_is_not_growth():
    calm, peak = Usage(50, 40, 60), Usage(500, 400, 600)

    assert growth_in([calm] * 10 + [peak, calm]) == []


def test_a_seed_gives_one_schedule_with_every_kind_of_fault():
    faults = schedule(1, 64)

    assert faults == schedule(1, 200)[:64] != schedule(2, 64)
    struck = {(fault.target, fault.kind) for fault in faults}
    assert struck == {(target, kind) for target, kinds in KINDS.items() for kind in kinds}
