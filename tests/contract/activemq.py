"""Debian's ActiveMQ, where messages die by a listener's exception."""

from collections.abc import Sequence
from typing import Any

import pytest

from contract import Broker, Mail
from harness.proxy import Proxy


class Adapter(Broker):
    replay_header = "dloReplay"
    creates_targets = True
    refused_body_bytes = 3 << 20

    def __init__(self, request: pytest.FixtureRequest, name: str) -> None:
        self._broker = request.getfixturevalue("activemq5")
        self._request = request
        self.origin = name
        self.dead_letters = f"DLQ.{name}"

    def config(self) -> dict[str, Any]:
        return {"url": self._broker.url()}

    def impatient_config(self) -> tuple[dict[str, Any], Proxy]:
        proxy = self._request.getfixturevalue("proxy_to")(self._broker.port)
        return {"url": self._broker.url(proxy.port), "options": {"timeout": "2s"}}, proxy

    def restart(self, hard: bool) -> None:
        (self._broker.kill if hard else self._broker.stop)()
        self._broker.start()

    def _send(self, queue: str, mails: Sequence[Mail]) -> None:
        messages = [
            {
                "kind": "bytes",
                "body": mail.body.hex(),
                "properties": {name: ["String", text] for name, text in mail.headers.items()},
            }
            for mail in mails
        ]
        self._broker.send(queue, messages)

    def fail(self, mails: Sequence[Mail]) -> None:
        self._send(self.origin, mails)
        self._broker.fail(self.origin, len(mails))

    def park(self, mails: Sequence[Mail]) -> None:
        self._send(self.dead_letters, mails)

    def take(self) -> list[Mail]:
        return [
            Mail(
                each["body"].encode() if "Text" in each["class"] else bytes.fromhex(each["body"]),
                {name: text for name, (_, text) in each["properties"].items()},
            )
            for each in self._broker.take(self.origin)
        ]

    def unacknowledged(self) -> int:
        return int(self._broker.depth(self.dead_letters))

    def exists(self, queue: str) -> bool:
        raise NotImplementedError("a JMS client creates whichever queue it names")
