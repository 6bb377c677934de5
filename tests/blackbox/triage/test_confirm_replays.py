"""A consumer says which replays it has processed."""

import hashlib
import uuid

import grpc
import pytest

from harness.api import Client, pb
from harness.confirming import confirm, die_again, replay_marks, take_marks
from harness.letters import count, get, search_ids
from harness.replays import at_rest, job_when, plan, report_orders, start
from harness.waiting import wait_until

EXPIRE_LEASES = "UPDATE job SET lease_ends_at = NULL, due_at = now() WHERE due_at IS NOT NULL"


@pytest.fixture
def config(rabbitmq):
    return {"brokers": {"rabbit": rabbitmq.url()}}


@pytest.fixture
def server(start_dlo, config):
    return start_dlo(config)


@pytest.fixture
def queue(amqp):
    return amqp.queue("q")


def steps(server, letter_id):
    return [pb.Step.Name(entry.step) for entry in get(server, letter_id).timeline]


@pytest.mark.quick
def test_each_mark_gets_its_own_answer_and_twice_is_harmless(server, amqp, queue):
    ids = report_orders(server, queue, 4)
    job, marks = replay_marks(server, amqp, queue, limit=3)
    batch = [
        (marks[0], "confirmed"),
        ("", "malformed"),
        ("nonsense\0", "malformed"),
        (marks[2] + ";copy", "malformed"),
        (marks[0], "already_confirmed"),
        (f"letter={uuid.uuid4()};job={job};count=1", "unknown_letter"),
        (f"letter={ids[3]};job={job};count=1", "not_sent"),
        (marks[2].replace(job, str(uuid.uuid4())), "not_sent"),
        (marks[2].replace("count=1", "count=2"), "not_sent"),
        (f" {marks[1]}\r\n", "confirmed"),
    ]

    assert confirm(server, (mark for mark, _ in batch)) == [outcome for _, outcome in batch]
    before = get(server, ids[0])
    assert confirm(server, [marks[0], marks[2]]) == ["already_confirmed", "confirmed"]

    assert get(server, ids[0]) == before
    assert steps(server, ids[0]) == ["STEP_REPORTED", "STEP_REPLAYED", "STEP_CONFIRMED"]
    assert sorted(search_ids(server, "is:succeeded")) == ids[:3]
    assert (count(server, "state:replayed"), count(server, "state:open")) == (3, 1)
    (entry,) = server.call("ListAuditEntries", action="confirm").entries
    assert (entry.count, entry.job_id) == (3, job)
    left_out = plan(server, "is:succeeded", include=["INCLUSION_REPLAYED", "INCLUSION_DOUBTFUL"])
    assert [(each.reason, each.count) for each in left_out.omissions] == [
        (pb.OMISSION_REASON_SUCCEEDED, 3)
    ]
    with pytest.raises(grpc.RpcError, match="the limit is 10000"):
        confirm(server, [marks[0]] * 10001)


def test_a_reporter_may_confirm_a_replay_but_not_a_query(start_dlo):
    tokens = [
        {"name": role, "role": role, "sha256": hashlib.sha256(role.encode()).hexdigest()}
        for role in ("reporter", "viewer")
    ]
    server = start_dlo({"tokens": tokens}, token="reporter")

    assert confirm(server, ["x"]) == ["malformed"]
    with pytest.raises(grpc.RpcError, match="PERMISSION_DENIED"):
        server.call("ConfirmLetters", query="state:open")
    with pytest.raises(grpc.RpcError, match="PERMISSION_DENIED"):
        confirm(Client(server.address, "viewer"), ["x"])


def hold_two_letters(start_dlo, config, amqp, queue):
    """The broker has both, and the job cannot record that."""
    server = start_dlo(config, env={"DLO_FAILPOINTS": "replay.record.before=always"})
    ids = report_orders(server, queue, 2)
    job = start(server, "state:open")
    marks = {}
    wait_until(lambda: marks.update(take_marks(amqp, queue)) or marks)
    return server, ids, job, marks


def take_over(start_dlo, config, server):
    server.kill()
    server.database.sql(EXPIRE_LEASES)
    return start_dlo(config, database=server.database)


