"""Drains share connections, and one drain's trouble or end leaves the others alone."""

import socket

import pytest
from confluent_kafka.admin import ResourceType

from contract import Mail
from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_letters, rabbit_config
from harness.kafka import USER
from harness.letters import count, search
from harness.locks import await_blocked_write, blocked_statements, locked
from harness.rabbitmq import RabbitMQ
from harness.waiting import wait_until

RUNNING, DOWN = pb.DRAIN_STATE_RUNNING, pb.DRAIN_STATE_DOWN


def await_drain_of(dlo, queue, error="", **fields):
    def matching():
        (drain,) = (each for each in dlo.call("ListDrains").drains if each.queue == queue)
        same = all(getattr(drain, name) == value for name, value in fields.items())
        return drain if same and error in drain.last_error else None

    return wait_until(matching, f"{queue} with {fields} {error}")


def logged(dlo, queue):
    """What the log says of that drain."""
    return [record["message"] for record in dlo.log_records() if record.get("queue") == queue]


def test_a_drain_leaves_and_returns_while_its_neighbour_stays(start_dlo, broker):
    def config(*drains):
        return {"brokers": {"main": {"drain": list(drains), **broker.config()}}}

    broker.park([Mail(b"before")])
    dlo = start_dlo(config(broker.origin, broker.dead_letters))
    await_letters(dlo, 1)

    dlo.reload(config(broker.origin))
    wait_until(lambda: "drain stopped" in logged(dlo, broker.dead_letters), "it to stop")
    broker.park([Mail(b"meanwhile")])
    assert count(dlo) == 1
    orders = f"{broker.origin}.orders"
    dlo.reload(config(broker.origin, {"from": broker.dead_letters, "origin": orders}))

    letters = await_letters(dlo, 2)
    assert (letters[1].message.body, letters[1].origin.queue) == (b"meanwhile", orders)
    assert logged(dlo, broker.origin) == ["drain is running"]


def test_a_drain_that_is_stopped_stores_all_that_was_sent_ahead(start_dlo, amqp, dead):
    """Equal messages without an id: one that came again would be doubtful."""
    other = amqp.queue("other")
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead, other]))
    await_drain_of(dlo, dead, state=RUNNING)

    with locked(dlo.database, "dedupe"):
        amqp.send_many(dead, [(b"pay 7", {})] * 1500)
        await_blocked_write(dlo.database)
        dlo.reload(rabbit_config(amqp.node.url(), [{"from": dead, "origin": "orders"}, other]))
        wait_until(lambda: amqp.consumers(dead) == 0, "the cancel")

    wait_until(lambda: count(dlo) >= 1500, "all letters")
    assert (count(dlo), count(dlo, "is:doubtful"), count(dlo, "queue:orders")) == (1500, 0, 500)


def test_a_slow_broker_is_asked_for_a_few_subscriptions_at_a_time(start_dlo, amqp, proxy_to):
    queues = [amqp.queue(f"{n:02}") for n in range(40)]
    proxy, requests = proxy_to(amqp.node.port), bytearray()
    proxy.on_request = lambda _, data: requests.extend(data)
    proxy.swallow_from(queues[0].encode())
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port), queues))

    def asked():
        return sum(queue.encode() in requests for queue in queues)

    wait_until(lambda: asked() >= 8, "the first questions")
    assert len(dlo.call("ListDrains").drains) == 40
    assert asked() < 40
    proxy.restore()
    await_drain_of(dlo, queues[-1], state=RUNNING)


def test_many_drains_share_one_connection_and_take_turns(start_dlo, amqp, proxy_to):
    queues, proxy, links = [amqp.queue(str(n)) for n in range(20)], proxy_to(amqp.node.port), set()
    proxy.on_request = lambda link, data: b"dlo drains" in data and links.add(id(link))
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port), queues))
    await_drain_of(dlo, queues[-1], state=RUNNING)

    with locked(dlo.database, "dedupe"):
        amqp.send_many(queues[0], [(b"flood", {})] * 3000)
        await_blocked_write(dlo.database)
        for queue in queues[1:]:
            amqp.send(queue, queue.encode())

    letters = await_letters(dlo, 3019)
    assert len(links) == 1
    assert {letter.message.body for letter in letters[1600:]} == {b"flood"}
    for queue in queues[1:]:
        await_drain_of(dlo, queue, stored_count=1, backlog=0)


def test_a_deleted_queue_and_a_huge_message_leave_the_neighbours_held_letters_alone(
    start_dlo, amqp, dead
):
    doomed, large, missing = amqp.queue("doomed"), amqp.queue("large"), f"{dead}.missing"
    dlo = start_dlo(rabbit_config(amqp.node.url(), [missing, doomed, large, dead]))
    await_drain_of(dlo, dead, state=RUNNING)

    with locked(dlo.database, "dedupe"):
        amqp.send(doomed, b"doomed")
        await_blocked_write(dlo.database)
        amqp.send_many(dead, [(b"pay 7", {})] * 10)
        amqp.send(large, bytes(20 << 20))
        amqp.channel.queue_delete(doomed)

    await_drain_of(dlo, doomed, "has no queue", state=DOWN)
    await_drain_of(dlo, missing, "has no queue", state=DOWN)
    await_drain_of(dlo, large, stored_count=1)
    await_drain_of(dlo, dead, stored_count=10, backlog=0)
    dlo.stop()
    assert logged(dlo, dead) == ["drain is running", "drain stopped"]
    assert (amqp.depth(dead), amqp.depth(large)) == (0, 0)


