"""A count by a field of the body, a plan and a discard, beside the same in release 0.1.0.

Each program fills a store of its own with the same letters. Every run has a fresh copy of it.
"""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.load import in_batches
from bench.results import Comparison, Sample
from bench.runner import RELEASE, Bench, check_stored
from harness.amqp import Amqp
from harness.api import pb
from harness.draining import rabbit_config
from harness.letters import count
from harness.paths import DLO
from harness.postgres import Database
from harness.rabbitmq import RabbitMQ
from harness.release import release_program
from harness.replays import plan
from harness.server import Dlo

LETTERS = 100_000
BY_BODY = "body./items/4/quantity:3"
ALL = "queue:shop.*"

Scan = Callable[[Dlo], int]  # Returns how many letters it found.


def _discard(dlo: Dlo) -> int:
    return sum(page.count for page in dlo.pages("DiscardLetters", query=ALL, note="a benchmark"))


def measure(bench: Bench) -> Iterator[Comparison]:
    release = release_program()
    letters = bench.letters(bench.scaled(LETTERS))
    total = len(letters)
    matching = sum(json.loads(letter.body)["items"][4]["quantity"] == 3 for letter in letters)
    reports = in_batches(bench, letters)

    def fill(database: Database, program: Path) -> None:
        with Dlo(database, config, program=program) as dlo:
            reports.send(dlo.start())
        check_stored(database, total)
        database.sql("VACUUM ANALYZE")

    def timed(filled: Database, program: Path, scan: Scan, expected: int) -> Sample:
        with bench.database(filled) as copy, Dlo(copy, config, program=program) as dlo:
            count(dlo.start(), "body./currency:XTS")  # Reads the copy into PostgreSQL's memory.
            start = time.monotonic()
            found = scan(dlo)
            seconds = time.monotonic() - start
            if found != expected:
                raise RuntimeError(f"{program} found {found} letters, not {expected}")
            ((gone,),) = copy.sql(f"SELECT count(*) FROM letter WHERE state = {pb.STATE_DISCARDED}")
            if gone != (total if scan is _discard else 0):
                raise RuntimeError(f"{program} discarded {gone} of {total} letters")
            return Sample(total / seconds, dlo.process.peak_rss_bytes() if program == DLO else 0)

    with (
        RabbitMQ(major_version=4) as node,
        Amqp(node, "scans") as amqp,
        bench.database() as ours,
        bench.database() as theirs,
    ):
        config, queue = rabbit_config(node.url()), amqp.queue("orders")
        fill(ours, DLO)
        fill(theirs, release)
        scans: list[tuple[str, Scan, int, float]] = [
            ("a count by a field of the body", lambda dlo: count(dlo, BY_BODY), matching, 5),
            ("a plan", lambda dlo: plan(dlo, ALL, to=queue).total, total, 2),
            ("a discard", _discard, total, 3),
        ]
        for name, scan, expected, target in scans:
            now, before = bench.interleave(
                "letters/s",
                {
                    f"{name}, {total:,} letters": partial(timed, ours, DLO, scan, expected),
                    f"{name} in {RELEASE}": partial(timed, theirs, release, scan, expected),
                },
            )
            yield Comparison(now, before, target)
