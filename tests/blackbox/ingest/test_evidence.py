"""What makes two letters one, or a letter died again, with consumers that have bad habits."""

import time

import pytest

from harness.api import pb
from harness.draining import await_drain, await_letters, rabbit_config, run_job
from harness.letters import count, get, report, search
from harness.replays import at_rest, plan


@pytest.fixture
def dlo(start_dlo, amqp, dead):
    return start_dlo(rabbit_config(amqp.node.url(), [dead]))


def seconds_ago(seconds):
    return {"seconds": int(time.time() - seconds), "nanos": 1000}


@pytest.mark.parametrize(("next_text", "doubtful"), [("declined", False), ("timeout", True)])
def test_the_next_failure_under_the_same_key_is_an_open_letter(dlo, work, next_text, doubtful):
    """One that repeats the first report word for word may be only a late retry of it."""
    first = report(dlo, work, "timeout", key="k")
    run_job(dlo)

    second, retry = (report(dlo, work, next_text, key="k") for _ in range(2))

    (letter,) = search(dlo, "state:open")
    assert (second.duplicate, retry.duplicate, retry.id) == (False, True, letter.id)
    assert (letter.previous_id, bool(letter.doubt)) == (first.id, doubtful)
    assert get(dlo, first.id).state == (pb.STATE_REPLAYED if doubtful else pb.STATE_DIED_AGAIN)


def test_a_dated_retry_after_the_replay_is_still_a_duplicate(dlo, work):
    failure = {"time": seconds_ago(5)}
    first = report(dlo, work, key="k", failure=failure)
    run_job(dlo)

    assert report(dlo, work, key="k", failure=failure).id == first.id


def test_a_message_that_was_dead_lettered_twice_is_sent_once(dlo, amqp, dead, work):
    death = {"x-death": [{"queue": work, "reason": "rejected", "count": 1}]}
    for _ in range(2):
        amqp.send(dead, b"pay 7", message_id="m-1", headers=death)
    await_letters(dlo, 2)

    run_job(dlo)

    assert [each.body for each in amqp.take_all(work)] == [b"pay 7"]
    assert count(dlo, "state:open is:doubtful") == 1


def test_a_message_that_was_both_parked_and_rejected_is_sent_once(dlo, amqp, dead, work):
    parked = {
        "x-exception-message": "boom",
        "x-original-exchange": "",
        "x-original-routingKey": work,
    }
    amqp.send(dead, b"pay 7", message_id="m-1", headers=parked)
    await_letters(dlo, 1)
    amqp.send(work, b"pay 7", message_id="m-1")
    amqp.reject(work)
    await_letters(dlo, 2)

    assert run_job(dlo).published == 1


def test_parts_that_disagree_are_two_payments(dlo, amqp, work):
    report(dlo, work, body=b"10", message={"headers": [{"name": "account", "text": "a"}]})
    amqp.send(work, b"10", headers={"account": "b"})
    amqp.reject(work)
    await_drain(dlo, stored_count=1)

    assert run_job(dlo).published == 2


@pytest.mark.parametrize("report_first", [True, False])
@pytest.mark.parametrize("names_queue", [True, False])
def test_a_report_and_a_copy_that_spring_parked_are_sent_once(
    dlo, amqp, dead, work, report_first, names_queue
):
    headers = {
        "x-exception-message": "no amount",
        "x-original-exchange": "" if names_queue else "shop",
        "x-original-routingKey": work if names_queue else "order.paid",
    }

    def park():
        amqp.send(dead, b"pay 7", message_id="m-1", headers=headers)
        await_drain(dlo, stored_count=1)

    steps = [lambda: report(dlo, work, body=b"pay 7", message={"id": "m-1"}), park]
    for step in steps if report_first else reversed(steps):
        step()

    assert count(dlo) == count(dlo, f"queue:{work}") == run_job(dlo).published == 1
    assert amqp.take(work).body == b"pay 7"


def test_an_earlier_failure_under_the_same_id_closes_no_letter(dlo, work):
    first = report(dlo, work, body=b"pay 7", message={"id": "1"})
    job = run_job(dlo)

    failure = {"time": seconds_ago(60)}
    second = get(dlo, report(dlo, work, body=b"pay 7", message={"id": "1"}, failure=failure).id)

    assert (second.state, second.previous_id, second.replay_count) == (pb.STATE_OPEN, "", 0)
    assert get(dlo, first.id).state == pb.STATE_REPLAYED
    assert dlo.call("GetJob", id=job.id).job.died_again == 0


def test_the_bytes_that_were_sent_are_the_repaired_ones(dlo, work):
    first = report(dlo, work, body=b"pay", message={"id": "1"})
    run_job(dlo, repair={"body": b"pay 7"})

    stored, sent = (
        report(dlo, work, body=body, message={"id": "1"}) for body in (b"pay", b"pay 7")
    )

    assert [get(dlo, each.id).previous_id for each in (stored, sent)] == ["", first.id]


def report_duplicates(dlo, queue):
    for number, order in enumerate([1, 1, 1, 2]):
        report(
            dlo,
            queue,
            body=b'{"order": %d, "copy": %d}' % (order, number),
            labels={"copy": str(number)},
        )


@pytest.mark.parametrize("first_run", [{"once_per": "body./order"}, {"limit": 1}])
def test_once_per_counts_what_was_sent_before(dlo, amqp, work, first_run):
    report_duplicates(dlo, work)
    run_job(dlo, **first_run)

    if plan(dlo, "state:open", once_per="body./order", dry_run=True).total:
        run_job(dlo, once_per="body./order")

    assert plan(dlo, "state:open", once_per="body./order").total == 0
    assert [each.body[:11] for each in amqp.take_all(work)] == [b'{"order": 1', b'{"order": 2']
    elsewhere = plan(dlo, "state:open", once_per="body./order", to=amqp.queue("other"))
    again = plan(dlo, "label.copy:0", once_per="body./order", include=[pb.INCLUSION_REPLAYED])
    assert (elsewhere.total, again.total) == (1, 1)


def test_once_per_holds_for_plans_that_were_made_side_by_side(dlo, amqp, work):
    report_duplicates(dlo, work)
    plans = [plan(dlo, f"label.copy:{copy}", once_per="body./order") for copy in range(3)]

    for each in plans:
        dlo.call("StartReplay", job_id=each.job_id)

    assert sorted(at_rest(dlo, each.job_id).skipped for each in plans) == [0, 1, 1]
    assert amqp.depth(work) == 1


def test_a_value_whose_letter_died_again_may_be_sent_again(dlo, amqp, work):
    report(dlo, work, body=b'{"order": 1}')
    run_job(dlo, once_per="body./order")
    amqp.reject(work)
    await_letters(dlo, 2)

    assert run_job(dlo, once_per="body./order").published == 1
