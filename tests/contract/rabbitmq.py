"""RabbitMQ 4.x, where messages die by being rejected."""

from collections.abc import Sequence
from typing import Any

import pytest

from contract import Broker, Mail
from harness.amqp import Amqp
from harness.proxy import Proxy


class Adapter(Broker):
    identifies_messages = False

    def __init__(self, request: pytest.FixtureRequest, name: str) -> None:
        self._amqp = Amqp(request.getfixturevalue("rabbitmq4"), name)
        self._request = request
        request.addfinalizer(lambda: self._amqp.__exit__())
        self.dead_letters = self._amqp.queue("dead")
        self.origin = self._amqp.queue("work", dead_letters=self.dead_letters)

    def config(self) -> dict[str, Any]:
        return {"url": self._amqp.node.url()}

    def impatient_config(self) -> tuple[dict[str, Any], Proxy]:
        proxy = self._request.getfixturevalue("proxy_to")(self._amqp.node.port)
        options = {"heartbeat": 1, "timeout": "2s"}
        return {"url": self._amqp.node.url(port=proxy.port), "options": options}, proxy

    def restart(self, hard: bool) -> None:
        node = self._amqp.node
        self._amqp.connection.close()
        (node.kill if hard else node.stop)()
        node.start()
        self._amqp = Amqp(node, self._amqp.prefix)

    def _send(self, queue: str, mails: Sequence[Mail]) -> None:
        self._amqp.send_many(
            queue, [(mail.body, {"headers": mail.headers, "delivery_mode": 2}) for mail in mails]
        )

    def fail(self, mails: Sequence[Mail]) -> None:
        self._send(self.origin, mails)
        for _ in mails:
            self._amqp.reject(self.origin)

    def park(self, mails: Sequence[Mail]) -> None:
        self._send(self.dead_letters, mails)

    def take(self) -> list[Mail]:
        return [Mail(each.body, each.headers) for each in self._amqp.take_all(self.origin)]

    def unacknowledged(self) -> int:
        return self._amqp.depth(self.dead_letters)

    def exists(self, queue: str) -> bool:
        return self._amqp.exists(queue)
