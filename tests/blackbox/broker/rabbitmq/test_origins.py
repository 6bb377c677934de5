"""Where and why a drained message failed: RabbitMQ's x-death, and the frameworks' headers."""

import datetime
import secrets
from dataclasses import dataclass

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_letters, rabbit_config, run_job
from harness.server import Dlo

TRACE = (
    "org.springframework.amqp.rabbit.support.ListenerExecutionFailedException: Listener threw\n"
    "\tat org.springframework.amqp.rabbit.listener.Container.invoke(Container.java:271)\n"
    "Caused by: java.lang.IllegalStateException: order 7 has no amount\n"
    "\tat com.shop.Orders.pay(Orders.java:42)\n"
)


@dataclass
class Office:
    """One dlo for all tests of a version, which tell their letters apart by message id."""

    dlo: Dlo
    amqp: Amqp
    dead: str
    parked: str  # Its drain has the origin `work`.
    work: str
    stream_dead: str
    skipped: str

    def letter(self, message_id):
        return await_letters(self.dlo, 1, f"message-id:{message_id}")[0]

    def park(self, taken, queue):
        """What an application does when it gives up, or retries by itself."""
        self.amqp.channel.basic_publish("", queue, taken.body, taken.properties)


@pytest.fixture(scope="module")
def office(any_rabbitmq, start_module_dlo):
    with Amqp(any_rabbitmq, f"origins.{secrets.token_hex(4)}") as amqp:
        queues = ["dead", "parked", "work", "orders.billing.dlq", "submit_skipped"]
        dead, parked, work, *others = map(amqp.queue, queues)
        drains = [dead, {"from": parked, "origin": work}, *others]
        dlo = start_module_dlo(rabbit_config(any_rabbitmq.url(), drains))
        yield Office(dlo, amqp, dead, parked, work, *others)
        dlo.stop()


def history(letter):
    return [(death.queue, death.reason) for death in letter.deaths]


def test_one_hop(office, unique_name):
    amqp = office.amqp
    work = amqp.queue("hop", office.dead)
    exchange = amqp.exchange("orders", "direct", {work: "order.pay"})
    amqp.send("order.pay", exchange=exchange, message_id=unique_name)
    amqp.reject(work)

    letter = office.letter(unique_name)

    assert letter.origin == pb.Origin(
        broker="rabbit", queue=work, exchange=exchange, routing_key="order.pay"
    )
    (death,) = letter.deaths
    assert (death.queue, death.count, death.routing_keys) == (work, 1, ["order.pay"])
    assert letter.failure.reason == death.reason == pb.REASON_REJECTED
    assert letter.failure.time == death.time
    assert abs(death.time.seconds - letter.receive_time.seconds) < 300
    assert letter.source == pb.Source(
        broker="rabbit",
        queue=office.dead,
        dialect="rabbitmq",
        routing_key=office.dead,
        origin_basis=pb.ORIGIN_BASIS_DEATH,
    )


def test_overflow(office, unique_name):
    short = office.amqp.queue("short", office.dead, max_length=1)
    office.amqp.send(short, message_id=unique_name)
    office.amqp.send(short)

    assert history(office.letter(unique_name)) == [(short, pb.REASON_OVERFLOW)]


def test_delivery_limit(office, unique_name):
    quorum = office.amqp.queue("quorum", office.dead, queue_type="quorum", delivery_limit=1)
    office.amqp.send(quorum, message_id=unique_name)
    for _ in range(2):
        office.amqp.reject(quorum, requeue=True)

    letter = office.letter(unique_name)

    assert (letter.origin.queue, letter.failure.reason) == (quorum, pb.REASON_DELIVERY_LIMIT)


def test_a_retry_loop_is_not_the_origin(office, unique_name):
    amqp = office.amqp
    wait = amqp.queue("loop.wait", f"{amqp.prefix}.loop", message_ttl=1)
    work = amqp.queue("loop", wait)
    amqp.send(work, message_id=unique_name)
    for _ in range(3):
        amqp.reject(work)
    office.park(amqp.take(work), office.dead)

    letter = office.letter(unique_name)

    assert history(letter) == [(wait, pb.REASON_EXPIRED), (work, pb.REASON_REJECTED)]
    assert [death.count for death in letter.deaths] == [3, 3]
    assert (letter.origin.queue, letter.failure.reason) == (work, pb.REASON_REJECTED)


