"""A RabbitMQ drain through faults of the network, the broker and the store."""

import time

import pika
import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_drain, await_letters, rabbit_config
from harness.failpoints import sweep
from harness.letters import count, search
from harness.locks import await_blocked_write, locked
from harness.ports import free_port
from harness.waiting import wait_until


def test_the_next_host_takes_over(start_dlo, amqp, dead, proxy_to):
    first, second = proxy_to(amqp.node.port), proxy_to(amqp.node.port)
    hosts = ",".join(f"127.0.0.1:{port}" for port in (free_port(), first.port, second.port))
    dlo = start_dlo(rabbit_config(f"amqp://guest:guest@{hosts}", [dead]))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    first.cut()
    amqp.send(dead)

    await_letters(dlo, 1)
    await_drain(dlo, "lost the connection", state=pb.DRAIN_STATE_RUNNING)


def test_heartbeats_find_a_silent_broker(start_dlo, amqp, dead, proxy_to):
    proxy = proxy_to(amqp.node.port)
    url = amqp.node.url(port=proxy.port)
    dlo = start_dlo(rabbit_config(url, [dead], options={"heartbeat": 1}))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    proxy.stall()
    await_drain(dlo, state=pb.DRAIN_STATE_DOWN)
    proxy.restore()
    amqp.send(dead)

    assert "heartbeat timeout" in dlo.logs()
    await_letters(dlo, 1)


@sweep("inspection")
def test_a_drain_goes_on_after_it_could_not_inspect_its_queue(trial, database, amqp, dead):
    trial.arm(rabbit_config(amqp.node.url(), [dead]), database, wait=False)
    dlo = trial.outlast()
    amqp.send(dead)

    await_letters(dlo, 1)


def test_a_drain_takes_nothing_until_it_can_read_what_it_remembers(start_dlo, dlo, amqp, dead):
    amqp.send(dead)
    dlo.database.sql("ALTER TABLE stream_position RENAME TO away")
    draining = start_dlo(rabbit_config(amqp.node.url(), [dead]), database=dlo.database)
    await_drain(draining, "stream_position", state=pb.DRAIN_STATE_DOWN)
    assert count(dlo) == 0

    dlo.database.sql("ALTER TABLE away RENAME TO stream_position")

    await_letters(draining, 1)


def test_a_queue_may_be_deleted_and_come_back(start_dlo, amqp, dead):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    amqp.channel.queue_delete(dead)
    await_drain(dlo, f"vhost / has no queue {dead}", state=pb.DRAIN_STATE_DOWN)
    assert "the queue was deleted" in dlo.logs()
    assert not amqp.exists(dead)
    amqp.send(amqp.queue("dead"))

    await_letters(dlo, 1)


def test_a_deleted_quorum_queue_is_not_called_a_consumer_timeout(start_dlo, rabbitmq4, unique_name):
    with Amqp(rabbitmq4, unique_name) as amqp:
        dead = amqp.queue("dead", queue_type="quorum")
        dlo = start_dlo(rabbit_config(rabbitmq4.url(), [dead]))
        await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

        amqp.channel.queue_delete(dead)

        await_drain(dlo, "has no queue", state=pb.DRAIN_STATE_DOWN)
        assert "the queue was deleted" in dlo.logs()


def test_a_consumer_timeout_is_not_called_a_deletion(start_dlo, amqp, proxy_to):
    """The proxy adds the basic.cancel with which RabbitMQ 4.3 signals the timeout."""
    dead, proxy = amqp.queue("dead", queue_type="quorum"), proxy_to(amqp.node.port)
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port), [dead]))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    with locked(dlo.database, "dedupe"):
        amqp.send(dead, message_id="m-1")
        await_blocked_write(dlo.database)
        proxy.add_reply(pika.frame.Method(1, pika.spec.Basic.Cancel("tag", nowait=True)).marshal())

    await_drain(dlo, "consumer timeout", state=pb.DRAIN_STATE_RUNNING, backlog=0)
    assert "the queue is still there" in dlo.logs()
    assert "deleted" not in dlo.logs()
    assert [letter.message.id for letter in search(dlo)] == ["m-1"]


