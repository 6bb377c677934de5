"""Exact totals of a million letters, beside a count that reads the same bodies."""

import json
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial

from bench.flood import Flood
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored
from harness.letters import count
from harness.server import Dlo

DEATHS = 3
EDITIONS = 17  # Of 20,000 letters, for each death.
AMOUNT = "body./items/4/price"
# Makes the second third of the store deaths of the first, and the last third deaths of the second.
LINK = """
UPDATE letter SET previous = earlier
  FROM (SELECT id, lag(id, {}) OVER (ORDER BY id) AS earlier FROM letter) linked
 WHERE linked.id = letter.id AND earlier IS NOT NULL
"""

Sums = dict[str, tuple[int, Decimal]]


def _expected(bench: Bench, flood: Flood, editions: int) -> Sums:
    sums: Sums = {}
    for letter in bench.letters(flood.letters):
        tenant, price = letter.headers["tenant"], json.loads(letter.body)["items"][4]["price"]
        letters, money = sums.get(tenant, (0, Decimal()))
        sums[tenant] = (letters + editions, money + editions * Decimal(price))
    return sums


def _totals(dlo: Dlo, every_letter: bool) -> Sums:
    pages = dlo.pages("ListTotals", by="header.tenant", sum=AMOUNT, every_letter=every_letter)
    return {each.value: (each.count, Decimal(each.sum)) for page in pages for each in page.groups}


def _count_by_trace(dlo: Dlo) -> int:
    """Each letter has its own, so there are more values than a list holds."""
    fields = {"by": "header.traceparent", "sum": AMOUNT, "every_letter": True, "page_size": 1000}
    return sum(each.count for page in dlo.pages("ListTotals", **fields) for each in page.groups)


def measure(bench: Bench) -> Iterator[Comparison]:
    flood = Flood(bench)
    total = DEATHS * EDITIONS * flood.letters
    with bench.database() as store:
        with Dlo(store) as filler:
            filler.start()
            for _ in range(DEATHS * EDITIONS):
                flood.next().send(filler)
        check_stored(store, total)
        store.sql(LINK.format(total // DEATHS))
        store.sql("VACUUM ANALYZE")
        bench.checkpoint()

        def timed(read: Callable[[Dlo], object], expected: object) -> Sample:
            with Dlo(store) as dlo:
                dlo.start()
                start = time.monotonic()
                found = read(dlo)
                seconds = time.monotonic() - start
                if found != expected:
                    raise RuntimeError(f"found {found}, not {expected}")
                return Sample(seconds / total * 1e6, dlo.process.peak_rss_bytes())

        counted, every, folded, by_trace = bench.interleave(
            "µs a letter",
            {
                "a count by that field": partial(
                    timed, partial(count, query=f"{AMOUNT}:>0"), total
                ),
                f"totals of {total:,} letters": partial(
                    timed,
                    partial(_totals, every_letter=True),
                    _expected(bench, flood, DEATHS * EDITIONS),
                ),
                "the same, when each message died three times": partial(
                    timed, partial(_totals, every_letter=False), _expected(bench, flood, EDITIONS)
                ),
                "totals by a value that each letter has alone": partial(
                    timed, _count_by_trace, total
                ),
            },
        )
    yield Comparison(every, counted, target=3, lower_is_better=True)
    yield Comparison(folded, counted, target=4, lower_is_better=True)
    yield Comparison(by_trace, every, target=2, lower_is_better=True)
