"""Upgrading a million letters that release 0.1.0 stored: the locks, the conversion, and reports."""

import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from bench.flood import Flood
from bench.load import Load
from bench.results import Bound, Comparison, Result, Sample, Series
from bench.runner import RELEASE, Bench, check_stored, polling
from harness.letters import count
from harness.postgres import Database
from harness.release import release_program
from harness.server import Dlo

# In editions of 20,000 letters.
STORED, REPORTED = 50, 5
READ_EVERY_S = 0.005


def measure(bench: Bench) -> Iterator[Result]:
    release, flood = release_program(), Flood(bench)
    stored, reported = STORED * flood.letters, REPORTED * flood.letters
    locked = Series(f"the migration's locks on {stored:,} letters of {RELEASE}", "s")
    converted = Series("converting them", "s")
    during = Series("reports in batches during the conversion", "letters/s")
    usual = Series("the same after it", "letters/s")

    def report(dlo: Dlo, load: Load) -> Sample:
        return Sample(reported / load.send(dlo), dlo.process.peak_rss_bytes())

    def one_round(database: Database) -> None:
        with Dlo(database, arguments=["--roles", "api"]) as dlo, _read_times(database) as times:
            dlo.start()
        locked.samples.append(Sample(max(times)))
        load = flood.next(REPORTED)
        with Dlo(database) as dlo, database.connect() as connection:
            dlo.start()
            start = time.monotonic()
            during.samples.append(report(dlo, load))
            for _ in polling("the conversion", stored):
                if not connection.execute("SELECT FROM conversion").rowcount:
                    break
            seconds = time.monotonic() - start
            converted.samples.append(Sample(seconds, dlo.process.peak_rss_bytes()))
            print(f"the conversion: {stored / seconds:,.2f} letters/s", file=sys.stderr)
            bench.checkpoint()
            usual.samples.append(report(dlo, flood.next(REPORTED)))
            check_stored(database, stored + 2 * reported)
            if (counted := count(dlo)) != stored + 2 * reported:
                raise RuntimeError(f"dlo counts {counted} of {stored + 2 * reported} letters")

    with bench.dlo(program=release) as old:
        for _ in range(STORED):
            flood.next().send(old)
        old.stop()
        check_stored(old.database, stored)
        old.database.sql("VACUUM ANALYZE")
        for _ in range(bench.runs):
            with bench.database(old.database) as copy:
                one_round(copy)
    yield Bound(locked, at_most=5)
    yield Bound(converted, at_most=600)
    yield Comparison(during, usual, target=0.5)


@contextmanager
def _read_times(database: Database) -> Iterator[list[float]]:
    """The seconds of one trivial read after another. One waits until the migration commits."""
    times: list[float] = []
    stop = threading.Event()

    def read() -> None:
        while not (stop.wait(READ_EVERY_S) and times):
            start = time.monotonic()
            connection.execute("SELECT FROM ONLY letter", prepare=False)
            times.append(time.monotonic() - start)

    with database.connect() as connection, ThreadPoolExecutor() as thread:
        reading = thread.submit(read)
        try:
            yield times
        finally:
            stop.set()
            reading.result()
