"""A replay finds a target's length limit by itself, before it has pushed many messages out."""

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import rabbit_config
from harness.letters import count, search
from harness.replays import Consumer, at_rest, job_when, order_of, plan, report_orders, start
from harness.waiting import wait_until


@pytest.fixture
def amqp(any_rabbitmq, unique_name):
    with Amqp(any_rabbitmq, unique_name) as channel:
        yield channel


@pytest.fixture
def dlo(start_dlo, amqp):
    return start_dlo(rabbit_config(amqp.node.url()))


def send_live(amqp, queue, how_many):
    amqp.send_many(queue, [(b'{"order": %d}' % -(number + 1), {}) for number in range(how_many)])
    wait_until(lambda: amqp.depth(queue) == how_many)


def orders_of(dlo, query):
    return {order_of(letter.message.body) for letter in search(dlo, query)}


@pytest.mark.parametrize(
    ("limit", "most_lost"),
    [
        ({"max_length": 100}, 2),
        ({"max_length_bytes": 1500}, 10),
        ({"max_length": 100, "queue_type": "quorum"}, 2),
    ],
)
def test_a_replay_pauses_before_it_has_evicted_much(dlo, amqp, limit, most_lost):
    queue = amqp.queue("q", **limit)
    send_live(amqp, queue, 50)
    report_orders(dlo, queue, 500)

    job = at_rest(dlo, start(dlo, "state:open"))

    left = {order_of(each.body) for each in amqp.take_all(queue)}
    assert (job.pause_reason, job.in_doubt) == (pb.PAUSE_REASON_OVERFLOW, 0)
    assert sum(order < 0 for order in left) >= 50 - most_lost
    assert orders_of(dlo, "state:replayed") == {order for order in left if order >= 0}


def test_evicted_letters_are_open_again_and_a_resumed_job_evicts_no_more(dlo, amqp):
    queue = amqp.queue("q", max_length=100)
    report_orders(dlo, queue, 500)

    dlo.cli("replay", "state:open", "--yes", status=3)
    (job,) = dlo.call("ListJobs").jobs
    assert (job.published, job.in_doubt) == (100, 2)
    assert orders_of(dlo, "state:open is:doubtful") == {0, 1}

    dlo.call("ResumeJob", id=job.id)
    with Consumer(amqp.node, queue, pause_s=0.001) as consumer:
        assert at_rest(dlo, job.id).published == 498
        wait_until(lambda: len(consumer.accepted) == 498)


def test_a_job_whose_last_letters_evicted_says_so(dlo, amqp):
    queue = amqp.queue("q", max_length=30)
    send_live(amqp, queue, 30)
    report_orders(dlo, queue, 1)

    shown = dlo.cli("replay", "state:open", "--yes", status=3)

    assert "has dropped up to 1 of its oldest messages" in shown.stdout


def test_later_jobs_keep_below_the_limit_that_one_has_found(dlo, amqp):
    queue = amqp.queue("q", max_length=30)
    send_live(amqp, queue, 30)
    report_orders(dlo, queue, 3)
    at_rest(dlo, start(dlo, "state:open", limit=1))

    warnings = [each.kind for each in plan(dlo, "state:open").warnings]
    job_id = start(dlo, "state:open")
    job_when(dlo, job_id, lambda job: "to hold fewer than 27" in job.detail)
    left = amqp.take_all(queue)

    assert pb.WARNING_KIND_OVERFLOWED in warnings
    assert sum(order_of(each.body) < 0 for each in left) == 29
    assert at_rest(dlo, job_id).published == 2


def test_no_evicted_letter_stays_replayed_behind_a_slow_consumer(dlo, amqp):
    queue = amqp.queue("q", max_length=100)
    report_orders(dlo, queue, 1000)

    with Consumer(amqp.node, queue, pause_s=0.05) as consumer:
        job_id = at_rest(dlo, start(dlo, "state:open")).id
        # The batch that was in flight at the pause is settled after it.
        at_work = "SELECT 1 FROM job WHERE lease_ends_at > clock_timestamp()"
        wait_until(lambda: not dlo.database.sql(at_work), "the job's worker to end")
        job = at_rest(dlo, job_id)
    arrived = set(consumer.accepted) | {order_of(each.body) for each in amqp.take_all(queue)}

    assert job.pause_reason == pb.PAUSE_REASON_OVERFLOW
    assert orders_of(dlo, "state:replayed") <= arrived
    assert job.in_doubt == count(dlo, "is:doubtful") > 0


@pytest.mark.parametrize("pause_s", [0, 0.0005, 0.02])
def test_an_unbounded_queue_takes_everything_whatever_its_consumer_does(dlo, amqp, pause_s):
    queue = amqp.queue("q")
    report_orders(dlo, queue, 3000)

    with Consumer(amqp.node, queue, pause_s=pause_s):
        job = at_rest(dlo, start(dlo, "state:open"))

    assert (job.state, job.pause_reason, job.published) == (pb.JOB_STATE_DONE, 0, 3000)
