"""Pulsar, where messages die as its Java client writes them."""

from collections.abc import Sequence
from typing import Any

import pytest

from contract import Broker, Mail
from harness.proxy import Proxy
from harness.pulsar import Pulsar

CONSUMER = "billing"


class Adapter(Broker):
    def __init__(self, request: pytest.FixtureRequest, name: str) -> None:
        self._pulsar: Pulsar = request.getfixturevalue("pulsar")
        self.origin = f"{self._pulsar.shared_namespace}/{name}"
        self.dead_letters = f"{self.origin}-{CONSUMER}-DLQ"
        self._pulsar.create(self.origin, subscriptions=[CONSUMER])
        self._pulsar.create(self.dead_letters)
        self._failed = self._taken = 0

    def config(self) -> dict[str, Any]:
        return {"url": self._pulsar.url(), "management": self._pulsar.admin_url}

    def impatient_config(self) -> tuple[dict[str, Any], Proxy]:
        proxy = self._pulsar.proxy
        detour = {"url": self._pulsar.url(proxy.port), "options": {"timeout": "2s"}}
        return self.config() | detour, proxy

    def restart(self, hard: bool) -> None:
        (self._pulsar.kill if hard else self._pulsar.stop)()
        self._pulsar.start()

    def fail(self, mails: Sequence[Mail]) -> None:
        marks = {"REAL_TOPIC": self.origin, "REAL_SUBSCRIPTION": CONSUMER}
        messages = [
            {
                "content": mail.body,
                "properties": {**mail.headers, **marks, "ORIGIN_MESSAGE_ID": f"1:{entry}:-1"},
            }
            for entry, mail in enumerate(mails, self._failed)
        ]
        self._failed += len(mails)
        self._pulsar.produce(self.dead_letters, messages)

    def park(self, mails: Sequence[Mail]) -> None:
        """In batches, of a size that makes dlo's commits end inside them."""
        messages = [{"content": mail.body, "properties": dict(mail.headers)} for mail in mails]
        batching = {"batching_enabled": True, "batching_max_messages": 7}
        self._pulsar.produce(self.dead_letters, messages, **batching)

    def take(self) -> list[Mail]:
        messages = self._pulsar.read(self.origin)[self._taken :]
        self._taken += len(messages)
        return [Mail(message.data(), message.properties()) for message in messages]

    def unacknowledged(self) -> int:
        if "dlo" not in self._pulsar.admin("GET", f"{self.dead_letters}/subscriptions"):
            return len(self._pulsar.read(self.dead_letters))
        # Unlike the backlog, this counts the messages inside batches.
        path = f"{self.dead_letters}/subscription/dlo/analyzeBacklog"
        return int(self._pulsar.admin("POST", path)["messages"])

    def exists(self, queue: str) -> bool:
        return queue in self._pulsar.topics(self._pulsar.shared_namespace)
