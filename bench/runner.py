"""What every measure is given: a durable PostgreSQL, fresh servers, and interleaved runs."""

import os
import re
import resource
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench.letters import SampleLetter, sample_letters
from bench.results import Sample, Series
from harness.paths import DLO
from harness.postgres import Database, Postgres
from harness.process import run
from harness.release import VERSION
from harness.replays import job_of, start
from harness.server import Dlo
from harness.waiting import PATIENCE_S

POSTGRES_SETTINGS = {
    "fsync": "on",
    "synchronous_commit": "on",
    "shared_buffers": "2GB",
    "max_wal_size": "4GB",
    "default_toast_compression": "lz4",
    "jit": "off",
}
POLL_S = 0.02
FASTEST_DRAIN = 60_000  # Letters a second; more than any has reached.
RELEASE = f"dlo {VERSION}"

# One part in a block's directory: an id and three varints. See docs/reference/store-format.md.
_LISTING = re.compile(rb".{16}(?:[\x80-\xff]*[\x00-\x7f]){3}", re.DOTALL)


@dataclass(frozen=True)
class Bench:
    postgres: Postgres
    folder: Path  # For scratch files.
    runs: int
    scale: float
    _letters: list[SampleLetter] = field(default_factory=list)

    def scaled(self, letters: int) -> int:
        return max(1, round(letters * self.scale))

    def letters(self, count: int) -> list[SampleLetter]:
        if count > len(self._letters):
            self._letters[:] = sample_letters(count)
        return self._letters[:count]

    def program(self, name: str, library: str) -> Path:
        """One of the C programs in this folder, built on first use."""
        program, source = self.folder / name, Path(__file__).with_name(f"{name}.c")
        if not program.exists():
            warnings = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
            run(["cc", "-O2", *warnings, "-o", program, source, f"-l{library}"])
        return program

    def checkpoint(self) -> None:
        """Leaves nothing from earlier runs to be written out during the next."""
        self.postgres.admin.sql("CHECKPOINT")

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
    def database(self, template: Database | None = None) -> Iterator[Database]:
        """An empty database, or a copy of one that nobody is connected to."""
        admin = self.postgres.admin
        database = self.postgres.create_database()
        if template:
            self.postgres.drop_database(database)
            database = replace(template, name=database.name)
            copy = f"TEMPLATE {template.name} OWNER {template.user} STRATEGY FILE_COPY"
            admin.sql(f"CREATE DATABASE {database.name} {copy}")
        self.checkpoint()
        yield database
        self.postgres.drop_database(database)

    @contextmanager
    def dlo(self, config: Mapping[str, Any] | None = None, program: Path = DLO) -> Iterator[Dlo]:
        """A running server on an empty database."""
        with self.database() as database, Dlo(database, config, program=program) as dlo:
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


def check_rows(database: Database, counted: int, table: str) -> None:
    """Counts the rows themselves: a rate means nothing if letters went missing."""
    ((stored,),) = database.sql(f"SELECT count(*) FROM {table}")
    if stored != counted:
        raise RuntimeError(f"counted {counted} letters, but {table} holds {stored}")


def check_stored(database: Database, counted: int) -> None:
    """That each letter has its row and its content, in today's tables or in the release's."""
    check_rows(database, counted, "letter")
    if database.sql("SELECT to_regclass('block')") == [(None,)]:
        check_rows(database, counted, "part")
        return
    with database.connect() as connection:
        blocks = connection.cursor(binary=True).stream(
            "SELECT directory FROM block WHERE length(content) > 0"
        )
        listed = sum(len(_LISTING.findall(directory)) for (directory,) in blocks)
    if listed != counted:
        raise RuntimeError(f"counted {counted} letters, but the blocks list {listed}")


def disk_bytes(database: Database) -> int:
    """Of all its tables, with their indexes and TOAST."""
    ((size,),) = database.sql("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
    return int(size)


def processor_seconds(dlo: Dlo) -> dict[int, float]:
    """By process, and under 0 for the commands that have ended."""
    backends = dlo.database.sql(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
    )
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = {0: commands.ru_utime + commands.ru_stime}
    for pid in [dlo.process.pid, *(pid for (pid,) in backends)]:
        try:
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except FileNotFoundError:  # The connection of an earlier look, which has just ended.
            continue
        seconds[pid] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds


def polling(what: str, letters: int) -> Iterator[None]:
    """For a loop that waits for that many letters: evenly spaced turns, and then a timeout."""
    deadline = time.monotonic() + PATIENCE_S + letters / 100
    while time.monotonic() < deadline:
        yield
        time.sleep(POLL_S)
    raise TimeoutError(f"{what} never got through {letters} letters")


def drain_rate(dlo: Dlo, count: int) -> float:
    """Waits for that many letters. Letters a second, from the receipt of the first."""
    # By the counters, since counting rows would slow down what is measured.
    progress = "SELECT coalesce(sum(letters), 0) FROM counter"
    with dlo.database.connect() as connection:
        for _ in polling("dlo", count):
            ((stored,),) = connection.execute(progress).fetchall()
            if stored >= count:
                break
            # That too takes a few milliseconds, so it is seldom asked while the end is far off.
            time.sleep(float(count - stored) / FASTEST_DRAIN)
    end = time.time()
    check_stored(dlo.database, count)
    ((first,),) = dlo.database.sql("SELECT id::text FROM letter ORDER BY letter.id LIMIT 1")
    received_ms: int = dlo.call("GetLetter", id=first).letter.receive_time.ToMilliseconds()
    return count / (end - received_ms / 1000)


def replay_rate(dlo: Dlo, queue: str) -> float:
    """Sends every open letter there. Letters a second, from the job's start to its last record."""
    job_id = start(dlo, "state:open", to=queue)
    while not (job := job_of(dlo, job_id)).HasField("end_time"):
        if job.detail:
            raise RuntimeError(f"the job is held up: {job.detail}")
        time.sleep(0.25)
    microseconds = job.end_time.ToMicroseconds() - job.start_time.ToMicroseconds()
    return float(job.published / microseconds * 1e6)
