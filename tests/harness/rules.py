"""A server with rules, and waiting for what they do."""

from typing import Any

import pytest

from harness.amqp import Amqp
from harness.api import Client
from harness.server import Dlo, StartDlo
from harness.waiting import wait_until


def rule(dlo: Client, name: str) -> Any:
    (found,) = (each for each in dlo.call("ListRules").rules if each.name == name)
    return found


def wait_for_rule(dlo: Client, name: str, **counts: int) -> None:
    """Waits until nothing is left for the rule to do, and it has these counts."""
    wanted = {"waiting": 0, **counts}

    def has_them() -> bool:
        found = rule(dlo, name)
        return all(getattr(found, f"{key}_count") == wanted[key] for key in wanted)

    try:
        wait_until(has_them, f"{name} to have {counts}")
    except TimeoutError as error:
        raise TimeoutError(f"{error}, which is:\n{rule(dlo, name)}") from None


class StartRules:
    """Starts a server with these rules. It drains what `queue` rejects from `dead`."""

    def __init__(self, start_dlo: StartDlo, amqp: Amqp) -> None:
        self._start_dlo, self._url = start_dlo, amqp.node.url()
        self.dead = amqp.queue("dead")
        self.queue = amqp.queue("work", dead_letters=self.dead)

    def __call__(self, *rules: Any, **config: Any) -> Dlo:
        brokers = {"rabbit": {"url": self._url, "drain": [self.dead]}}
        return self._start_dlo({"brokers": brokers, "rules": list(rules), **config})


@pytest.fixture
def start_rules(start_dlo: StartDlo, amqp: Amqp) -> StartRules:
    return StartRules(start_dlo, amqp)
