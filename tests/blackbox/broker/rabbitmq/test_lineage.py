"""A report and a rejection become one letter, and a replay that fails again becomes a new one."""

import pytest

from harness.api import pb
from harness.draining import await_drain, await_letters, rabbit_config, run_job
from harness.letters import get, report, search
from harness.waiting import wait_until


@pytest.fixture
def dlo(start_dlo, amqp, dead):
    return start_dlo(rabbit_config(amqp.node.url(), [dead]))


def report_taken(dlo, queue, taken, with_headers=True):
    """What a consumer would report of a delivery."""
    headers = [{"name": name, "text": text} for name, text in taken.headers.items()]
    message = {"id": taken.properties.message_id, "headers": headers if with_headers else []}
    return report(dlo, queue, "no amount", body=taken.body, message=message)


def drain(dlo, amqp, queue, drained_so_far, body=b"pay 7", **properties):
    amqp.send(queue, body, **properties)
    amqp.reject(queue)
    await_drain(dlo, stored_count=drained_so_far + 1)


@pytest.mark.parametrize("message_id", ["m-1", None])
@pytest.mark.parametrize("report_first", [True, False])
@pytest.mark.quick
def test_a_report_and_a_rejection_are_one_letter(dlo, amqp, work, report_first, message_id):
    steps = [
        lambda: report(dlo, work, "no amount", body=b"pay 7", message={"id": message_id}),
        lambda: drain(dlo, amqp, work, 0, message_id=message_id, headers={"attempt": 3}),
    ]
    for step in steps if report_first else reversed(steps):
        step()

    (letter,) = search(dlo)
    run_job(dlo)

    assert (letter.state, letter.failure.text) == (pb.STATE_OPEN, "no amount")
    assert [death.reason for death in letter.deaths] == [pb.REASON_REJECTED]
    assert [each.headers["attempt"] for each in amqp.take_all(work)] == [3]


def test_equal_bodies_pair_one_with_one(dlo, amqp, work):
    for _ in range(2):
        report(dlo, work, "no amount", body=b"pay 7")
    for drained in range(3):
        drain(dlo, amqp, work, drained)

    letters = await_letters(dlo, 3)
    run_job(dlo)

    assert sorted(letter.failure.text for letter in letters) == ["", "no amount", "no amount"]
    assert all(letter.deaths for letter in letters)
    assert len(amqp.take_all(work)) == 3


def test_only_the_same_message_pairs(dlo, amqp, dead, work):
    report(dlo, work, body=b"pay 8", message={"id": "m-1"})
    report(dlo, work, body=b"pay 7", message={"id": "m-2"})
    report(dlo, work, body=b"pay 7")
    report(dlo, f"{work}.other", body=b"pay 7", message={"id": "m-1"})
    drain(dlo, amqp, work, 0, message_id="m-1")
    expiring = amqp.queue("expiring", dead, message_ttl=1)
    report(dlo, expiring, body=b"pay 7")
    amqp.send(expiring, b"pay 7")
    await_drain(dlo, stored_count=2)

    assert len(search(dlo)) == 7


@pytest.fixture
def replayed(dlo, amqp, work):
    """A letter whose replay waits in `work`."""
    letter_id = report(dlo, work, body=b"pay 7", message={"id": "m-1"}).id
    assert run_job(dlo).published == 1
    return get(dlo, letter_id)


def assert_second_death(dlo, first):
    first, second = await_letters(dlo, 2, f"queue:{first.origin.queue}")
    assert (first.state, second.state) == (pb.STATE_DIED_AGAIN, pb.STATE_OPEN)
    assert (second.previous_id, second.replay_count) == (first.id, 1)
    assert dlo.call("GetJob", id=first.job_id).job.died_again == 1


@pytest.mark.parametrize("with_headers", [True, False])
def test_a_reported_second_death_is_linked(dlo, amqp, work, replayed, with_headers):
    report_taken(dlo, work, amqp.take(work), with_headers)

    assert_second_death(dlo, replayed)


def test_a_second_death_that_is_reported_and_rejected_is_one_letter(dlo, amqp, work, replayed):
    report_taken(dlo, work, amqp.reject(work))
    await_drain(dlo, stored_count=1)

    assert_second_death(dlo, replayed)


def test_a_downstream_queue_that_inherited_the_header_is_no_second_death(
    dlo, amqp, dead, work, replayed
):
    downstream = amqp.queue("downstream", dead)
    drain(dlo, amqp, downstream, 0, b"ship 7", headers=amqp.take(work).headers)

    (stranger,) = search(dlo, f"queue:{downstream}")

    assert (stranger.previous_id, stranger.replay_count) == ("", 0)
    assert get(dlo, replayed.id).state == pb.STATE_REPLAYED
    assert dlo.call("GetJob", id=replayed.job_id).job.died_again == 0


def test_a_second_death_is_linked_even_if_no_confirm_came(start_dlo, amqp, dead, work, proxy_to):
    proxy = proxy_to(amqp.node.port)
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port), [dead]))
    first = report(dlo, work, body=b"pay 7", message={"id": "m-1"}).id

    proxy.swallow_reply_to(b"pay 7")
    job = run_job(dlo)
    amqp.reject(work)
    wait_until(lambda: get(dlo, first).state == pb.STATE_DIED_AGAIN, "the link")

    assert job.in_doubt == 1
    assert_second_death(dlo, get(dlo, first))