def test_a_letter_that_is_confirmed_while_held_is_not_sent_again(start_dlo, config, amqp, queue):
    server, ids, job, marks = hold_two_letters(start_dlo, config, amqp, queue)

    passed_over = server.cli("confirm", f"id:{ids[0]}", "--yes", status=3)
    assert "being sent" in passed_over.stderr
    assert confirm(server, [marks[0], marks[0]]) == ["confirmed", "already_confirmed"]
    assert confirm(server, [marks[0]]) == ["already_confirmed"]
    server = take_over(start_dlo, config, server)

    assert at_rest(server, job).published == 2
    assert 0 not in take_marks(amqp, queue)
    assert search_ids(server, "is:succeeded") == [ids[0]]
    assert count(server, "state:replayed") == 2
    assert count(server, "state:replaying") == count(server, "is:doubtful") == 0


def test_a_confirmation_ends_the_doubt_of_a_crash(start_dlo, config, amqp, queue):
    server, ids, job, marks = hold_two_letters(start_dlo, config, amqp, queue)
    server.call("CancelJob", id=job)
    server = take_over(start_dlo, config, server)
    job_when(server, job, lambda job: job.pending == 0)
    assert get(server, ids[0]).doubt == pb.DOUBT_UNCONFIRMED_PUBLISH
    earlier_plan = plan(server, f"id:{ids[0]}", include=["INCLUSION_DOUBTFUL"])

    assert confirm(server, [marks[0]]) == ["confirmed"]

    assert search_ids(server, "is:succeeded state:replayed -is:doubtful") == [ids[0]]
    server.call("StartReplay", job_id=earlier_plan.job_id)
    assert at_rest(server, earlier_plan.job_id).skipped == 1
    server.cli("reopen", "is:succeeded", "--yes")
    letter = get(server, ids[0])
    assert (letter.state, letter.doubt) == (pb.STATE_OPEN, pb.DOUBT_UNCONFIRMED_PUBLISH)


@pytest.mark.parametrize("confirms_first", [True, False])
def test_a_replay_that_both_succeeded_and_died_stays_open_in_doubt(
    server, amqp, queue, confirms_first
):
    (first,) = report_orders(server, queue, 1)
    _, marks = replay_marks(server, amqp, queue)

    if confirms_first:
        assert confirm(server, marks.values()) == ["confirmed"]
    second = die_again(server, queue, marks[0])
    if not confirms_first:
        assert confirm(server, marks.values()) == ["died_again"]

    assert search_ids(server, "is:succeeded state:died_again") == [first]
    letter = get(server, second)
    assert (letter.state, letter.doubt) == (pb.STATE_OPEN, pb.DOUBT_EARLIER_SUCCESS)
    assert plan(server, "state:open").total == 0


def test_a_late_confirmation_reaches_the_end_of_the_chain(server, amqp, queue):
    report_orders(server, queue, 1)
    _, first = replay_marks(server, amqp, queue)
    die_again(server, queue, first[0])
    _, second = replay_marks(server, amqp, queue)
    die_again(server, queue, second[0])
    _, third = replay_marks(server, amqp, queue)

    assert confirm(server, first.values()) == ["died_again"]
    last = die_again(server, queue, third[0])

    assert search_ids(server, "state:open is:doubtful") == [last]


def test_a_canary_goes_by_confirmations_where_consumers_give_them(server, amqp, queue):
    report_orders(server, queue, 30)
    job = start(server, "state:open", limit=23, pace={"canary": 2, "watch": {"seconds": 3600}})

    def consume():
        confirm(server, take_marks(amqp, queue).values())
        return count(server, "is:succeeded") == 23

    wait_until(consume, "every step to pass without its hour of watching")
    assert at_rest(server, job).state == pb.JOB_STATE_DONE

    # Now the consumer takes the messages, and loses them.
    job = start(server, "state:open", pace={"canary": 2, "watch": {"seconds": 1}})
    paused = job_when(server, job, lambda job: not amqp.take_all(queue) and job.pause_reason)
    assert (paused.pause_reason, paused.published) == (pb.PAUSE_REASON_UNVERIFIED, 2)
    assert "have not confirmed 2 of the step's 2 letters" in paused.detail
