"""Kafka, where records die as Spring's recoverer writes them."""

from collections.abc import Sequence
from typing import Any

import pytest

from contract import Broker, Mail
from harness.kafka import Kafka, spring_headers
from harness.proxy import Proxy


class Adapter(Broker):
    refused_body_bytes = 2 * 2**20

    def __init__(self, request: pytest.FixtureRequest, name: str) -> None:
        self._kafka: Kafka = request.getfixturevalue("kafka")
        self.origin, self.dead_letters, self._group = name, f"{name}-dlt", f"{name}-dlo"
        self._kafka.create(self.origin)
        self._kafka.create(self.dead_letters, config={"max.message.bytes": 16 * 2**20})
        self._failed = self._taken = 0

    def config(self) -> dict[str, Any]:
        options = {"group.id": self._group, "session.timeout.ms": 6000}
        return {"url": self._kafka.url(), "options": options}

    def impatient_config(self) -> tuple[dict[str, Any], Proxy]:
        config, proxy = self.config(), self._kafka.proxy
        config["options"] |= {"socket.timeout.ms": 2000, "message.timeout.ms": 2500}
        return config | {"url": self._kafka.url(proxy.port)}, proxy

    def restart(self, hard: bool) -> None:
        (self._kafka.kill if hard else self._kafka.stop)()
        self._kafka.start()

    def fail(self, mails: Sequence[Mail]) -> None:
        records = [
            {
                "value": mail.body,
                "headers": [*mail.headers.items(), *spring_headers(self.origin, 0, at)],
            }
            for at, mail in enumerate(mails, self._failed)
        ]
        self._failed += len(mails)
        self._kafka.produce(self.dead_letters, records)

    def park(self, mails: Sequence[Mail]) -> None:
        records = [{"value": mail.body, "headers": dict(mail.headers)} for mail in mails]
        self._kafka.produce(self.dead_letters, records)

    def take(self) -> list[Mail]:
        records = self._kafka.read(self.origin)[self._taken :]
        self._taken += len(records)
        return [
            Mail(record.value(), {name: value.decode() for name, value in record.headers()})
            for record in records
        ]

    def unacknowledged(self) -> int:
        end = self._kafka.ends(self.dead_letters)[0]
        return end - self._kafka.committed(self._group, self.dead_letters)

    def exists(self, queue: str) -> bool:
        return queue in self._kafka.topics()
