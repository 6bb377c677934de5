"""ActiveMQ refuses one message of a transaction, and says so in each order that it can."""

import pytest

from harness.draining import failure_reasons, run_job
from harness.letters import report_all, report_request, search
from harness.openwire_peer import (
    ROLLED_BACK,
    OpenWirePeer,
    Script,
    connection_error,
    ok,
    refusal,
)

BODIES = [b"pay:%d;" % number for number in range(30)]
CLASSIC = {
    "before the last send's answer": Script(lambda _a, _b, c: [connection_error(), ok(c)]),
    "before the commit's answer": Script(
        lambda _a, _b, c: [ok(c)],
        lambda *numbers: [connection_error(), refusal(numbers[3], ROLLED_BACK)],
    ),
    "after the commit's answer": Script(
        lambda _a, _b, c: [ok(c)],
        lambda *numbers: [refusal(numbers[3], ROLLED_BACK), connection_error()],
    ),
}
# Artemis commits what it has, although a send still waits for room.
ARTEMIS = {
    "in order": Script(lambda a, b, c: [ok(a), refusal(b), ok(b), ok(c)], commits=True),
    "after the last send's answer": Script(
        lambda a, b, c: [ok(a), ok(c), ok(c), refusal(b)], commits=True
    ),
    "naming no command": Script(lambda a, _b, c: [ok(c), ok(a), refusal(0)], commits=True),
    "naming another send": Script(lambda a, _b, c: [ok(a), refusal(c), ok(c)], commits=True),
}


def replay_all(start_dlo, peer):
    dlo = start_dlo({"brokers": {"amq": {"url": peer.url}}})
    report_all(dlo, (report_request("orders", body=body) for body in BODIES))
    return dlo, run_job(dlo)


@pytest.mark.parametrize("order", [*CLASSIC, *ARTEMIS])
def test_a_refusal_fails_its_own_letter_whenever_it_comes(start_dlo, order):
    with OpenWirePeer((CLASSIC | ARTEMIS)[order], is_artemis=order in ARTEMIS) as peer:
        dlo, job = replay_all(start_dlo, peer)

    assert (job.published, job.failed, job.in_doubt) == (29, 1, 0)
    assert sorted([*peer.delivered, peer.refused]) == sorted(BODIES)
    assert [each.message.body for each in search(dlo, "state:open")] == [peer.refused]
    assert "SecurityException" in failure_reasons(dlo, job)[0]


def test_a_commit_without_a_refused_message_leaves_all_in_doubt(start_dlo):
    script = Script(
        lambda _a, _b, c: [ok(c)],
        lambda *numbers: [connection_error(), ok(numbers[3])],
        commits=True,
    )
    with OpenWirePeer(script, is_artemis=False) as peer:
        dlo, job = replay_all(start_dlo, peer)

    assert (job.published + job.in_doubt, job.failed) == (30, 0)
    assert {each.message.body for each in search(dlo, "is:doubtful")} == set(peer.scripted)
    assert sorted([*peer.delivered, peer.refused]) == sorted(BODIES)
