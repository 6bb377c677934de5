"""The mean time that a lone caller waits for a report, beside one INSERT and commit."""

from collections.abc import Iterator

from bench.conventional import pgbench_inserts
from bench.load import in_batches, singly
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored

EARLIER_LETTERS = 10_000  # So that the causes are known, as they are after a flood's first second.
LETTERS = 4000


def measure(bench: Bench) -> Iterator[Comparison]:
    count = bench.scaled(LETTERS)
    letters = bench.letters(bench.scaled(EARLIER_LETTERS) + count)
    earlier, timed = in_batches(bench, letters[:-count]), singly(bench, letters[-count:])

    def report() -> Sample:
        with bench.dlo() as dlo:
            earlier.send(dlo)
            seconds = timed.send(dlo, in_flight=1)
            check_stored(dlo.database, len(letters))
            return Sample(1000 * seconds / count, dlo.process.peak_rss_bytes())

    def insert() -> Sample:
        return Sample(1000 / pgbench_inserts(bench, count, connections=1).value)

    reported, inserted = bench.interleave(
        "ms", {"one caller's report": report, "one INSERT and commit": insert}
    )
    yield Comparison(reported, inserted, target=3, lower_is_better=True)
