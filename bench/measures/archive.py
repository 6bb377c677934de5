"""Reports while a month of a million letters is archived, beside the same reports without a run."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from statistics import mean

from bench.flood import Flood
from bench.results import Bound, Comparison, Result, Sample, Series
from bench.runner import Bench, check_stored
from harness.api import pb
from harness.postgres import Database
from harness.server import Dlo

LETTERS = 1_000_000
USUAL_BURSTS = 5
MONTH = datetime(2024, 3, 1, tzinfo=UTC)
LOCK_SAMPLE_S = 0.05


def measure(bench: Bench) -> Iterator[Result]:
    flood = Flood(bench)
    count = bench.scaled(LETTERS)
    during = Series("reports in batches during an archive run", "letters/s")
    usual = Series("the same before the run", "letters/s")
    longest_wait = Series("longest wait for any lock during the run", "s")
    folder = bench.folder / "archive"
    config = {"archive": {"url": folder.as_uri(), "automatic": False}}

    def report_until(dlo: Dlo, is_enough: Callable[[int], bool]) -> list[float]:
        """The seconds of each burst. The next burst is made while one is sent, to leave no gap."""
        seconds: list[float] = []
        with ThreadPoolExecutor() as thread:
            burst = flood.next()
            while not seconds or not is_enough(len(seconds)):
                following = thread.submit(flood.next)
                seconds.append(burst.send(dlo))
                burst = following.result()
        return seconds

    def one_round(dlo: Dlo) -> None:
        before = report_until(dlo, lambda bursts: bursts == USUAL_BURSTS)
        with _lock_waits(dlo.database) as waits:
            look = partial(dlo.call, "GetArchiveRun", id=dlo.call("RunArchive").run.id)
            meanwhile = report_until(dlo, lambda _: look().run.HasField("end_time"))
        if (run := look().run).error or run.moved != count:
            raise RuntimeError(f"the run did not archive every letter: {run}")
        check_stored(dlo.database, flood.letters * len(before + meanwhile))
        usual.samples.append(Sample(flood.letters / mean(before)))
        during.samples.append(Sample(flood.letters / mean(meanwhile), dlo.process.peak_rss_bytes()))
        longest_wait.samples.append(Sample(max(waits)))
        print(
            f"{during.name}: {during.values[-1]:,.2f} for {sum(meanwhile):.0f} s", file=sys.stderr
        )

    with bench.dlo(config) as filler:
        _fill_month(
            filler, [each.as_report().letter for each in bench.letters(flood.letters)], count
        )
        filler.stop()
        filler.database.sql("VACUUM ANALYZE")
        for _ in range(bench.runs):
            with bench.database(filler.database) as copy, Dlo(copy, config) as dlo:
                one_round(dlo.start())
            shutil.rmtree(folder)
    yield Comparison(during, usual, target=0.5)
    yield Bound(longest_wait, at_most=1)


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
