"""The failpoints of a test build, and a trial that takes dlo through one of them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pytest

from harness.postgres import Database
from harness.server import Dlo, StartDlo, run_dlo

MODES = ["once", "always", "kill"]


def _around(*steps: str) -> list[str]:
    return [f"{step}.{side}" for step in steps for side in ("before", "after")]


# By the kind of work that reaches them. A test compares this with what the program lists.
FAILPOINTS = {
    "report": ["report.receive", *_around("intake.commit"), "report.ack"],
    "drain": ["drain.receive", *_around("intake.commit", "drain.ack")],
    "inspection": ["drain.inspect"],
    "start": _around("plan.commit", "job.command"),
    "checkpoint": _around("replay.claim", "replay.record"),
    "publish": ["replay.publish", "replay.confirm"],
    "archive": [
        *_around("archive.upload"),
        "archive.verify",
        *_around("archive.record", "archive.manifest", "archive.delete_letters", "archive.delete"),
        *_around("archive.swap", "archive.end"),
    ],
    "restore": _around("restore.commit"),
    "retention": _around("retention.commit"),
    "conversion": _around("conversion.commit"),
    "fold": _around("fold.commit"),
    "rule": _around("rule.commit"),
    "notice": _around("alert.commit", "notice.send"),
    "compensation": _around("compensation.claim", "compensation.post", "compensation.record"),
}


@cache
def listed_failpoints() -> list[str]:
    lines = run_dlo("version", env={"DLO_FAILPOINTS": "list"}).stdout.splitlines()
    return [line for line in lines if " " not in line]


def sweep(work: str) -> pytest.MarkDecorator:
    """Runs a test with a `trial` for each of that work's failpoints, in each mode."""
    cases = [f"{name}={mode}" for name in FAILPOINTS[work] for mode in MODES]
    return pytest.mark.parametrize("trial", cases, indirect=True)


class Trial:
    """One failpoint in one mode."""

    def __init__(self, start_dlo: StartDlo, setting: str) -> None:
        self.name, self.mode = setting.split("=")
        self._start_dlo = start_dlo

    def arm(self, config: Any, database: Database, skip: int = 0, wait: bool = True) -> Dlo:
        """Starts dlo. Pass `wait=False` when it may be killed before it serves."""
        armed = {"DLO_FAILPOINTS": f"{self.name}={self.mode}@{skip}"}
        self._dlo = self._start_dlo(config, database=database, env=armed, wait=wait)
        return self._dlo

    @property
    def firings(self) -> int:
        return self._dlo.logs().count(f'"failpoint":"{self.name}"')

    def outlast(self, check: Callable[[Dlo], object] = lambda _: None) -> Dlo:
        """Waits for the fault, and returns a server that is rid of it, restarted if need be.

        `check` is called while a lasting error lasts.
        """
        self._dlo.process.wait_until(lambda: self.firings, f"{self.name} to fire")
        if self.mode == "kill":
            self._dlo.wait_for_kill()
        else:
            self._dlo.wait_until_serving()
            if self.mode == "once":
                return self._dlo
            check(self._dlo)
            self._dlo.stop()
        self.end_leases()
        return self._start_dlo(self._dlo.config, database=self._dlo.database)

    def end_leases(self) -> None:
        """Spares the test the wait for leases that nobody will use."""
        self._dlo.database.sql(
            "UPDATE job SET lease_ends_at = NULL, due_at = now() WHERE due_at IS NOT NULL;"
            "UPDATE archive_lease SET lease_ends_at = now();"
            "UPDATE outbox SET due_at = now();"
            "UPDATE compensation SET due_at = now()"
        )


@pytest.fixture
def trial(request: pytest.FixtureRequest, start_dlo: StartDlo) -> Trial:
    if not listed_failpoints():
        pytest.fail("this build has no failpoints: use a debug or a sanitizer build")
    return Trial(start_dlo, request.param)
