"""More distinct letters than Python could make in time: editions of one set, each with new ids."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace

from bench.letters import SampleLetter
from bench.load import Load, batches_of
from bench.runner import Bench

EDITION_LETTERS = 20_000
_BLANK = "fedcba98"  # Where an id holds the number of its edition.


class Flood:
    def __init__(
        self, bench: Bench, change: Callable[[list[SampleLetter]], Iterable[SampleLetter]] = list
    ) -> None:
        self._bench = bench
        self.letters = bench.scaled(EDITION_LETTERS)
        blanks = [_with_blank_ids(letter) for letter in change(bench.letters(self.letters))]
        self._batches = [batch.SerializeToString() for batch in batches_of(blanks)]
        self._numbers = itertools.count(0xA0000000)

    def next(self, editions: int = 1) -> Load:
        """Batches of `editions` times `letters` reports, none of which was made before."""
        stamps = [b"%08x" % next(self._numbers) for _ in range(editions)]
        blank = _BLANK.encode()
        batches = (batch.replace(blank, stamp) for stamp in stamps for batch in self._batches)
        return Load(self._bench, "ReportDeadLetters", batches)


def _with_blank_ids(letter: SampleLetter) -> SampleLetter:
    return replace(
        letter,
        message_id=_BLANK + letter.message_id[8:],
        correlation_id=_BLANK + letter.correlation_id[8:],
        headers=letter.headers
        | {"traceparent": f"00-{_BLANK}{letter.headers['traceparent'][11:]}"},
    )
