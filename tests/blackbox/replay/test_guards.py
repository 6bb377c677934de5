"""The canary, the breaker and the depth limit."""

import threading
from contextlib import contextmanager

import pytest

from harness.api import pb
from harness.draining import await_letters, rabbit_config
from harness.letters import count, report
from harness.replays import Consumer, at_rest, job_when, plan, report_orders, start
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

WATCH = {"seconds": 1}


@pytest.fixture
def dead(amqp):
    return amqp.queue("dead")


@pytest.fixture
def server(start_dlo, rabbitmq, dead):
    dlo = start_dlo({"brokers": {"rabbit": {"url": rabbitmq.url(), "drain": [dead]}}})
    wait_until(lambda: dlo.call("ListDrains").drains[0].state == pb.DRAIN_STATE_RUNNING)
    return dlo


def test_a_canary_that_nobody_consumes_is_unverified(server, amqp, dead):
    queue = amqp.queue("q", dead_letters=dead)
    report_orders(server, queue, 50)

    paused = server.cli("replay", "state:open", "--canary", 2, "--watch", "1s", "--yes", status=3)

    (job,) = server.call("ListJobs").jobs
    assert (job.pause_reason, job.published) == (pb.PAUSE_REASON_UNVERIFIED, 2)
    assert "still holds 2 messages" in paused.stderr
    assert f"dlo jobs resume {job.id}" in paused.stderr
    events = server.database.sql("SELECT subject FROM event WHERE kind = 'job_paused'")
    assert events == [(job.id,)]
    server.call("ResumeJob", id=job.id)
    assert at_rest(server, job.id).published == amqp.depth(queue) == 22


def test_a_canary_is_unverified_while_the_drain_is_down(server, amqp, rabbitmq, dead):
    queue = amqp.queue("q", dead_letters=dead)
    report_orders(server, queue, 50)
    amqp.channel.queue_delete(dead)
    wait_until(lambda: server.call("ListDrains").drains[0].state == pb.DRAIN_STATE_DOWN)

    with Consumer(rabbitmq, queue, fails=lambda _: True):
        shown = plan(server, "state:open", pace={"canary": 5, "watch": WATCH})
        server.call("StartReplay", job_id=shown.job_id)
        job = at_rest(server, shown.job_id)

    assert [each.kind for each in shown.warnings] == [pb.WARNING_KIND_DRAIN_DOWN]
    assert (job.pause_reason, job.published, job.died_again) == (pb.PAUSE_REASON_UNVERIFIED, 5, 0)


def test_a_drain_that_serves_other_queues_does_not_hold_a_canary_up(start_dlo, amqp, dead):
    queue = amqp.queue("q", dead_letters=dead)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead, f"{dead}.missing"]))
    for number in range(12):
        amqp.send(queue, b'{"order": %d}' % number)
        amqp.reject(queue)
    await_letters(dlo, 12)
    # A drain may store letters before its first heartbeat.
    states = [pb.DRAIN_STATE_RUNNING, pb.DRAIN_STATE_DOWN]
    wait_until(lambda: [drain.state for drain in dlo.call("ListDrains").drains] == states)

    with Consumer(amqp.node, queue):
        shown = plan(dlo, "state:open", pace={"canary": 5, "watch": WATCH})
        dlo.call("StartReplay", job_id=shown.job_id)
        job = at_rest(dlo, shown.job_id)

    assert (list(shown.warnings), job.published) == ([], 12)


class Republisher(Consumer):
    """Retries a replay as a fresh message with other bytes, and rejects that."""

    def _handle(self, channel, method, properties, body):
        if body.endswith(b" "):
            channel.basic_reject(method.delivery_tag, requeue=False)
        else:
            channel.basic_publish("", method.routing_key, body + b" ")
            channel.basic_ack(method.delivery_tag)


@pytest.mark.parametrize(
    ("pace", "most_sent"), [({"canary": 10, "watch": WATCH}, 10), ({"rate": 20}, 199)]
)
def test_failures_that_lost_their_header_pause_a_job(server, amqp, dead, pace, most_sent):
    queue = amqp.queue("q", dead_letters=dead)
    report_orders(server, queue, 200)

    with Republisher(amqp.node, queue):
        job = at_rest(server, start(server, "state:open", pace=pace))

    assert (job.pause_reason, job.died_again) == (pb.PAUSE_REASON_DEATHS, 0)
    assert 10 <= job.published <= most_sent
    assert "more failures than usual" in job.detail


