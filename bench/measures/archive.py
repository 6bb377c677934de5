"""Reports while a month of a million letters is archived, beside the same reports without a run."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice

from bench.letters import sample_letters
from bench.load import Load
from bench.results import Comparison, Sample, Series
from bench.runner import Bench
from harness.api import pb
from harness.postgres import Database
from harness.server import Dlo

LETTERS = 1_000_000
BATCH = 100
# Reports come in bursts of this many, one straight after another.
BURST = 10_000
MONTH = datetime(2024, 3, 1, tzinfo=UTC)
LOCK_SAMPLE_S = 0.05


def measure(bench: Bench) -> Iterator[Comparison]:
    reports = [letter.as_report() for letter in sample_letters(min(BURST, bench.scaled(LETTERS)))]
    for report in reports:
        report.ClearField("idempotency_key")  # So that each burst is stored.
    batches = (
        pb.ReportDeadLettersRequest(requests=reports[first : first + BATCH])
        for first in range(0, len(reports), BATCH)
    )
    burst = Load(bench.folder, "ReportDeadLetters", batches)
    during = Series("batches of reports during an archive run", "letters/s")
    usual = Series("the same before the run", "letters/s")
    longest_wait = Series("longest wait for any lock during the run", "s")
    one_second = Series("one second", "s")
    folder = bench.folder / "archive"

    for _ in range(bench.runs):
        with bench.dlo({"archive": {"url": folder.as_uri(), "automatic": False}}) as dlo:
            _fill_month(dlo, [report.letter for report in reports], bench.scaled(LETTERS))
            bench.postgres.admin.sql("CHECKPOINT")
            dlo.restart()  # The import's memory is not the run's.
            seconds = [burst.send(dlo, 8) for _ in range(10)]
            usual.samples.append(Sample(len(reports) * len(seconds) / sum(seconds)))

            with _lock_waits(dlo.database) as waits:
                run = dlo.call("RunArchive").run
                seconds = []
                while not run.HasField("end_time"):
                    seconds.append(burst.send(dlo, 8))
                    run = dlo.call("GetArchiveRun", id=run.id).run
            if run.error or run.moved != bench.scaled(LETTERS):
                raise RuntimeError(f"the run did not archive every letter: {run}")
            rate = len(reports) * len(seconds) / sum(seconds)
            during.samples.append(Sample(rate, dlo.process.peak_rss_bytes()))
            longest_wait.samples.append(Sample(max(waits)))
            one_second.samples.append(Sample(1))
        shutil.rmtree(folder)
    yield Comparison(during, usual, target=0.5)
    yield Comparison(longest_wait, one_second, target=1, lower_is_better=True)


def _fill_month(dlo: Dlo, samples: list[object], count: int) -> None:
    def old_letters() -> Iterator[object]:
        for number in range(count):
            letter = pb.Letter(state=pb.STATE_REPLAYED)
            letter.MergeFrom(samples[number % len(samples)])
            letter.receive_time.FromMilliseconds(int(MONTH.timestamp()) * 1000 + number)
            yield letter

    letters = old_letters()
    while batch := list(islice(letters, 1000)):
        dlo.call("ImportLetters", letters=batch)


@contextmanager
def _lock_waits(database: Database) -> Iterator[list[float]]:
    """Samples how long any statement of dlo has been waiting for a lock."""
    waits = [0.0]
    stop = threading.Event()
    longest = (
        b"SELECT extract(epoch FROM max(clock_timestamp() - waitstart))::float8"
        b" FROM pg_locks WHERE NOT granted"
    )

    def sample() -> None:
        with database.connect() as connection:
            while not stop.wait(LOCK_SAMPLE_S):
                waits.extend(wait for (wait,) in connection.execute(longest) if wait)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield waits
    finally:
        stop.set()
        thread.join()
