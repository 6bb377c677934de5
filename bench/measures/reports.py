"""Reports over gRPC, one to a call and in batches, and the disk that they take."""

from collections.abc import Iterator

from bench.conventional import pgbench_inserts
from bench.load import BATCH, BATCHES_IN_FLIGHT, Load, in_batches, singly
from bench.ready_rows import ReadyRows
from bench.results import Comparison, Sample, Series
from bench.runner import Bench, check_stored, disk_bytes

LETTERS = 100_000


def measure(bench: Bench) -> Iterator[Comparison]:
    letters = bench.letters(bench.scaled(LETTERS))
    count = len(letters)
    one_by_one, batches = singly(bench, letters), in_batches(bench, letters)
    with bench.dlo() as dlo:
        batches.send(dlo)
        ready_rows = ReadyRows(dlo.database)

    def report(load: Load, in_flight: int) -> Sample:
        with bench.dlo() as dlo:
            seconds = load.send(dlo, in_flight)
            peak_rss_bytes = dlo.process.peak_rss_bytes()
            dlo.kill()  # Whatever it acknowledged must be stored by now.
            check_stored(dlo.database, count)
            return Sample(count / seconds, peak_rss_bytes, disk_bytes(dlo.database) / count)

    unary, batched, pgbench, copied = bench.interleave(
        "letters/s",
        {
            "unary reports, 256 in flight": lambda: report(one_by_one, 256),
            f"reports in batches of {BATCH}": lambda: report(batches, BATCHES_IN_FLIGHT),
            "pgbench, 16 connections": lambda: pgbench_inserts(bench, count, 16),
            "binary COPY of ready-made rows": lambda: ready_rows.copy(bench),
        },
    )
    yield Comparison(unary, pgbench, target=1.8)
    yield Comparison(batched, pgbench, target=3.5)
    yield Comparison(batched, copied, target=0.45)
    yield Comparison(
        _disk("disk for a letter", batched),
        _disk("the conventional table", pgbench),
        target=0.35,
        lower_is_better=True,
    )


def _disk(name: str, runs: Series) -> Series:
    return Series(name, "bytes", [Sample(sample.disk_bytes_each) for sample in runs.samples])
