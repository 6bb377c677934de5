"""A real Spring Boot application fails, dlo tells why, and after the fix a replay succeeds."""

from collections import Counter

import pika
import pytest

from harness.api import pb
from harness.draining import await_letters
from harness.letters import search
from harness.spring import Shop
from harness.waiting import wait_until

ORDERS = ["order 1001", "order 1002", "order 1003", "gift 1004"]
REAL_CAUSES = {"java.lang.IllegalStateException": 3, "java.lang.UnsupportedOperationException": 1}


@pytest.fixture(scope="module")
def shop(rabbitmq, kafka, tmp_path_factory):
    kafka.create("invoices", "invoices-dlt", partitions=2)
    with Shop(tmp_path_factory.mktemp("shop"), rabbitmq, kafka) as application:
        application.wait_for_log("Started Shop", timeout_s=400)
        yield application


@pytest.fixture(scope="module")
def dlo(shop, rabbitmq, kafka, start_module_dlo):
    queues = [
        "order.pay.dlx.queue",
        "order.pack.queue.dlq",
        {"from": "order.ship.error.queue", "origin": "order.ship.queue"},
    ]
    brokers = {
        "rabbit": {"url": rabbitmq.url(), "drain": queues},
        "events": kafka.broker("invoices-dlt", "refunds-*"),
    }
    return start_module_dlo({"brokers": brokers})


@pytest.fixture(autouse=True)
def bug(shop):
    shop.set_bug(True)


def publish(rabbitmq, routing_key, orders=ORDERS):
    with rabbitmq.connect() as connection:
        channel = connection.channel()
        text = pika.BasicProperties(content_type="text/plain")
        for order in orders:
            channel.basic_publish("order.exchange", routing_key, order, text)


def causes(dlo, queue):
    found = dlo.json("causes", f"queue:{queue}")
    assert all("shop.Shop$Orders.handle" in cause["frame"] for cause in found)
    return sorted((cause["type"], cause["openCount"]) for cause in found)


def fix_and_replay(shop, dlo, queue, step):
    shop.set_bug(False)
    assert dlo.json("replay", f"queue:{queue}", "--yes")[-1]["published"] == len(ORDERS)
    wait_until(lambda: set(ORDERS) <= set(shop.attempts("DONE", step)), "the replayed orders")
    assert [shop.attempts("DONE", step)[order] for order in ORDERS] == [1] * len(ORDERS)
    assert search(dlo, f"queue:{queue} state:open") == []


def test_a_listener_that_rejects_into_a_dlx(shop, dlo, rabbitmq):
    publish(rabbitmq, "order.pay")

    letters = await_letters(dlo, 4, "queue:order.pay.queue state:open")

    assert {(each.failure.reason, each.origin.routing_key) for each in letters} == {
        (pb.REASON_REJECTED, "order.pay")
    }
    fix_and_replay(shop, dlo, "order.pay.queue", "pay")


def test_orders_that_overflow_and_expire_behind_a_stuck_listener(shop, dlo, rabbitmq):
    waiting = [f"order {number}" for number in range(2001, 2013)]
    query = "queue:order.pay.queue reason:overflow,expired"
    publish(rabbitmq, "order.pay", ["stuck 2000"])
    wait_until(lambda: shop.attempts("HELD", "pay"), "the listener to get stuck")

    publish(rabbitmq, "order.pay", waiting)

    reasons = Counter(each.failure.reason for each in await_letters(dlo, 12, query))
    assert reasons == {pb.REASON_OVERFLOW: 2, pb.REASON_EXPIRED: 10}
    shop.set_bug(False)
    dlo.json("replay", query, "--yes", "--max-depth", 5)
    wait_until(lambda: all(shop.attempts("DONE", "pay")[order] == 1 for order in waiting))


def test_the_republishing_recoverer_tells_only_the_exceptions_text(shop, dlo, rabbitmq):
    publish(rabbitmq, "order.ship")

    letters = await_letters(dlo, 4, "queue:order.ship.queue")

    assert {each.source.dialect for each in letters} == {"spring-amqp"}
    most, least = sorted(
        dlo.json("causes", "queue:order.ship.queue"), key=lambda each: -each["openCount"]
    )
    assert (most["openCount"], least["openCount"]) == (3, 1)
    assert "has no amount" in most["pattern"]
    assert "cannot wrap" in least["pattern"]
    fix_and_replay(shop, dlo, "order.ship.queue", "ship")


def test_the_republishing_recoverer_with_its_stack_trace(shop, dlo, rabbitmq):
    publish(rabbitmq, "order.pack")

    await_letters(dlo, 4, "queue:order.pack.queue")

    assert causes(dlo, "order.pack.queue") == sorted(REAL_CAUSES.items())
    fix_and_replay(shop, dlo, "order.pack.queue", "pack")


def test_the_dead_letter_publishing_recoverer(shop, dlo, kafka):
    kafka.produce("invoices", [{"value": order, "partition": 1} for order in ORDERS])

    letters = await_letters(dlo, 4, "queue:invoices")

    origins = {
        (each.origin.partition, each.origin.offset, each.origin.consumer) for each in letters
    }
    assert origins == {(1, offset, "billing") for offset in range(4)}
    assert causes(dlo, "invoices") == sorted(REAL_CAUSES.items())
    fix_and_replay(shop, dlo, "invoices", "invoice")
    assert kafka.ends("invoices") == {0: 0, 1: 8}


def test_retry_topics(shop, dlo, kafka):
    kafka.produce("refunds", [{"value": order} for order in ORDERS])

    letters = await_letters(dlo, 4, "queue:refunds")

    assert {(each.source.queue, each.deaths[0].count) for each in letters} == {("refunds-dlt", 3)}
    assert causes(dlo, "refunds") == sorted(REAL_CAUSES.items())

    # Replayed too early, an order gets all three attempts again, and is linked when it dies.
    dlo.json("replay", "queue:refunds", "--yes", "--max-deaths", 100)
    again = await_letters(dlo, 4, "queue:refunds replays:1")
    assert {each.previous_id for each in again} == {each.id for each in letters}
    assert {each.origin.offset for each in again} == {4, 5, 6, 7}
    assert shop.attempts("FAILED", "refund") == dict.fromkeys(ORDERS, 6)
    fix_and_replay(shop, dlo, "refunds", "refund")
