"""What a look costs in each kind of queue."""

import signal

import pytest

from harness.adoption import peek, sizes
from harness.amqp import Amqp
from harness.paths import DLO
from harness.process import Process
from harness.server import run_dlo
from harness.waiting import wait_until

BODIES = [b"%d" % number for number in range(60)]


@pytest.fixture
def amqp(any_rabbitmq, unique_name):
    with Amqp(any_rabbitmq, unique_name) as channel:
        yield channel


def filled(amqp, bodies=BODIES, **arguments):
    queue = amqp.queue("dead", **arguments)
    for body in bodies:
        amqp.send(queue, body)
    return queue


def left_in(amqp, queue, expected):
    wait_until(lambda: amqp.depth(queue) == expected, "the messages to be back")
    return [each.body for each in amqp.take_all(queue)]


def test_a_classic_queue_keeps_its_order(amqp):
    queue = filled(amqp)
    causes, said = peek(amqp.node.url(), queue, "--limit", 40)
    assert list(sizes(causes).values()) == [40]
    assert "marked as redelivered" in said and "of about 60" in said
    assert left_in(amqp, queue, 60) == BODIES


def test_an_auto_delete_queue_outlives_a_look(amqp):
    queue = amqp.channel.queue_declare(amqp.prefix, durable=True, auto_delete=True).method.queue
    amqp.send(queue, b"1")
    peek(amqp.node.url(), queue)
    assert left_in(amqp, queue, 1) == [b"1"]


def test_a_quorum_queue_is_not_looked_at_unless_told(amqp):
    queue = filled(amqp, [b"1"], queue_type="quorum", delivery_limit=0)
    done = run_dlo("peek", amqp.node.url(), queue, status=2)
    assert "delivery limit" in done.stderr and "--yes" in done.stderr and not done.stdout
    assert left_in(amqp, queue, 1) == [b"1"]


def test_a_quorum_queue_is_looked_at_when_told(amqp):
    queue = filled(amqp, queue_type="quorum")
    causes, said = peek(amqp.node.url(), queue, "--yes", "--limit", 40)
    assert list(sizes(causes).values()) == [40]
    assert "delivery limit" in said
    assert sorted(left_in(amqp, queue, 60), key=int) == BODIES


def test_a_stream_is_read_for_free(amqp):
    queue = filled(amqp, BODIES * 4, queue_type="stream")
    for limit, seen in ((1000, 240), (150, 150)):
        causes, said = peek(amqp.node.url(), queue, "--limit", limit)
        assert list(sizes(causes).values()) == [seen]
        assert ("warning" in said) == (seen == limit)


def test_ctrl_c_leaves_every_message(rabbitmq, unique_name, tmp_path):
    with Amqp(rabbitmq, unique_name) as amqp:
        queue, bodies = amqp.queue("dead"), [b"%d" % number for number in range(10_000)]
        amqp.send_many(queue, [(body, {}) for body in bodies])
        command = [DLO, "peek", rabbitmq.url(), queue, "--limit", len(bodies)]
        looking = Process(command, tmp_path / "log")
        wait_until(lambda: amqp.depth(queue) < len(bodies) - 1, "the look to begin")
        assert looking.stop(signal.SIGINT) == 130
        assert "the broker still has them" in looking.log()
        wait_until(lambda: amqp.depth(queue) == len(bodies), "the messages to be back")
        assert [amqp.take(queue).body for _ in range(50)] == bodies[:50]
        amqp.channel.queue_delete(queue)


def test_swapped_arguments_are_explained(amqp, dead):
    done = run_dlo("peek", dead, amqp.node.url(), status=2)

    assert "the first argument must be a broker's URL" in done.stderr
    assert "guest" not in done.stderr