def test_a_delay_queue_is_not_the_origin_of_a_rejection(office, unique_name):
    work = office.amqp.queue("rejecting", office.dead)
    delay = office.amqp.queue("rejecting.delay", work)
    office.amqp.send(delay, message_id=unique_name, expiration="1")
    office.amqp.reject(work)

    letter = office.letter(unique_name)

    assert history(letter) == [(work, pb.REASON_REJECTED), (delay, pb.REASON_EXPIRED)]
    assert letter.origin.queue == work


def test_a_delay_queue_is_not_the_origin_of_an_expiry(office, unique_name):
    work = office.amqp.queue("expiring", office.dead, message_ttl=1)
    delay = office.amqp.queue("expiring.delay", work, message_ttl=1)
    office.amqp.send(delay, message_id=unique_name)

    letter = office.letter(unique_name)

    assert history(letter) == [(work, pb.REASON_EXPIRED), (delay, pb.REASON_EXPIRED)]
    assert (letter.origin.queue, letter.failure.reason) == (work, pb.REASON_EXPIRED)


def test_an_application_retries_by_itself_and_then_rejects(office, unique_name):
    amqp = office.amqp
    work = amqp.queue("own", office.dead)
    amqp.send(work, message_id=unique_name)
    office.park(amqp.take(work), amqp.queue("own.wait", work, message_ttl=1))
    amqp.reject(work)

    assert office.letter(unique_name).origin.queue == work


def test_an_application_that_never_rejects_needs_the_drains_origin(office, unique_name):
    amqp = office.amqp
    wait = amqp.queue("work.wait", office.work, message_ttl=1)
    amqp.send(wait, message_id=unique_name)
    office.park(amqp.take(office.work), office.parked)

    letter = office.letter(unique_name)

    assert history(letter) == [(wait, pb.REASON_EXPIRED)]
    assert letter.origin == pb.Origin(broker="rabbit", queue=office.work)
    assert letter.failure.reason == pb.REASON_UNSPECIFIED


@pytest.mark.parametrize(
    "forged",
    ["text", [], [7, "q"], [{"reason": "rejected"}], [{"queue": 7}], {"queue": "q"}],
    ids=["text", "empty", "scalars", "no queue", "number", "table"],
)
def test_an_x_death_of_any_shape_is_stored(office, unique_name, forged):
    office.amqp.send(office.dead, message_id=unique_name, headers={"x-death": forged})

    letter = office.letter(unique_name)

    assert (letter.origin.queue, letter.source.defect) == ("", "its x-death header names no queue")


def test_a_queue_name_that_is_no_text_is_an_unknown_origin(office, unique_name):
    death = {"queue": b"\xff\0", "reason": "sulked", "count": -1, "time": "soon"}
    office.amqp.send(office.dead, message_id=unique_name, headers={"x-death": [death]})

    letter = office.letter(unique_name)

    assert (letter.origin.queue, letter.failure.reason) == ("", pb.REASON_UNSPECIFIED)


def spring_headers(exchange, key):
    return {
        "x-exception-message": "order 7 has no amount",
        "x-exception-stacktrace": TRACE,
        "x-original-exchange": exchange,
        "x-original-routingKey": key,
    }


def replayed_header_names(office, letter, queue):
    assert run_job(office.dlo, f"id:{letter.id}").published == 1
    return set(office.amqp.take(queue).headers) - {"x-dlo-replay"}


def test_spring_amqp(office, unique_name):
    work = office.amqp.queue("spring")
    headers = spring_headers("", work) | {"__TypeId__": "Order"}
    office.amqp.send(office.dead, message_id=unique_name, headers=headers)

    letter = office.letter(unique_name)

    assert (letter.source.dialect, letter.origin.queue) == ("spring-amqp", work)
    assert (letter.failure.reason, letter.failure.stack_trace) == (pb.REASON_ERROR, TRACE)
    (cause,) = office.dlo.call("ListCauses", query=f"queue:{work}").causes
    assert cause.type == "java.lang.IllegalStateException"
    assert replayed_header_names(office, letter, work) == {"__TypeId__"}