@pytest.mark.parametrize("queue_type", ["classic", "quorum"])
def test_a_lost_ack_makes_a_duplicate_only_with_an_id(
    start_dlo, any_rabbitmq, unique_name, proxy_to, database, queue_type
):
    with Amqp(any_rabbitmq, unique_name) as amqp:
        dead = amqp.queue("dead", queue_type=queue_type)
        to_broker = proxy_to(any_rabbitmq.port)
        dlo = start_dlo(
            rabbit_config(any_rabbitmq.url(port=to_broker.port), [dead], options={"prefetch": 1}),
            database=database,
        )
        for done, message_id in enumerate(["m-1", None]):
            await_drain(dlo, state=pb.DRAIN_STATE_RUNNING, backlog=0)
            with database.connect(autocommit=False) as blocker:
                blocker.execute("LOCK TABLE dedupe")
                amqp.send(dead, message_id=message_id, headers={"z": 1, "a": 2})
                wait_until(lambda: database.sql("SELECT pid FROM pg_locks WHERE NOT granted"))
                to_broker.stall()
            wait_until(lambda stored=done + 1: count(dlo) == stored, "the commit")
            to_broker.cut()
            to_broker.restore()
            await_drain(dlo, duplicate_count=1, stored_count=1 + 2 * done)

    assert [(letter.message.id, letter.doubt) for letter in search(dlo)] == [
        ("", pb.DOUBT_POSSIBLE_REDELIVERY),
        ("", pb.DOUBT_UNSPECIFIED),
        ("m-1", pb.DOUBT_UNSPECIFIED),
    ]


def test_an_outage_of_the_store_burns_no_delivery_limit(
    start_dlo, any_rabbitmq, unique_name, private_postgres
):
    heartbeat_s = 2
    with Amqp(any_rabbitmq, unique_name) as amqp:
        dead = amqp.queue("dead", queue_type="quorum", delivery_limit=2)
        work = amqp.queue("work", dead)
        config = rabbit_config(any_rabbitmq.url(), [dead], options={"heartbeat": heartbeat_s})
        dlo = start_dlo(config, database=private_postgres.create_database())
        await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

        private_postgres.stop()
        for number in range(10):
            amqp.send(work, b"%d" % number)
            amqp.reject(work)
        wait_until(lambda: "drain is holding" in dlo.logs(), "the drain to hold")
        time.sleep(3.5 * heartbeat_s)  # The broker would have hung up on a silent consumer by now.
        private_postgres.start()
        dlo.wait_until_serving()

        letters = await_letters(dlo, 10)
        dlo.stop()

    counts = [h.int64 for each in letters for h in each.message.headers if "delivery" in h.name]
    assert not any(counts)
    assert "drain is down" not in dlo.logs()


def test_repeated_crashes_are_warned_of_before_they_use_up_a_delivery_limit(
    start_dlo, any_rabbitmq, unique_name
):
    with Amqp(any_rabbitmq, unique_name) as amqp:
        dead = amqp.queue("dead", queue_type="quorum", delivery_limit=5)
        dlo = start_dlo(rabbit_config(any_rabbitmq.url(), [dead]))
        with locked(dlo.database, "dedupe"):
            amqp.send(dead, b"pay 7", message_id="m-1")
            for crashes in range(3):
                if crashes:
                    dlo.process.wait_for_log("drops a message that passes its delivery limit")
                backend = await_blocked_write(dlo.database)
                dlo.kill()
                dlo.database.sql("SELECT pg_terminate_backend(%s, 60000)", [backend])
                dlo.start()

        (letter,) = await_letters(dlo, 1)

    assert (letter.message.body, letter.doubt) == (b"pay 7", pb.DOUBT_UNSPECIFIED)


def test_it_does_not_subscribe_while_the_store_is_down(start_dlo, amqp, dead, database, proxy_to):
    to_store, to_broker = proxy_to(database.port), proxy_to(amqp.node.port)
    config = rabbit_config(amqp.node.url(port=to_broker.port), [dead])
    dlo = start_dlo(config, database=database.url_through(to_store.port))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    to_store.cut()
    to_broker.cut()
    to_broker.restore()
    wait_until(lambda: "waiting for the store" in dlo.logs() and amqp.consumers(dead) == 0)
    amqp.send(dead)

    assert amqp.depth(dead) == 1
    to_store.restore()
    dlo.wait_until_serving()
    await_letters(dlo, 1)


def test_replicas_share_a_drain_and_tell_the_same(start_dlo, amqp, dead):
    config = rabbit_config(amqp.node.url(), [dead])
    first = start_dlo(config)
    second = start_dlo(config, database=first.database)
    await_drain(first, replicas=2)

    amqp.send_many(dead, [(b"{}", {})] * 20)
    await_drain(second, stored_count=20, other_consumers=0)
    first.stop()

    assert await_drain(second, replicas=1).state == pb.DRAIN_STATE_RUNNING


@pytest.mark.optimised
def test_a_backlog_of_large_messages_takes_little_memory(start_dlo, amqp, dead):
    for _ in range(200):
        amqp.send(dead, bytes(1 << 20))

    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_drain(dlo, stored_count=200)

    assert dlo.process.peak_rss_bytes() < 100 << 20
