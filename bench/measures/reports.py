"""Reports over gRPC, one to a call and in batches, beside one INSERT and commit per letter."""

from collections.abc import Iterator

from bench.conventional import pgbench_inserts
from bench.letters import sample_letters
from bench.load import Load
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored
from harness.api import pb

LETTERS = 60_000
BATCH = 100


def measure(bench: Bench) -> Iterator[Comparison]:
    count = bench.scaled(LETTERS)
    reports = [letter.as_report() for letter in sample_letters(count)]
    batches = (
        pb.ReportDeadLettersRequest(requests=reports[first : first + BATCH])
        for first in range(0, count, BATCH)
    )
    singly = Load(bench.folder, "ReportDeadLetter", reports)
    in_batches = Load(bench.folder, "ReportDeadLetters", batches)

    def report(load: Load, in_flight: int) -> Sample:
        with bench.dlo() as dlo:
            seconds = load.send(dlo, in_flight)
            peak_rss_bytes = dlo.process.peak_rss_bytes()
            dlo.kill()  # Whatever it acknowledged must be stored by now.
            check_stored(dlo.database, count)
        return Sample(count / seconds, peak_rss_bytes)

    unary, batched, pgbench = bench.interleave(
        "letters/s",
        {
            "unary reports, 256 in flight": lambda: report(singly, 256),
            f"batches of {BATCH} reports, 8 in flight": lambda: report(in_batches, 8),
            "pgbench, 16 connections": lambda: pgbench_inserts(bench, count, 16),
        },
    )
    yield Comparison(unary, pgbench, target=2)
    yield Comparison(batched, pgbench, target=4)
