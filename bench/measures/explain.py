"""How long `dlo explain` takes among a million letters, beside a count that reads them all."""

import json
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.flood import Flood
from bench.letters import SampleLetter
from bench.results import Bound, Comparison, Result, Sample
from bench.runner import Bench, check_stored, processor_seconds
from harness.letters import count, search
from harness.server import Dlo

EDITIONS = 50
SECONDS = 2
BUILD = "header.build:77a"


def _planted(letters: list[SampleLetter]) -> Iterator[SampleLetter]:
    """All in one queue. Two in five are of one bug, lack a field, and nearly all have one build."""
    chance = random.Random(1)
    bug = letters[0]
    for number, letter in enumerate(letters):
        is_broken = number % 5 < 2
        body = json.loads(letter.body) | ({} if is_broken else {"vat": 19})
        build = "77a" if is_broken and chance.random() < 0.98 else "76f"
        failure = bug if is_broken else letter
        yield replace(
            letter,
            queue="payments",
            body=json.dumps(body | {"rare": number % 200 == 0}).encode(),
            headers=letter.headers | {"build": build},
            error_type="shop.NoVatException" if is_broken else letter.error_type,
            error_text=failure.error_text,
            stack_trace=failure.stack_trace,
        )


def _explain(bench: Bench, dlo: Dlo, query: str, expected: set[str]) -> Sample:
    before, start = processor_seconds(dlo), time.monotonic()
    answer = dlo.call("ExplainLetters", query=query)
    seconds = time.monotonic() - start
    used = sum(now - before.get(pid, 0) for pid, now in processor_seconds(dlo).items())
    reads = answer.selection.read_count, answer.baseline.read_count
    print(f"{query}: read {reads}, in {used:.2f} s of processor time", file=sys.stderr)
    terms = {finding.term for finding in answer.findings}
    # At a small scale the editions repeat a few letters, which then do share much else.
    if 0 in reads or (bench.scale >= 1 and terms != expected):
        raise RuntimeError(f"{query} read {reads} and gave {terms}, not {expected}")
    return Sample(seconds, dlo.process.peak_rss_bytes())


def _count(dlo: Dlo) -> Sample:
    start = time.monotonic()
    count(dlo, "-has:body./vat")
    return Sample(time.monotonic() - start)


def measure(bench: Bench) -> Iterator[Result]:
    flood = Flood(bench, _planted)
    total = EDITIONS * flood.letters
    with bench.dlo() as dlo:
        for _ in range(EDITIONS):
            flood.next().send(dlo)
        check_stored(dlo.database, total)
        dlo.database.sql("VACUUM ANALYZE")
        dlo.restart()  # So that the peak memory is not that of the filling.
        first = f"message-id:a0000000{bench.letters(1)[0].message_id[8:]}"
        cause = f"cause:{search(dlo, first)[0].cause_id}"
        queries = {
            "a cause": (cause, {"-has:body./vat", BUILD}),
            "a common field of the body": ("-has:body./vat", {BUILD}),
            "a rare field of the body": ("body./rare:true", {"-has:body./vat", BUILD}),
        }
        contenders = {
            f"explaining {name}, {total:,} letters": partial(_explain, bench, dlo, *query)
            for name, query in queries.items()
        }
        *explains, counting = bench.interleave(
            "s", contenders | {"a count by a field of the body": partial(_count, dlo)}
        )
        for series in explains:
            yield Bound(series, SECONDS)
        yield Comparison(explains[0], counting, target=0.25, lower_is_better=True)
