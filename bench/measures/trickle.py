"""The disk that letters take when each commits alone, beside the same in release 0.1.0."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.load import in_batches, singly
from bench.results import Comparison, Sample
from bench.runner import RELEASE, Bench, check_stored, disk_bytes
from harness.paths import DLO
from harness.release import release_program

EARLIER_LETTERS = 10_000  # So that the causes are known. What these take is not counted.
LETTERS = 20_000


def measure(bench: Bench) -> Iterator[Comparison]:
    release = release_program()
    count = bench.scaled(LETTERS)
    letters = bench.letters(bench.scaled(EARLIER_LETTERS) + count)
    earlier, lone = in_batches(bench, letters[:-count]), singly(bench, letters[-count:])

    def growth(program: Path) -> Sample:
        with bench.dlo(program=program) as dlo:
            earlier.send(dlo)
            before = disk_bytes(dlo.database)
            lone.send(dlo, in_flight=1)
            check_stored(dlo.database, len(letters))
            peak_rss_bytes = dlo.process.peak_rss_bytes() if program == DLO else 0
            return Sample((disk_bytes(dlo.database) - before) / count, peak_rss_bytes)

    now, before = bench.interleave(
        "bytes",
        {
            "disk for a letter that arrives alone": partial(growth, DLO),
            f"the same in {RELEASE}": partial(growth, release),
        },
    )
    yield Comparison(now, before, target=1, lower_is_better=True)
