"""A work queue with its dead-letter queue on each broker, through the broker's own client."""

import json
import subprocess
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol

import pika
from confluent_kafka import Producer, TopicPartition

from habits.ledger import PAYER
from habits.payments import Message
from harness.activemq import PASSWORD, ActiveMQ, client_command
from harness.amqp import Amqp
from harness.kafka import Kafka, spring_headers
from harness.rabbitmq import RabbitMQ
from harness.waiting import PATIENCE_S


@dataclass(frozen=True)
class Delivery:
    message: Message
    origin: dict[str, Any]  # As a report states it.
    consumer: str = PAYER
    handle: Any = None
    has_ids_in_headers: bool = False


def id_headers(message: Any) -> dict[str, str]:
    """A Kafka record has no other place for them."""
    ids = {"message-id": message.id, "correlation-id": message.correlation_id}
    return {name: value for name, value in ids.items() if value}


class Queue(Protocol):
    name: str
    dead: str
    consumers: Sequence[str]
    retries: str  # Where only the payer reads, if others read `name`.

    def connected(self) -> Any:
        """A context for all of the following."""

    def send(self, message: Message) -> None: ...

    def take(self) -> Delivery | None:
        """Each delivery is acknowledged or dead-lettered before the next is taken."""

    def acknowledge(self, delivery: Delivery) -> None: ...

    def retry(self, delivery: Delivery, message: Message) -> None:
        """Publishes to wherever the delivery says that it came from."""

    def dead_letter(self, delivery: Delivery, how: str) -> None:
        """`how` is a payment's `dead_copy`. A broker that has no such way rejects it."""

    def is_empty(self) -> bool:
        """Nothing waits for a consumer, and dlo has acknowledged every dead letter."""


@dataclass
class RabbitQueue:
    """Its dead-letter exchange routes on the original key, which is not the queue's name."""

    node: RabbitMQ
    name: str
    consumers: Sequence[str] = (PAYER,)
    retries: str = ""
    KEY = "payment.due"

    def __post_init__(self) -> None:
        self.dead, self._exchange = f"{self.name}.dlq", f"{self.name}.in"
        dead_exchange = f"{self.name}.dlx"
        with Amqp(self.node, "") as amqp:
            for queue, exchange, arguments in [
                (self.dead, dead_exchange, {}),
                (self.name, self._exchange, {"x-dead-letter-exchange": dead_exchange}),
            ]:
                amqp.channel.exchange_declare(exchange, "direct", durable=True)
                amqp.channel.queue_declare(queue, durable=True, arguments=arguments)
                amqp.channel.queue_bind(queue, exchange, self.KEY)

    @contextmanager
    def connected(self) -> Iterator[None]:
        with Amqp(self.node, "") as self._amqp:
            self._arrived: deque[Any] = deque()
            self._amqp.channel.basic_consume(self.name, lambda _, *got: self._arrived.append(got))
            yield

    def _publish(self, exchange: str, key: str, message: Message, **headers: Any) -> None:
        properties = pika.BasicProperties(
            delivery_mode=2,
            message_id=message.id or None,
            correlation_id=message.correlation_id or None,
            headers={**message.headers, **headers},
        )
        self._amqp.channel.basic_publish(exchange, key, message.body, properties)

    def send(self, message: Message) -> None:
        self._publish(self._exchange, self.KEY, message)

    def take(self) -> Delivery | None:
        if not self._arrived:
            self._amqp.connection.process_data_events(0)
        if not self._arrived:
            return None
        method, given, body = self._arrived.popleft()
        ids = given.message_id or "", given.correlation_id or ""
        origin = {"queue": self.name, "exchange": method.exchange}
        origin["routing_key"] = method.routing_key
        return Delivery(Message(body, *ids, given.headers or {}), origin, handle=method)

    def acknowledge(self, delivery: Delivery) -> None:
        self._amqp.channel.basic_ack(delivery.handle.delivery_tag)

    def retry(self, delivery: Delivery, message: Message) -> None:
        self._publish(delivery.handle.exchange, delivery.handle.routing_key, message)

    def dead_letter(self, delivery: Delivery, how: str) -> None:
        method, message = delivery.handle, delivery.message
        if how == "parked":  # As Spring AMQP's recoverer does.
            headers: dict[str, Any] = {
                "x-exception-message": "no amount",
                "x-original-exchange": method.exchange,
                "x-original-routingKey": method.routing_key,
            }
            self._publish("", self.dead, message, **headers)
        elif how == "twice" and message.id:  # As at-least-once dead-lettering can.
            death = {"queue": self.name, "reason": "rejected", "count": 1}
            death |= {"exchange": method.exchange, "routing-keys": [method.routing_key]}
            headers = {"x-death": [death | {"time": datetime.now(UTC)}]}
            for _ in range(2):
                self._publish("", self.dead, message, **headers)
        else:
            self._amqp.channel.basic_reject(method.delivery_tag, requeue=False)
            return
        self.acknowledge(delivery)

    def is_empty(self) -> bool:
        if self._amqp.depth(self.name) or self._amqp.depth(self.dead):
            return False
        # Only this slow way counts the messages that a consumer holds too.
        rows = self.node.ctl("list_queues", "name", "messages").split("\n")
        return {f"{self.name}\t0", f"{self.dead}\t0"} <= set(rows)


