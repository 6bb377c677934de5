"""What every measure is given: a durable PostgreSQL, fresh servers, and interleaved runs."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.results import Sample, Series
from harness.postgres import Database, Postgres
from harness.server import Dlo

POSTGRES_SETTINGS = {
    "fsync": "on",
    "synchronous_commit": "on",
    "shared_buffers": "1GB",
    "max_wal_size": "4GB",
    "default_toast_compression": "lz4",
    "jit": "off",
}


@dataclass(frozen=True)
class Bench:
    postgres: Postgres
    folder: Path  # For scratch files.
    runs: int
    scale: float

    def scaled(self, letters: int) -> int:
        return max(1, round(letters * self.scale))

    def interleave(self, unit: str, contenders: Mapping[str, Callable[[], Sample]]) -> list[Series]:
        """Runs each contender once a round, with a different one going first each time."""
        results = [Series(name, unit) for name in contenders]
        for round_number in range(self.runs):
            first = round_number % len(results)
            for series in results[first:] + results[:first]:
                sample = contenders[series.name]()
                series.samples.append(sample)
                print(f"{series.name}: {sample.value:,.2f} {unit}", file=sys.stderr)
        return results

    @contextmanager
    def database(self) -> Iterator[Database]:
        """An empty database, on a server that has nothing left to write from earlier runs."""
        database = self.postgres.create_database()
        self.postgres.admin.sql("CHECKPOINT")
        yield database
        self.postgres.drop_database(database)

    @contextmanager
    def dlo(self, config: Mapping[str, Any] | None = None) -> Iterator[Dlo]:
        """A running server on an empty database."""
        with self.database() as database, Dlo(database, config) as dlo:
            yield dlo.start()

    def describe(self) -> dict[str, object]:
        models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return {
            "processor": models[0] if models else os.uname().machine,
            "cores": len(os.sched_getaffinity(0)),
            "postgres": self.postgres.admin.sql("SHOW server_version")[0][0].split()[0],
            "fsync": self.postgres.admin.sql("SHOW fsync")[0][0],
            "runs": self.runs,
            "scale": self.scale,
        }


def check_stored(database: Database, counted: int, table: str = "letter") -> None:
    """Counts the rows themselves: a rate means nothing if letters went missing."""
    ((stored,),) = database.sql(f"SELECT count(*) FROM {table}")
    if stored != counted:
        raise RuntimeError(f"counted {counted} letters, but {table} holds {stored}")
