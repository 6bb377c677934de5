"""The demo's shop: its orders, the queue that they go to, and the consumer of that queue."""

import json
import sys
from dataclasses import dataclass
from decimal import Decimal
from enum import Flag, auto
from pathlib import Path
from typing import Any

import pika

from harness.process import Process
from harness.rabbitmq import RabbitMQ


class Flaw(Flag):
    NONE = 0
    NO_VAT = auto()  # Build 77a of the shop leaves it out.
    NO_ADDRESS = auto()
    EXPIRED_CARD = auto()


@dataclass(frozen=True)
class Order:
    id: int
    flaw: Flaw

    @property
    def amount(self) -> Decimal:
        return Decimal(self.id * 7919 % 90_000 + 100).scaleb(-2)

    @property
    def currency(self) -> str:
        return "USD" if self.id % 7 == 0 else "EUR"

    @property
    def build(self) -> str:
        return "77a" if Flaw.NO_VAT in self.flaw else "76c"

    def body(self) -> bytes:
        order: dict[str, Any] = {
            "orderId": self.id,
            "amount": str(self.amount),
            "currency": self.currency,
            "card": "expired" if Flaw.EXPIRED_CARD in self.flaw else "valid",
        }
        if Flaw.NO_VAT not in self.flaw:
            order["vat"] = 19
        if Flaw.NO_ADDRESS not in self.flaw:
            order["address"] = {"country": "DE"}
        return json.dumps(order).encode()


def make_orders(first_id: int, counts: dict[Flaw, int]) -> list[Order]:
    """So many of each kind, evenly mixed."""
    places = [((i + 0.5) / count, flaw) for flaw, count in counts.items() for i in range(count)]
    places.sort(key=lambda place: place[0])
    return [Order(first_id + i, flaw) for i, (_, flaw) in enumerate(places)]


class OrderQueue:
    def __init__(
        self, rabbitmq: RabbitMQ, name: str, folder: Path, dead_letters: str | None = None
    ) -> None:
        self.name, self.dead_letters = name, dead_letters
        self._rabbitmq = rabbitmq
        self._ledger = folder / f"{name}.ledger"
        self._ledger.touch()
        self._channel = rabbitmq.connect().channel()
        arguments = {}
        if dead_letters:
            self._channel.queue_declare(dead_letters, durable=True)
            arguments = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": dead_letters}
        self._channel.queue_declare(name, durable=True, arguments=arguments)

    def publish(self, orders: list[Order]) -> None:
        for order in orders:
            properties = pika.BasicProperties(
                message_id=f"order-{order.id}",
                content_type="application/json",
                delivery_mode=2,
                headers={"tenant": "acme", "build": order.build},
            )
            self._channel.basic_publish("", self.name, order.body(), properties)

    def start_consumer(self, *options: str) -> Process:
        program = [sys.executable, Path(__file__).with_name("order_consumer.py")]
        source = ["--rabbitmq", self._rabbitmq.url(), "--queue", self.name]
        log = self._ledger.with_suffix(".log")
        return Process([*program, *source, "--ledger", self._ledger, *options], log)

    def has_consumer(self) -> bool:
        return bool(self._channel.queue_declare(self.name, passive=True).method.consumer_count)

    def processed_ids(self) -> list[int]:
        whole_lines = self._ledger.read_text().split("\n")[:-1]
        return sorted(int(line.split()[0]) for line in whole_lines)

    def is_empty(self) -> bool:
        """Of unacknowledged messages too, which only rabbitmqctl can count."""
        return f"{self.name}\t0" in self._rabbitmq.ctl("list_queues", "name", "messages").split(
            "\n"
        )
