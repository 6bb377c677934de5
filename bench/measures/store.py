"""Reading and writing a store of five million letters, beside a tenth of that and an empty one.

Every letter comes in through dlo's own API, all in one month, so that no index is split.
"""

import random
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from statistics import mean
from typing import Any

from bench.flood import Flood
from bench.load import Load
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored, disk_bytes
from harness.api import pb
from harness.server import Dlo

# In editions of 20,000 letters.
LARGE, SMALL, INGESTED, FLOODED = 250, 25, 10, 3
PAGE = 50
CALLS = 200
GROUP_BY = f"""
SELECT cause, count(*) FILTER (WHERE state = {pb.STATE_OPEN}) AS open, count(*) AS total
  FROM letter GROUP BY cause ORDER BY open DESC, total DESC LIMIT {PAGE}
"""

# Each makes a request that must find a given letter. A page begins with it, at whatever depth.
READS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "a page by cause": ("SearchLetters", lambda at: _page(at, f"cause:{at.cause_id}")),
    "a page by origin": ("SearchLetters", lambda at: _page(at, f"queue:{at.origin.queue}")),
    "a page by state": ("SearchLetters", lambda at: _page(at, "state:open")),
    "a look-up by id": ("GetLetter", lambda letter: pb.GetLetterRequest(id=letter.id)),
    "a look-up by key": (
        "SearchLetters",
        lambda letter: pb.SearchLettersRequest(query=f"message-id:{letter.message.id}"),
    ),
}


def _page(first: Any, query: str) -> Any:
    until = first.receive_time.ToDatetime() + timedelta(milliseconds=1)
    bound = until.isoformat(timespec="milliseconds")
    return pb.SearchLettersRequest(query=f"{query} received-until:{bound}Z", page_size=PAGE)


@dataclass
class FilledStore:
    bench: Bench
    dlo: Dlo
    flood: Flood
    letters: int = 0
    _ids: list[str] = field(default_factory=list)  # Of letters from all over it.
    _chance: random.Random = field(default_factory=lambda: random.Random(1))

    def fill(self, editions: int) -> None:
        for _ in range(editions):
            self.flood.next().send(self.dlo)
        self.letters += editions * self.flood.letters
        database = self.dlo.database
        database.sql("VACUUM ANALYZE")  # As autovacuum would, but not in the middle of a run.
        self.bench.checkpoint()
        check_stored(database, self.letters)
        print(f"{self}: {disk_bytes(database) / self.letters:,.0f} bytes each", file=sys.stderr)
        share = min(100, 100 * 20 * CALLS / self.letters)
        rows = database.sql(f"SELECT id::text FROM letter TABLESAMPLE BERNOULLI ({share})")
        self._ids = [letter for (letter,) in rows]

    def __str__(self) -> str:
        return f"{self.letters:,} letters"

    def requests(self, read: str) -> list[Any]:
        """About other letters each time."""
        ids = self._chance.choices(self._ids, k=max(5, self.bench.scaled(CALLS)))
        return [READS[read][1](self.dlo.call("GetLetter", id=each).letter) for each in ids]

    def time_calls(self, method: str, requests: list[Any]) -> Sample:
        """The mean milliseconds of a call."""
        seconds = Load(self.bench, method, requests).send(self.dlo, in_flight=1)
        return Sample(1000 * seconds / len(requests), self.dlo.process.peak_rss_bytes())

    def time_read(self, read: str) -> Sample:
        method, requests = READS[read][0], self.requests(read)
        sample = self.time_calls(method, requests)
        if method == "SearchLetters":
            for request in requests:
                if not self.dlo.call(method, request).letters:
                    raise RuntimeError(f"nothing was found for {request.query}")
        return sample

    def time_ingest(self) -> Sample:
        load, count = self.flood.next(INGESTED), INGESTED * self.flood.letters
        self.bench.checkpoint()
        seconds = load.send(self.dlo)
        self.letters += count
        check_stored(self.dlo.database, self.letters)
        return Sample(count / seconds, self.dlo.process.peak_rss_bytes())

    def time_pages_in_flood(self) -> Sample:
        load, pages = self.flood.next(FLOODED), self.requests("a page by cause")
        samples: list[Sample] = []
        with ThreadPoolExecutor() as thread:
            flooding = thread.submit(load.send, self.dlo)
            while not (samples and flooding.done()):
                samples.append(self.time_calls("SearchLetters", self._chance.choices(pages, k=20)))
            flooding.result()
        self.letters += FLOODED * self.flood.letters
        check_stored(self.dlo.database, self.letters)
        # The flood ended during the last one.
        during = samples[:-1] or samples
        return Sample(mean(sample.value for sample in during), samples[-1].peak_rss_bytes)


def _causes(store: FilledStore) -> Comparison:
    request = pb.ListCausesRequest(page_size=PAGE, limit=PAGE)

    def group_by() -> Sample:
        with store.dlo.database.connect() as connection:
            connection.execute(GROUP_BY)
            start = time.monotonic()
            rows = connection.execute(GROUP_BY).fetchall()
            seconds = time.monotonic() - start
        listed = store.dlo.call("ListCauses", request).causes
        if [row[1:] for row in rows] != [(each.open_count, each.total_count) for each in listed]:
            raise RuntimeError("dlo's counts differ from those of GROUP BY")
        return Sample(1000 * seconds)

    grouped, counted = store.bench.interleave(
        "ms",
        {
            f"GROUP BY cause on {store}": group_by,
            "dlo's causes with counts": lambda: store.time_calls("ListCauses", [request] * 50),
        },
    )
    return Comparison(grouped, counted, target=50)


def _reads(large: FilledStore, small: FilledStore) -> Iterator[Comparison]:
    for read in READS:
        in_large, in_small = large.bench.interleave(
            "ms", {f"{read} in {each}": partial(each.time_read, read) for each in (large, small)}
        )
        yield Comparison(in_large, in_small, target=1.5, lower_is_better=True)


def _writes(large: FilledStore) -> Iterator[Comparison]:
    bench = large.bench

    def onto_empty() -> Sample:
        with bench.dlo() as dlo:
            return FilledStore(bench, dlo, large.flood).time_ingest()

    onto_large, empty = bench.interleave(
        "letters/s", {f"ingest onto {large}": large.time_ingest, "an empty store": onto_empty}
    )
    yield Comparison(onto_large, empty, target=0.8)
    flooded, idle = bench.interleave(
        "ms",
        {
            "a page during a flood": large.time_pages_in_flood,
            "a page when idle": partial(large.time_read, "a page by cause"),
        },
    )
    yield Comparison(flooded, idle, target=5, lower_is_better=True)


def measure(bench: Bench) -> Iterator[Comparison]:
    flood = Flood(bench)
    with bench.dlo() as first, bench.dlo() as second:
        large, small = FilledStore(bench, first, flood), FilledStore(bench, second, flood)
        large.fill(LARGE)
        small.fill(SMALL)
        yield _causes(large)
        yield from _reads(large, small)
        yield from _writes(large)
