"""What the soak needs of each broker, by its own client and never through a proxy.

Every message also goes to a witness that dlo does not drain, which tells whose fault a loss is.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import Protocol

from confluent_kafka import KafkaException
from pika.exceptions import AMQPError
from pulsar import PulsarException

from harness.activemq import ActiveMQ
from harness.amqp import Amqp
from harness.kafka import Kafka
from harness.pulsar import AdminError, Pulsar
from harness.rabbitmq import RabbitMQ

KAFKA_GROUP = "dlo"


class Broker(Protocol):
    name: str

    def create(self, queue: str) -> None: ...

    def send(self, queue: str, bodies: Sequence[bytes]) -> bool:
        """True once the broker has promised to keep them. It is never tried twice."""

    def is_drained(self, queue: str) -> bool:
        """dlo has acknowledged all of it."""

    def read(self, queue: str) -> list[bytes]: ...

    def witnessed(self, queue: str) -> list[bytes]: ...


class RabbitQueues:
    """Durable classic queues. A message without an id cannot be known when it comes again."""

    name = "rabbitmq"

    def __init__(self, node: RabbitMQ, with_ids: bool) -> None:
        self._node, self._with_ids = node, with_ids

    def create(self, queue: str) -> None:
        with Amqp(self._node, "") as amqp:
            for name in (queue, _witness(queue)):
                amqp.channel.queue_declare(name, durable=True)

    def send(self, queue: str, bodies: Sequence[bytes]) -> bool:
        shared = {"delivery_mode": 2, "headers": {"BCC": [_witness(queue)]}}
        messages = [
            (body, shared | {"message_id": body.decode() if self._with_ids else None})
            for body in bodies
        ]
        try:
            with Amqp(self._node, "") as amqp:
                amqp.send_many(queue, messages)
        except (AMQPError, OSError):
            return False
        return True

    def is_drained(self, queue: str) -> bool:
        with Amqp(self._node, "") as amqp:
            if amqp.depth(queue):
                return False
        # Only this slow way counts the messages that dlo holds too.
        return f"{queue}\t0" in self._node.ctl("list_queues", "name", "messages").split("\n")

    def read(self, queue: str) -> list[bytes]:
        with Amqp(self._node, "") as amqp:
            depth = amqp.depth(queue)
            with closing(amqp.channel.consume(queue, auto_ack=True)) as deliveries:
                return [next(deliveries)[2] for _ in range(depth)]

    def witnessed(self, queue: str) -> list[bytes]:
        return self.read(_witness(queue))


class KafkaTopics:
    """A topic keeps its records, so it is its own witness."""

    name = "kafka"

    def __init__(self, node: Kafka) -> None:
        self._node = node

    def create(self, queue: str) -> None:
        self._node.create(queue, partitions=4)

    def send(self, queue: str, bodies: Sequence[bytes]) -> bool:
        records = ({"key": body[-6:], "value": body} for body in bodies)
        try:
            self._node.produce(queue, records, log_level=0, **{"reconnect.backoff.max.ms": 500})
        except (AssertionError, KafkaException):
            return False
        return True

    def is_drained(self, queue: str) -> bool:
        try:
            written = sum(self._node.ends(queue).values())
            return 0 < written == self._node.committed(KAFKA_GROUP, queue)
        except KafkaException:  # It is still finding its feet after a restart.
            return False

    def read(self, queue: str) -> list[bytes]:
        return [record.value() for record in self._node.read(queue)]

    witnessed = read


class ActiveQueues:
    """Persistent messages in KahaDB."""

    name = "activemq"

    def __init__(self, node: ActiveMQ) -> None:
        self._node = node

    def create(self, queue: str) -> None:
        self._node.depth(queue)

    def send(self, queue: str, bodies: Sequence[bytes]) -> bool:
        try:
            self._node.send(f"{queue},{_witness(queue)}", [{"body": b.decode()} for b in bodies])
        except AssertionError:
            return False
        return True

    def is_drained(self, queue: str) -> bool:
        return self._node.depth(queue) == 0

    def read(self, queue: str) -> list[bytes]:
        return [text.encode() for text in self._node.take_texts(queue)]

    def witnessed(self, queue: str) -> list[bytes]:
        return self.read(_witness(queue))


class PulsarTopics:
    """Partitioned topics in a `namespace` that retains all messages, and so is its own witness."""

    name = "pulsar"

    def __init__(self, node: Pulsar) -> None:
        self._node = node
        # The client sends again after a restart, which only deduplication makes harmless. It
        # must never swallow a replay.
        self.namespace = node.namespace(deduplicationEnabled=True)

    def create(self, queue: str) -> None:
        self._node.create(queue, partitions=4, subscriptions=["shop"])

    def send(self, queue: str, bodies: Sequence[bytes]) -> bool:
        messages = ({"content": body, "partition_key": body[-6:].hex()} for body in bodies)
        try:
            self._node.produce(queue, messages, batching_enabled=True, batching_max_messages=30)
        except (AssertionError, PulsarException, TimeoutError):
            return False
        return True

    def is_drained(self, queue: str) -> bool:
        try:
            return self._node.backlog(queue, "dlo") == 0
        except (AdminError, KeyError):  # Its topics are still loading after a restart.
            return False

    def read(self, queue: str) -> list[bytes]:
        return [message.data() for message in self._node.read(queue)]

    witnessed = read


def _witness(queue: str) -> str:
    return f"{queue}.witness"
