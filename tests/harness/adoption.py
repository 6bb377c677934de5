"""Short ways to look at a queue with no server, and to leave dlo and come back."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from harness.server import Dlo, run_dlo


def peek(url: str, queue: str, *flags: object) -> tuple[list[Any], str]:
    """The causes, and what was said beside them."""
    done = run_dlo("peek", url, queue, "--json", *flags)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def sizes(causes: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """The open letters of each cause that has any, by its id."""
    return {cause["id"]: cause["openCount"] for cause in causes if cause["openCount"]}


def restart_with_drains(dlo: Dlo, *drains: object) -> None:
    """For a server whose config is a dict with one broker."""
    assert isinstance(dlo.config, dict)
    (broker,) = dlo.config["brokers"].values()
    broker["drain"] = list(drains)
    dlo.restart()
