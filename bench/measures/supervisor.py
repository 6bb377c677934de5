"""Many drains in one process: a thousand idle, forty with a stalled store, and 300 busy."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bench.measures.drains import kafka_record, spring_failure
from bench.publisher import BarePublisher
from bench.results import Bound, Comparison, Result, Sample, Series
from bench.runner import Bench, check_stored, drain_rate, polling
from harness.activemq import ActiveMQ
from harness.amqp import Amqp
from harness.api import pb
from harness.certificates import Certificates
from harness.kafka import Kafka
from harness.letters import count, search
from harness.locks import locked
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo

IDLE_DRAINS, IDLE_S = 1000, 15
BACKLOGS, BACKLOG_MESSAGES, MESSAGE_BYTES, STALL_S = 40, 150, 100_000, 10
BUSY_DRAINS, BUSY_LETTERS = 300, 60_000
FLOOD_LETTERS = 20_000  # Not scaled, since it must outlast the other drain's letter.
DATABASE_CONNECTIONS = 16


class RabbitQueues:
    name = "RabbitMQ"

    def __init__(self, bench: Bench, node: RabbitMQ) -> None:
        self._bench, self._node = bench, node

    def create(self, queues: Sequence[str]) -> None:
        with Amqp(self._node, "") as amqp:
            for queue in queues:
                amqp.channel.queue_declare(queue, durable=True)

    def entry(self, queues: Sequence[str]) -> dict[str, Any]:
        return {"url": self._node.url(), "drain": list(queues)}

    def fill(self, queues: Sequence[str], letters: int) -> None:
        for number, queue in enumerate(queues):
            share = self._bench.letters(letters)[number :: len(queues)]
            BarePublisher(self._bench, share, spring_failure).send(self._node, queue)

    def send(self, queue: str, bodies: Sequence[bytes]) -> None:
        with Amqp(self._node, "") as amqp:
            amqp.send_many(queue, [(body, {"delivery_mode": 2}) for body in bodies])


class KafkaTopics:
    name = "Kafka"

    def __init__(self, bench: Bench, node: Kafka) -> None:
        self._bench, self._node = bench, node

    def create(self, topics: Sequence[str]) -> None:
        self._node.create(*topics)

    def entry(self, topics: Sequence[str]) -> dict[str, Any]:
        return self._node.broker(*topics)

    def fill(self, topics: Sequence[str], letters: int) -> None:
        numbered = list(enumerate(self._bench.letters(letters)))
        for number, topic in enumerate(topics):
            records = (kafka_record(*each) for each in numbered[number :: len(topics)])
            self._node.produce(topic, (record | {"partition": 0} for record in records))

    def send(self, topic: str, bodies: Sequence[bytes]) -> None:
        self._node.produce(topic, ({"value": body} for body in bodies))


Queues = RabbitQueues | KafkaTopics


def _names(amount: int) -> list[str]:
    prefix = os.urandom(4).hex()
    return [f"{prefix}-{number}" for number in range(amount)]


def _created(broker: Queues, amount: int) -> list[str]:
    names = _names(amount)
    broker.create(names)
    return names


@contextmanager
def _draining(bench: Bench, entry: dict[str, Any]) -> Iterator[Dlo]:
    limits = {"database_connections": DATABASE_CONNECTIONS}
    with bench.dlo({"brokers": {"main": entry}, "limits": limits}) as dlo:
        yield dlo


def _await_count(dlo: Dlo, letters: int) -> None:
    for _ in polling("dlo", letters):
        if count(dlo) >= letters:
            return
        time.sleep(0.1)


def _bounds(limits: dict[tuple[str, str], float], runs: list[list[float]]) -> Iterator[Bound]:
    """`limits` is by name and unit, and each run has a figure for each of them."""
    for ((name, unit), at_most), figures in zip(
        limits.items(), zip(*runs, strict=True), strict=True
    ):
        yield Bound(Series(name, unit, list(map(Sample, figures))), at_most)


def _idle(bench: Bench, name: str, entry: dict[str, Any]) -> Iterator[Bound]:
    def transactions(dlo: Dlo) -> int:
        query = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = %s"
        return int(bench.postgres.admin.sql(query, [dlo.database.name])[0][0])

    def run() -> list[float]:
        with _draining(bench, entry) as dlo:
            for _ in polling("dlo", 0):
                states = {drain.state for drain in dlo.call("ListDrains").drains}
                if states == {pb.DRAIN_STATE_RUNNING}:
                    break
                time.sleep(1)
            # PostgreSQL counts an idle connection's transactions up to ten seconds late.
            time.sleep(11)
            before, threads = transactions(dlo), 0
            for _ in range(IDLE_S):
                threads = max(threads, len(list(Path(f"/proc/{dlo.process.pid}/task").iterdir())))
                time.sleep(1)
            rate = (transactions(dlo) - before) / IDLE_S
            return [threads, dlo.process.peak_rss_bytes() / 1e6, rate]

    what = f"{len(entry['drain']):,} idle drains on {name}"
    limits = {(what, "threads"): 80.0, (what, "MB"): 128.0, (what, "transactions/s"): 20.0}
    return _bounds(limits, [run() for _ in range(bench.runs)])


def _backlogs(bench: Bench, broker: Queues) -> Iterator[Bound]:
    bodies = [os.urandom(MESSAGE_BYTES) for _ in range(bench.scaled(BACKLOG_MESSAGES))]

    def connections(dlo: Dlo) -> int:
        query = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND application_name = 'dlo'"
        return len(bench.postgres.admin.sql(query, [dlo.database.name]))

    def run() -> list[float]:
        queues = _created(broker, BACKLOGS)
        for queue in queues:
            broker.send(queue, bodies)
        with _draining(bench, broker.entry(queues)) as dlo:
            most = 0
            with locked(dlo.database, "dedupe"):
                for _ in range(STALL_S * 5):
                    most = max(most, connections(dlo))
                    time.sleep(0.2)
            _await_count(dlo, BACKLOGS * len(bodies))
            check_stored(dlo.database, BACKLOGS * len(bodies))
            return [dlo.process.peak_rss_bytes() / 1e6, max(most, connections(dlo))]

    what = f"{BACKLOGS} backlogs on {broker.name}, store stalled"
    limits = {(what, "MB"): 256.0, (what, "connections"): float(DATABASE_CONNECTIONS)}
    return _bounds(limits, [run() for _ in range(bench.runs)])


def _busy(bench: Bench, broker: Queues) -> Iterator[Result]:
    letters = bench.scaled(BUSY_LETTERS)
    drains = max(2, min(bench.scaled(BUSY_DRAINS), BUSY_DRAINS))

    def rate(amount: int) -> Sample:
        queues = _created(broker, amount)
        broker.fill(queues, letters)
        with _draining(bench, broker.entry(queues)) as dlo:
            return Sample(drain_rate(dlo, letters), dlo.process.peak_rss_bytes())

    def wait_beside_flood() -> Sample:
        flooded, quiet, *_ = queues = _created(broker, drains)
        broker.fill([flooded], FLOOD_LETTERS)
        with _draining(bench, broker.entry(queues)) as dlo:
            _await_count(dlo, 1)
            broker.send(quiet, [b"quiet"])
            stored_before = count(dlo)
            _await_count(dlo, FLOOD_LETTERS + 1)
            (letter,) = search(dlo, "body:quiet")
            query = "SELECT count(*) FROM letter WHERE id < %s"
            ((ahead,),) = dlo.database.sql(query, [letter.id])
            if stored_before > FLOOD_LETTERS / 2:
                raise RuntimeError("the flood was half over before the other letter was sent")
            return Sample(100 * max(ahead - stored_before, 0) / (FLOOD_LETTERS - stored_before))

    many, one = bench.interleave(
        "letters/s",
        {
            f"{drains} busy drains on {broker.name}": partial(rate, drains),
            "one drain": partial(rate, 1),
        },
    )
    yield Comparison(many, one, target=0.8)
    what = f"of a flood on {broker.name}, stored before another drain's letter"
    yield Bound(bench.interleave("%", {what: wait_beside_flood})[0], at_most=20)


def _all_three(bench: Bench, broker: Queues) -> Iterator[Result]:
    yield from _idle(bench, broker.name, broker.entry(_created(broker, bench.scaled(IDLE_DRAINS))))
    yield from _backlogs(bench, broker)
    yield from _busy(bench, broker)


def measure(bench: Bench) -> Iterator[Result]:
    certificates = Certificates(bench.folder)
    with RabbitMQ(major_version=4) as rabbit:
        yield from _all_three(bench, RabbitQueues(bench, rabbit))
    with Kafka(certificates) as kafka:
        yield from _all_three(bench, KafkaTopics(bench, kafka))
    with ActiveMQ("5", certificates) as activemq:
        queues = _names(bench.scaled(IDLE_DRAINS))
        yield from _idle(bench, "ActiveMQ", {"url": activemq.url(), "drain": queues})