def test_spring_amqp_does_not_take_a_delay_queue_for_the_origin(office, unique_name):
    delayed = {"x-death": [{"queue": "delay", "reason": "expired", "count": 1}]}
    headers = spring_headers("orders", "order.pay") | delayed
    office.amqp.send(office.dead, message_id=unique_name, headers=headers)

    origin = office.letter(unique_name).origin

    assert origin == pb.Origin(broker="rabbit", exchange="orders", routing_key="order.pay")


@pytest.mark.parametrize("partition", ["", "-1"])
def test_spring_cloud_stream(office, unique_name, partition):
    queue = office.stream_dead.removesuffix(".dlq") + partition
    exchange = office.amqp.exchange("DLX", "direct", {office.stream_dead: queue})
    headers = spring_headers("orders", "orders")
    office.amqp.send(queue, exchange=exchange, message_id=unique_name, headers=headers)

    letter = office.letter(unique_name)

    assert (letter.source.dialect, letter.origin.queue) == ("spring-cloud-stream", queue)


def failed_at(letter):
    return letter.failure.time.ToDatetime()


def test_masstransit_fault(office, unique_name):
    work = office.amqp.queue("submit order")
    headers = {
        "MT-Reason": "fault",
        "MT-Fault-ExceptionType": "System.InvalidOperationException",
        "MT-Fault-Message": "order 7 has no amount",
        "MT-Fault-StackTrace": "at Shop.Orders.Consume(ConsumeContext`1 context) in O.cs:line 9",
        "MT-Fault-Timestamp": "2026-11-03T10:00:00.1234567Z",
        "MT-Fault-InputAddress": f"rabbitmq://host/shop/{work.replace(' ', '%20')}?bind=true",
        "MT-Fault-ConsumerType": "Shop.Orders",
        "MT-Fault-RetryCount": 3,
        "MT-Redelivery-Count": 2,
        "MT-Host-MachineName": "web-1",
    }
    office.amqp.send(office.dead, message_id=unique_name, headers=headers)

    letter = office.letter(unique_name)

    assert (letter.source.dialect, letter.origin.queue) == ("masstransit", work)
    assert (letter.failure.type, letter.origin.consumer) == (
        "System.InvalidOperationException",
        "Shop.Orders",
    )
    assert failed_at(letter) == datetime.datetime(2026, 11, 3, 10, 0, 0, 123456)
    assert replayed_header_names(office, letter, work) == {"MT-Host-MachineName"}


def test_masstransit_skipped(office, unique_name):
    office.amqp.send(office.skipped, message_id=unique_name, headers={"MT-Reason": "dead-letter"})

    letter = office.letter(unique_name)

    assert letter.origin.queue == office.skipped.removesuffix("_skipped")
    assert letter.failure.reason == pb.REASON_UNDELIVERABLE


def test_nservicebus(office, unique_name):
    work = office.amqp.queue("Sales")
    headers = {
        "NServiceBus.FailedQ": work,
        "NServiceBus.ExceptionInfo.ExceptionType": "System.TimeoutException",
        "NServiceBus.ExceptionInfo.Message": "the gateway timed out",
        "NServiceBus.ExceptionInfo.Data.Handler type": "Sales.PlaceOrderHandler",
        "NServiceBus.TimeOfFailure": "2026-11-03 10:00:00:123456 Z",
        "NServiceBus.MessageId": unique_name,
    }
    office.amqp.send(office.dead, message_id=unique_name, headers=headers)

    letter = office.letter(unique_name)

    assert (letter.source.dialect, letter.origin.queue) == ("nservicebus", work)
    assert (letter.failure.type, letter.failure.text) == (
        "System.TimeoutException",
        "the gateway timed out",
    )
    assert failed_at(letter) == datetime.datetime(2026, 11, 3, 10, 0, 0, 123456)
    assert replayed_header_names(office, letter, work) == {"NServiceBus.MessageId"}