@contextmanager
def background_failures(server, queue):
    stop = threading.Event()

    def fail_steadily():
        while not stop.wait(0.1):
            report(server, queue, "unrelated", body=b'{"order": -1}')

    thread = threading.Thread(target=fail_steadily)
    thread.start()
    try:
        wait_until(lambda: count(server, "unrelated") >= 25)
        yield
    finally:
        stop.set()
        thread.join()


def test_a_steady_background_of_failures_does_not_stop_a_good_replay(server, amqp, dead):
    queue = amqp.queue("q", dead_letters=dead)
    report_orders(server, queue, 120)

    with Consumer(amqp.node, queue), background_failures(server, queue):
        job = at_rest(server, start(server, "state:open", pace={"canary": 10, "watch": WATCH}))

    assert (job.state, job.pending) == (pb.JOB_STATE_DONE, 0)


def test_a_job_pauses_when_its_recent_letters_die_though_most_have_lived(
    server, amqp, rabbitmq, dead
):
    queue = amqp.queue("q", dead_letters=dead)
    report_orders(server, queue, 3000)
    # The job sends all but a few, and crawls on; the consumer meets the bad stretch much later.
    job_id = start(server, "state:open", pace={"max_depth": 2900})
    job_when(server, job_id, lambda job: job.published == 2900)
    server.call("SetJobRate", id=job_id, rate=0.01)

    with Consumer(rabbitmq, queue, fails=lambda order: 1000 <= order < 1250):
        job = at_rest(server, job_id)

    assert job.pause_reason == pb.PAUSE_REASON_DEATHS
    assert 200 < job.died_again <= 250
    assert "died again, more than 20%" in job.detail


def test_deaths_below_the_limit_do_not_pause_it(server, amqp, rabbitmq, dead):
    queue = amqp.queue("q", dead_letters=dead)
    report_orders(server, queue, 2500)

    with Consumer(rabbitmq, queue, fails=lambda order: order % 10 == 9):
        job_id = start(server, "state:open", pace={"max_depth": 100})
        assert at_rest(server, job_id).state == pb.JOB_STATE_DONE
        job = job_when(server, job_id, lambda job: job.died_again == 250)

    assert job.published == 2500
    states = ["replayed", "died_again", "open replays:1"]
    assert [count(server, f"state:{state}") for state in states] == [2250, 250, 250]


def test_a_job_pauses_when_its_target_drops_live_messages(server, amqp, dead):
    queue = amqp.queue("q", dead_letters=dead, max_length=20)
    amqp.send_many(queue, [(b"live", {})] * 20)
    report_orders(server, queue, 1000)

    job = at_rest(server, start(server, "state:open", pace={"rate": 5, "max_deaths": 100}))

    assert job.pause_reason == pb.PAUSE_REASON_OVERFLOW
    assert queue in job.detail


def test_letters_that_a_full_target_refuses_stay_pending(server, amqp):
    queue = amqp.queue("q", max_length=30, overflow="reject-publish")
    report_orders(server, queue, 50)

    job_id = start(server, "state:open")
    job = at_rest(server, job_id)

    assert (job.pause_reason, job.published, job.pending) == (pb.PAUSE_REASON_OVERFLOW, 30, 20)
    first = amqp.take_all(queue)
    server.call("ResumeJob", id=job_id)
    assert at_rest(server, job_id).published == 50
    assert len({each.body for each in first + amqp.take_all(queue)}) == 50


def test_max_depth_gets_20000_letters_through_a_short_queue(server, amqp, rabbitmq, dead):
    queue = amqp.queue("q", dead_letters=dead, max_length=1000)
    report_orders(server, queue, 20_000)
    live = [(b'{"order": %d}' % -number, {}) for number in range(1, 101)]

    with Consumer(rabbitmq, queue, pause_s=0.0002) as consumer:
        job_id = start(server, "state:open", pace={"max_depth": 500})
        job_when(server, job_id, lambda job: job.published > 1000)
        amqp.send_many(queue, live)
        job = at_rest(server, job_id)
        assert (job.state, job.published) == (pb.JOB_STATE_DONE, 20_000)
        wait_until(lambda: len(consumer.accepted) == 20_100, "every message")

    assert set(consumer.accepted.values()) == {1}
    assert (count(server), amqp.depth(dead)) == (20_000, 0)