@dataclass
class KafkaTopic:
    """Its payer parks records as Spring does. `drain_group` is dlo's."""

    node: Kafka
    name: str
    drain_group: str
    consumers: Sequence[str] = (PAYER,)
    _positions: dict[tuple[str, str, int], int] = field(default_factory=dict)
    PARTITIONS = 2

    def __post_init__(self) -> None:
        self.dead = f"{self.name}-dlt"
        self.retries = f"{self.name}-{PAYER}" if len(self.consumers) > 1 else ""
        topics = filter(None, [self.name, self.dead, self.retries])
        self.node.create(*topics, partitions=self.PARTITIONS)
        readings = [(consumer, self.name) for consumer in self.consumers]
        for consumer, topic in readings + [(PAYER, self.retries)] * bool(self.retries):
            self._positions |= {(consumer, topic, n): 0 for n in range(self.PARTITIONS)}

    def group(self, consumer: str) -> str:
        return f"{self.name}.{consumer}"

    @contextmanager
    def connected(self) -> Iterator[None]:
        quiet = {"log_level": 0, "reconnect.backoff.max.ms": 500}
        settings = {"bootstrap.servers": self.node.address, "enable.idempotence": True}
        self._producer = Producer(settings | quiet | {"linger.ms": 0})
        self._readers = {}
        with ExitStack() as stack:
            for consumer in self.consumers:
                reader = self.node.consumer(
                    self.group(consumer), **quiet, **{"enable.auto.commit": False}
                )
                self._readers[consumer] = stack.enter_context(closing(reader))
                places = [
                    TopicPartition(topic, partition, offset)
                    for (whose, topic, partition), offset in self._positions.items()
                    if whose == consumer
                ]
                reader.assign(places)
                # Kafka knows a group by its offsets, so it must have some before the first replay.
                if not any(place.offset for place in places):
                    reader.commit(offsets=places, asynchronous=False)
            yield

    def _produce(self, topic: str, message: Message, more: Sequence[Any] = ()) -> None:
        headers = {**message.headers, **id_headers(message)}
        errors: list[object] = []
        self._producer.produce(
            topic,
            message.body,
            headers=[*headers.items(), *more],
            on_delivery=lambda error, _: errors.append(error),
        )
        self._producer.flush(PATIENCE_S)
        assert errors == [None], errors

    def send(self, message: Message) -> None:
        self._produce(self.name, message)

    def take(self) -> Delivery | None:
        for consumer, reader in self._readers.items():
            if (record := reader.poll(0)) is not None and not record.error():
                headers = {name: value.decode() for name, value in record.headers() or []}
                ids = headers.pop("message-id", ""), headers.pop("correlation-id", "")
                origin = {"queue": record.topic(), "consumer": self.group(consumer)}
                origin |= {"partition": record.partition(), "offset": record.offset()}
                message = Message(record.value(), *ids, headers)
                return Delivery(message, origin, consumer, record, has_ids_in_headers=True)
        return None

    def acknowledge(self, delivery: Delivery) -> None:
        record = delivery.handle
        self._positions[delivery.consumer, record.topic(), record.partition()] = record.offset() + 1
        self._readers[delivery.consumer].commit(record)

    def retry(self, delivery: Delivery, message: Message) -> None:
        self._produce(delivery.handle.topic(), message)

    def dead_letter(self, delivery: Delivery, how: str) -> None:
        record = delivery.handle
        headers = spring_headers(record.topic(), record.partition(), record.offset())
        headers.append(("kafka_dlt-original-consumer-group", self.group(PAYER).encode()))
        for _ in range(2 if how == "twice" else 1):
            self._produce(self.dead, delivery.message, headers)
        self.acknowledge(delivery)

    def is_empty(self) -> bool:
        ends = {topic: self.node.ends(topic) for _, topic, _ in self._positions}
        if any(at < ends[topic][number] for (_, topic, number), at in self._positions.items()):
            return False
        parked = sum(self.node.ends(self.dead).values())
        return parked == self.node.committed(self.drain_group, self.dead)


@dataclass
class ActiveQueue:
    """JMS gives each message an id of its own, so none is reused or missing here."""

    node: ActiveMQ
    name: str
    consumers: Sequence[str] = (PAYER,)
    retries: str = ""

    def __post_init__(self) -> None:
        self.dead = self.node.dead_letters(self.name)
        for queue in (self.name, self.dead):
            self.node.depth(queue)

    def start(self, stack: ExitStack) -> "ActiveQueue":
        """Its consumer is a Java program, which lasts as long as `stack`."""
        command = [
            *client_command("JmsConsumer", "Depth"),
            self.node.port,
            PASSWORD,
            self.name,
            self.dead,
        ]
        self._java = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        stack.enter_context(self._java)
        stack.callback(self._java.kill)
        return self

    def _order(self, action: str, **details: object) -> Any:
        assert self._java.stdin and self._java.stdout
        print(json.dumps({"do": action} | details), file=self._java.stdin, flush=True)
        return json.loads(self._java.stdout.readline())

    @contextmanager
    def connected(self) -> Iterator[None]:
        self._order("connect")
        yield
        self._order("close")

    def send(self, message: Message) -> None:
        body, correlation_id = message.body.decode(), message.correlation_id or None
        self._order("send", body=body, correlation_id=correlation_id, headers=message.headers)

    def take(self) -> Delivery | None:
        if not (got := self._order("take")):
            return None
        message = Message(got["body"].encode(), got["id"], got["correlation_id"], got["headers"])
        return Delivery(message, {"queue": self.name})

    def acknowledge(self, delivery: Delivery) -> None:
        self._order("commit")

    def retry(self, delivery: Delivery, message: Message) -> None:
        self.send(message)

    def dead_letter(self, delivery: Delivery, how: str) -> None:
        self._order("roll back")

    def is_empty(self) -> bool:
        return bool(self._order("is empty"))
