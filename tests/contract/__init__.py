"""What the contract suite needs of a broker. Each module here has an `Adapter` for one driver."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pytest

from harness.proxy import Proxy


@dataclass(frozen=True)
class Mail:
    """A message as every broker can carry it."""

    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


class Broker(ABC):
    """Lasts one test. `origin` and `dead_letters` are empty queues or topics that keep order."""

    origin: str
    dead_letters: str
    replay_header = "x-dlo-replay"
    creates_targets = False  # Sending to a queue that does not exist creates it.
    identifies_messages = True  # dlo knows a redelivered message that has no id of the sender's.

    @abstractmethod
    def __init__(self, request: pytest.FixtureRequest, name: str) -> None:
        """Gets its server from `request`. No other test uses names that begin with `name`."""

    @abstractmethod
    def config(self) -> dict[str, Any]:
        """The broker's entry in dlo's config, without `drain`."""

    @abstractmethod
    def impatient_config(self) -> tuple[dict[str, Any], Proxy]:
        """The same by way of a proxy, and giving a silent broker only a few seconds."""

    @abstractmethod
    def restart(self, hard: bool) -> None:
        """After a kill -9, or a clean stop."""

    @abstractmethod
    def fail(self, mails: Sequence[Mail]) -> None:
        """Makes them die in `origin`, so that they reach `dead_letters` in order, saying so."""

    @abstractmethod
    def park(self, mails: Sequence[Mail]) -> None:
        """Puts them into `dead_letters` with no word of where they failed."""

    @abstractmethod
    def take(self) -> list[Mail]:
        """What dlo has sent to `origin` since the last call, with every header, as text."""

    @abstractmethod
    def unacknowledged(self) -> int:
        """How many messages a new drain of `dead_letters` would get. No dlo is running."""

    @abstractmethod
    def exists(self, queue: str) -> bool:
        """Creates nothing."""