def test_a_stream_whose_position_is_not_saved_starts_again_alone(start_dlo, amqp, dead):
    stream = amqp.queue("stream", queue_type="stream")
    dlo = start_dlo(rabbit_config(amqp.node.url(), [stream, dead]))
    await_drain_of(dlo, stream, state=RUNNING)

    dlo.database.sql("ALTER TABLE stream_position ADD CONSTRAINT never CHECK (false)")
    amqp.send(stream, b"streamed")
    await_drain_of(dlo, stream, "saving the position")
    amqp.send(dead, b"queued")

    await_letters(dlo, 2)
    assert logged(dlo, dead) == ["drain is running"]


def test_a_drain_that_keeps_breaking_the_connection_is_moved_off_it(
    start_dlo, amqp, dead, proxy_to
):
    proxy, culprit = proxy_to(amqp.node.port), f"{amqp.prefix}.culprit"
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port), [dead, culprit]))
    await_drain_of(dlo, dead, state=RUNNING)

    def hang_up_on_its_subscription(link, data):
        if culprit.encode() in data and b"dlo-drain" in data:
            wait_until(lambda: amqp_of_proxy.consumers(dead) == 1, "the other to subscribe")
            link.client.shutdown(socket.SHUT_RDWR)

    with Amqp(amqp.node, "") as amqp_of_proxy:
        proxy.on_request = hang_up_on_its_subscription
        amqp.queue("culprit")
        dlo.process.wait_for_log("drain moves to another connection")
        proxy.on_request = None

    amqp.send(dead)
    amqp.send(culprit)
    await_letters(dlo, 2)


@pytest.mark.slow
def test_a_broker_that_allows_few_channels_gets_more_connections(start_dlo, unique_name):
    with RabbitMQ(config={"channel_max": 4}) as node, Amqp(node, unique_name) as amqp:
        queues = [amqp.queue(str(number)) for number in range(5)]
        for queue in queues:
            amqp.send(queue)
        dlo = start_dlo(rabbit_config(node.url(), queues))

        await_letters(dlo, 5)
        assert "drain is down" not in dlo.logs()


def test_a_forbidden_topic_and_one_made_anew_leave_the_others_alone(kafka, start_dlo, unique_name):
    steady, remade, hidden = (f"{unique_name}-{name}" for name in ("steady", "remade", "hidden"))
    kafka.create(steady, remade, hidden)
    kafka.allow_reading(hidden, f"not-{USER}")
    kafka.produce(remade, [{"value": b"old"}] * 3)
    dlo = start_dlo({"brokers": {"events": kafka.broker_with_login(steady, remade, hidden)}})
    await_drain_of(dlo, hidden, "has no access", state=DOWN)
    await_drain_of(dlo, remade, stored_count=3, backlog=0)

    kafka.delete(remade)
    kafka.create(remade)
    kafka.produce(remade, [{"value": b"new"}])
    kafka.produce(steady, [{"value": b"steady"}])

    await_letters(dlo, 5)
    assert logged(dlo, steady) == ["drain is running"]


def test_a_topic_that_may_be_seen_and_not_read_leaves_the_others_alone(
    kafka, start_dlo, unique_name
):
    steady, unreadable = f"{unique_name}-steady", f"{unique_name}-unreadable"
    kafka.create(steady, unreadable)
    kafka.produce(steady, [{"value": b"steady"}])

    with kafka.describing_allowed(ResourceType.TOPIC, unreadable, USER):
        dlo = start_dlo({"brokers": {"events": kafka.broker_with_login(steady, unreadable)}})
        dlo.process.wait_for_log("drain moves to another connection")
        await_drain_of(dlo, steady, stored_count=1)
        await_drain_of(dlo, unreadable, "authorization failed")

    assert logged(dlo, steady) == ["drain is running"]


def test_a_flooded_topic_does_not_starve_the_others(kafka, start_dlo, unique_name):
    flooded, *quiet = (f"{unique_name}-{name}" for name in "abcd")
    kafka.create(flooded, *quiet)
    kafka.produce(flooded, [{"value": bytes(20_000)}] * 2000)
    for topic in quiet:
        kafka.produce(topic, [{"value": b"quiet"}])

    dlo = start_dlo({"brokers": {"events": kafka.broker(flooded, *quiet)}})

    wait_until(lambda: count(dlo) == 2003, "all letters")
    last = max(letter.id for letter in search(dlo, "body:quiet"))
    assert dlo.database.sql("SELECT count(*) FROM letter WHERE id < %s", [last])[0][0] < 1000


def test_a_queue_that_activemq_refuses_leaves_the_others_alone(activemq5, start_dlo, unique_name):
    allowed = f"open.{unique_name}"
    dlo = start_dlo(activemq5.config(unique_name, allowed, url=activemq5.url(user="guest")))
    await_drain_of(dlo, unique_name, "SecurityException", state=DOWN)

    activemq5.send(allowed, [{"body": "pay 7"}])

    await_letters(dlo, 1)
    assert logged(dlo, allowed) == ["drain is running"]


def test_ingest_and_stuck_reads_together_keep_to_the_limit_of_connections(start_dlo, amqp):
    queues = [amqp.queue(str(number)) for number in range(10)]
    limits = {"limits": {"database_connections": 4}}
    dlo = start_dlo(rabbit_config(amqp.node.url(), queues) | limits)
    ours = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND application_name = 'dlo'"

    with locked(dlo.database, "audit"):
        reads = [dlo.future("ListAuditEntries") for _ in range(2)]
        wait_until(lambda: blocked_statements(dlo.database) >= 2, "the reads to be stuck")
        for queue in queues:
            amqp.send(queue)
        wait_until(lambda: dlo.database.sql("SELECT count(*) FROM letter") == [(10,)], "letters")
        assert len(dlo.database.sql(ours, [dlo.database.name])) in (3, 4)
    assert not any(read.exception() for read in reads)
