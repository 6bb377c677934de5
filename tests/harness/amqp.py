"""Queues on a RabbitMQ node through pika, and short ways to make messages die in them."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pika
import pytest

from harness.rabbitmq import RabbitMQ
from harness.waiting import wait_until


@dataclass(frozen=True)
class Field:
    """A header's value as it is on the wire: its type tag, then its bytes."""

    wire: bytes


def encode_field(value: Any) -> bytes:
    """Like pika, except that a `Field` at any depth is written as it is."""
    if isinstance(value, Field):
        return value.wire
    if isinstance(value, list):
        return b"A" + _sized(b"".join(map(encode_field, value)))
    if isinstance(value, dict):
        return b"F" + _sized(b"".join(map(encode_entry, value, value.values())))
    pieces: list[bytes] = []
    pika.data.encode_value(pieces, value)
    return b"".join(pieces)


def encode_entry(name: str, value: Any) -> bytes:
    return bytes([len(name)]) + name.encode() + encode_field(value)


def _sized(content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + content


class ExactHeaders(pika.BasicProperties):  # type: ignore[misc]
    """Properties with nothing but headers, which may hold a `Field`."""

    def encode(self) -> list[bytes]:
        return [struct.pack(">H", self.FLAG_HEADERS), encode_field(self.headers)[1:]]


@dataclass(frozen=True)
class Taken:
    exchange: str
    routing_key: str
    properties: Any
    body: bytes

    @property
    def headers(self) -> dict[str, Any]:
        return dict(self.properties.headers or {})


class Amqp:
    """One confirmed channel. Queues and exchanges get names that begin with `prefix`."""

    def __init__(self, node: RabbitMQ, prefix: str, vhost: str = "/") -> None:
        self.node, self.prefix = node, prefix
        self.connection = node.connect(vhost)
        self.channel = self.connection.channel()
        self.channel.confirm_delivery()

    def __enter__(self) -> "Amqp":
        return self

    def __exit__(self, *_: object) -> None:
        if self.connection.is_open:
            self.connection.close()

    def queue(self, name: str, dead_letters: str | None = None, **arguments: Any) -> str:
        """`message_ttl=1` is the argument x-message-ttl. `dead_letters` is a queue."""
        if dead_letters:
            arguments |= {"dead_letter_exchange": "", "dead_letter_routing_key": dead_letters}
        spelt = {f"x-{key.replace('_', '-')}": value for key, value in arguments.items()}
        self.channel.queue_declare(f"{self.prefix}.{name}", durable=True, arguments=spelt)
        return f"{self.prefix}.{name}"

    def exchange(self, name: str, kind: str, bindings: Mapping[str, str]) -> str:
        """`bindings` gives each queue's key."""
        exchange = f"{self.prefix}.{name}"
        self.channel.exchange_declare(exchange, kind)
        for queue, key in bindings.items():
            self.channel.queue_bind(queue, exchange, key)
        return exchange

    def send(self, key: str, body: bytes = b"{}", exchange: str = "", **properties: Any) -> None:
        self.channel.basic_publish(exchange, key, body, pika.BasicProperties(**properties))

    def send_many(self, queue: str, messages: Iterable[tuple[bytes, Mapping[str, Any]]]) -> None:
        """Bodies with their properties, in one transaction rather than confirmed one by one."""
        with self.connection.channel() as channel:
            channel.tx_select()
            for body, properties in messages:
                channel.basic_publish("", queue, body, pika.BasicProperties(**properties))
            channel.tx_commit()

    def take(self, queue: str) -> Taken:
        """Waits for a message and acknowledges it."""
        return self._settle(queue, self.channel.basic_ack)

    def reject(self, queue: str, requeue: bool = False) -> Taken:
        """Waits for a message and rejects it."""
        return self._settle(queue, lambda tag: self.channel.basic_reject(tag, requeue))

    def _settle(self, queue: str, settle: Any) -> Taken:
        def get() -> Any:
            got = self.channel.basic_get(queue)
            return got if got[0] else None

        method, properties, body = wait_until(get, f"a message in {queue}")
        settle(method.delivery_tag)
        return Taken(method.exchange, method.routing_key, properties, body)

    def take_all(self, queue: str) -> list[Taken]:
        taken = []
        while (got := self.channel.basic_get(queue, auto_ack=True))[0]:
            taken.append(Taken(got[0].exchange, got[0].routing_key, got[1], got[2]))
        return taken

    def depth(self, queue: str) -> int:
        return int(self.channel.queue_declare(queue, passive=True).method.message_count)

    def consumers(self, queue: str) -> int:
        return int(self.channel.queue_declare(queue, passive=True).method.consumer_count)

    def exists(self, queue: str) -> bool:
        try:
            with self.connection.channel() as spare:
                spare.queue_declare(queue, passive=True)
        except pika.exceptions.ChannelClosedByBroker:
            return False
        return True


@pytest.fixture
def amqp(rabbitmq: RabbitMQ, unique_name: str) -> Iterator[Amqp]:
    """A channel to the shared 3.10 node."""
    with Amqp(rabbitmq, unique_name) as channel:
        yield channel


@pytest.fixture
def dead(amqp: Amqp) -> str:
    """A dead-letter queue."""
    return amqp.queue("dead")


@pytest.fixture
def work(amqp: Amqp, dead: str) -> str:
    """A queue that dead-letters into `dead`."""
    return amqp.queue("work", dead)
