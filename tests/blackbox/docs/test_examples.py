"""Each consumer in examples/, built as its README says and run against RabbitMQ and dlo."""

import hashlib
import shutil
import sys
from datetime import datetime
from decimal import Decimal
from functools import partial

import pytest

from harness.kafka import QUICK_JVM
from harness.letters import count, report, search
from harness.paths import ROOT
from harness.process import Process, run
from harness.tools import require_tool
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

PROTO = ROOT / "proto"
HEADERS = {
    "tenant": "アクメ",
    "raw": b"\x00\xff",
    "urgent": True,
    "attempt": -3,
    "large": 2**40,
    "fee": Decimal("1.25"),
    "sent": datetime.fromisoformat("2026-11-03T10:00"),  # pika reads and writes this as UTC.
    "route": {"hops": ["eu", 2], "end": None},
}


def build_c(folder):
    run(["make", f"PROTO={PROTO}"], cwd=folder)
    return [folder / "consumer"]


def build_go(folder):
    require_tool("go")
    return build_c(folder)


def build_java(folder):
    run([require_tool("mvn"), "-B", "-q", "package", f"-Dproto={PROTO}"], cwd=folder)
    return [require_tool("java"), *QUICK_JVM, "-jar", folder / "target/consumer.jar"]


def build_python(_):
    return [sys.executable, "-m", "examples.python.consumer"]


@pytest.fixture(scope="module", params=[build_c, build_go, build_java, build_python])
def program(request, tmp_path_factory):
    language = request.param.__name__.removeprefix("build_")
    folder = tmp_path_factory.mktemp("example") / language
    built = shutil.ignore_patterns("consumer", "dlo", "generated", "target")
    return request.param(shutil.copytree(ROOT / "examples" / language, folder, ignore=built))


@pytest.fixture(scope="module")
def dlo(start_module_dlo, rabbitmq):
    tokens = [
        {"name": role, "role": role, "sha256": hashlib.sha256(role.encode()).hexdigest()}
        for role in ("reporter", "operator")
    ]
    config = {"brokers": {"rabbit": rabbitmq.url()}, "tokens": tokens}
    return start_module_dlo(config, token="operator")


@pytest.fixture
def queue(amqp):
    return amqp.queue("payments")


@pytest.fixture
def start(program, amqp, queue, dlo, tmp_path):
    def start_consumer(token="reporter", grpc_port=dlo.grpc_port, http_port=dlo.http_port):
        env = {
            "AMQP_URL": amqp.node.url(),
            "QUEUE": queue,
            "DLO_SERVER": f"127.0.0.1:{grpc_port}",
            "DLO_URL": f"http://127.0.0.1:{http_port}",
            "DLO_TOKEN": token,
        }
        return Process(program, tmp_path / "consumer.log", env)

    return start_consumer


def test_a_failure_is_stored_once_and_replays_whole(start, amqp, queue, dlo, proxy_to):
    grpc, http = proxy_to(dlo.grpc_port), proxy_to(dlo.http_port)
    properties = {"message_id": "m-1", "correlation_id": "c-1", "content_type": "text/plain"}

    def finish(consumer, cents):
        amqp.send(queue, b"%d" % cents)
        consumer.wait_for_log(f"paid {cents}")

    with start(grpc_port=grpc.port, http_port=http.port) as consumer:
        for _ in range(2):  # The second is what a redelivery looks like.
            amqp.send(queue, b"1,299.00", headers=HEADERS, **properties)
        finish(consumer, 1)
        (first,) = search(dlo, f"queue:{queue}")
        assert first.failure.type
        assert "1,299.00" in first.failure.text

        for proxy in (grpc, http):
            proxy.swallow_reply_to(b"no id")
        for _ in range(2):  # With no id these may be two payments; the retry is not a third.
            amqp.send(queue, b"no id")
        finish(consumer, 2)
        assert grpc.swallowed + http.swallowed > 0
        assert count(dlo, f'queue:{queue} body:"no id"') == 2

        dlo.cli("replay", f"id:{first.id}", "--yes")
        finish(consumer, 3)
        (again,) = search(dlo, f"queue:{queue} replays:1")
        assert again.previous_id == first.id

    target = amqp.queue("target")
    dlo.cli("replay", f"id:{again.id}", "--to", target, "--yes")
    replayed = amqp.take(target)
    assert replayed.body == b"1,299.00"
    assert {name: replayed.headers[name] for name in HEADERS} == HEADERS
    assert {name: getattr(replayed.properties, name) for name in properties} == properties


def test_a_message_that_dlo_refuses_stays_with_the_broker(start, amqp, queue, dlo):
    amqp.send(queue, b"1,299.00")
    with start(token="wrong") as consumer:
        consumer.wait_for_log("does not know the token")
    wait_until(lambda: amqp.depth(queue) == 1, "the broker to take the message back")
    assert count(dlo, f"queue:{queue}") == 0


def test_a_replay_is_confirmed_and_a_refusal_does_not_fail_it(start, amqp, queue, dlo):
    refused, confirmed = (report(dlo, queue, body=b"%d" % cents).id for cents in (7, 8))
    with start(token="wrong") as consumer:
        dlo.cli("replay", f"id:{refused}", "--yes")
        consumer.wait_for_log(f"not confirmed: letter={refused}")
        amqp.send(queue, b"1")
        consumer.wait_for_log("paid 1")
    with start() as consumer:
        dlo.cli("replay", f"id:{confirmed}", "--yes")
        succeeded = partial(count, dlo, f"id:{confirmed} is:succeeded")
        consumer.wait_until(lambda: succeeded() or "not confirmed" in consumer.log(), "its end")
        assert succeeded(), consumer.log()
    assert count(dlo, f"queue:{queue} is:succeeded") == 1
