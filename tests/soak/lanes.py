"""The ways into dlo. Each has a ledger, and a target that its letters are replayed to."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import grpc

from harness.api import pb
from harness.cold import MARCH
from harness.ledger import Ledger, Outcome, number_of
from soak.brokers import ActiveQueues, Broker, KafkaTopics, PulsarTopics, RabbitQueues
from soak.cluster import Cluster
from soak.workers import RETRY_PAUSE_S, Caller

BATCH = 500
# Spreads an import of 100,000 letters over seven months.
IMPORT_SPACING = timedelta(minutes=3)


@dataclass
class Lane:
    name: str
    percent: int  # Of all letters.
    broker: Broker
    has_identity: bool = field(default=True, kw_only=True)  # dlo can tell a repeat for certain.
    prefix: str = field(default="", kw_only=True)  # Of the names of its queues.
    ledger: Ledger = field(default_factory=Ledger, init=False)
    quota: int = field(default=0, init=False)
    unanswered: int = field(default=0, init=False)  # Messages, each time that they were sent.

    @property
    def target(self) -> str:
        return f"{self.prefix}work.{self.name}"

    def produce(self) -> bool:
        """Sends until `quota` messages are acknowledged."""
        was_done = self.ledger.acknowledged >= self.quota
        while (missing := self.quota - self.ledger.acknowledged) > 0:
            self.send(self.ledger.issue(min(missing, BATCH)))
        return was_done

    def send(self, bodies: Sequence[bytes]) -> None:
        raise NotImplementedError

    def got_no_answer(self, bodies: Sequence[bytes]) -> None:
        self.ledger.record(bodies, Outcome.UNKNOWN)
        self.unanswered += len(bodies)
        time.sleep(RETRY_PAUSE_S)


@dataclass
class Drained(Lane):
    @property
    def source(self) -> str:
        return f"{self.prefix}dead.{self.name}"

    def send(self, bodies: Sequence[bytes]) -> None:
        if self.broker.send(self.source, bodies):
            self.ledger.record(bodies, Outcome.OK)
        else:
            self.got_no_answer(bodies)


@dataclass
class Reported(Lane):
    """It repeats a call with the same keys until it has an answer, as the docs advise."""

    caller: Caller

    def send(self, bodies: Sequence[bytes]) -> None:
        origin = {"broker": self.broker.name, "queue": self.target}
        while not self.ledger.report(self.caller, self.target, bodies, origin=origin):
            self.got_no_answer(bodies)


@dataclass
class Imported(Lane):
    """Open letters of finished months, which the archive takes once they are replayed."""

    caller: Caller

    def send(self, bodies: Sequence[bytes]) -> None:
        letters = [
            pb.Letter(
                origin={"broker": self.broker.name, "queue": self.target},
                message={"body": body},
                receive_time=MARCH + number_of(body) * IMPORT_SPACING,
            )
            for body in bodies
        ]
        while True:
            try:
                results = self.caller.call("ImportLetters", letters=letters).results
                break
            except grpc.RpcError:
                self.got_no_answer(bodies)
        assert not any(result.error for result in results), results
        self.ledger.record(bodies, Outcome.OK)


def open_lanes(cluster: Cluster) -> list[Lane]:
    """Creates their queues, and starts the replicas with their drains."""
    kafka, pulsar = KafkaTopics(cluster.kafka), PulsarTopics(cluster.pulsar)
    drained = [
        Drained("kafka", 20, kafka),
        Drained("pulsar", 10, pulsar, prefix=f"{pulsar.namespace}/"),
        Drained("activemq", 10, ActiveQueues(cluster.activemq)),
        # A sender's id may repeat, so it cannot settle a first delivery that a frozen replica
        # stores after its own redelivery.
        Drained("rabbitmq", 6, RabbitQueues(cluster.rabbitmq, with_ids=True), has_identity=False),
        Drained(
            "rabbitmq-no-ids", 4, RabbitQueues(cluster.rabbitmq, with_ids=False), has_identity=False
        ),
    ]
    drains: dict[str, list[dict[str, str]]] = {}
    for lane in drained:
        lane.broker.create(lane.source)
        drains.setdefault(lane.broker.name, []).append({"from": lane.source, "origin": lane.target})
    cluster.start_replicas(drains)

    lanes = [
        Reported("reports", 40, kafka, Caller(cluster.addresses)),
        Imported("imports", 10, kafka, Caller(cluster.addresses)),
        *drained,
    ]
    for each in lanes:
        each.broker.create(each.target)
    return lanes
