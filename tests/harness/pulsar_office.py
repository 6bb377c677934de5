"""One dlo for a file of tests, each of which has it drain other Pulsar topics."""

from collections.abc import Mapping
from typing import Any

import pytest

from harness.letters import search
from harness.pulsar import Pulsar
from harness.server import Dlo, StartDlo
from harness.waiting import wait_until

MARK = "x-dlo-replay"


class Office:
    """Its broker `bus` has the admin API, and `blind` is the same one without."""

    def __init__(self, pulsar: Pulsar, start: StartDlo) -> None:
        self._pulsar = pulsar
        self.other_brokers: dict[str, Any] = {}
        self.dlo: Dlo = start(self.config())

    def config(self, *drains: object) -> dict[str, Any]:
        own = {
            "bus": self._pulsar.broker(*drains, management=self._pulsar.admin_url),
            "blind": {"url": self._pulsar.url()},
        }
        return {"brokers": own | self.other_brokers}

    def drain(self, dead_letters: str, count: int, **settings: object) -> list[Any]:
        """Drains that topic in place of any other, and gives its letters, oldest first."""
        self.dlo.reload(self.config({"from": dead_letters} | settings))

        def drained() -> list[Any]:
            return [each for each in search(self.dlo)[::-1] if each.source.queue == dead_letters]

        wait_until(lambda: len(drained()) >= count, f"{count} letters from {dead_letters}")
        letters = drained()
        assert len(letters) == count
        return letters

    def replay(self, origin: str, *flags: object, status: int = 0) -> Any:
        """The job."""
        return self.dlo.json("replay", f'queue:"{origin}"', "--yes", *flags, status=status)[-1]

    def failures(self, job: Mapping[str, Any]) -> list[str]:
        return [each.reason for each in self.dlo.call("ListJobFailures", id=job["id"]).failures]

    def plan(self, origin: str, **fields: object) -> Any:
        return self.dlo.call("PlanReplay", query=f'queue:"{origin}"', dry_run=True, **fields).plan

    def warnings(self, origin: str, **fields: object) -> str:
        return " | ".join(warning.text for warning in self.plan(origin, **fields).warnings)


@pytest.fixture(scope="module")
def office(pulsar: Pulsar, start_module_dlo: StartDlo) -> Office:
    return Office(pulsar, start_module_dlo)


@pytest.fixture
def orders(pulsar: Pulsar, namespace: str) -> str:
    """A topic with the one subscription "billing"."""
    pulsar.create(f"{namespace}/orders", subscriptions=["billing"])
    return f"{namespace}/orders"
