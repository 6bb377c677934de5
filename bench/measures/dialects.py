"""Drains with every dialect on, beside release 0.1.0 and beside today's dlo with only Spring's.

One queue holds what Spring's recoverer publishes. The other holds what RabbitMQ dead-letters, where
no dialect fits and so each looks as far as it ever does. Rates on a busy machine move by more than
the target allows, so this counts letters for each second of processor time, in dlo and PostgreSQL.
"""

import datetime
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from bench.letters import SampleLetter
from bench.measures.drains import spring_failure
from bench.results import Comparison, Sample
from bench.runner import RELEASE, Bench, drain_rate, processor_seconds
from harness.amqp import Amqp
from harness.draining import rabbit_config
from harness.paths import DLO, ROOT
from harness.rabbitmq import RabbitMQ
from harness.release import release_program

LETTERS = 50_000
DIED = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)

Failure = Callable[[SampleLetter], Mapping[str, Any]]


def _rejection(letter: SampleLetter) -> dict[str, Any]:
    route = {"exchange": "", "routing-keys": [letter.queue]}
    return {
        "x-death": [{"queue": letter.queue, "reason": "rejected", "count": 1, "time": DIED} | route]
    }


def _properties(letter: SampleLetter, failure: Failure) -> dict[str, Any]:
    return {"message_id": letter.message_id, "headers": {**letter.headers, **failure(letter)}}


def _all_but_spring() -> dict[str, Any]:
    """Replaces each of the other built-in dialects by one that recognises nothing."""
    files = ROOT.glob("src/broker/dialects/builtin/*.yaml")
    names = {name for file in files for name in re.findall(r"(?m)^  ([\w-]+):$", file.read_text())}
    return {name: {"strip_always": ["unused"]} for name in sorted(names - {"spring-amqp"})}


def measure(bench: Bench) -> Iterator[Comparison]:
    release = release_program()
    letters = bench.letters(bench.scaled(LETTERS))

    def drain(failure: Failure, program: Path, **config: Any) -> Sample:
        with Amqp(rabbit, "bench") as amqp:
            queue = amqp.queue("dlq")
            amqp.send_many(queue, ((each.body, _properties(each, failure)) for each in letters))
        with bench.dlo(rabbit_config(rabbit.url(), [queue]) | config, program) as dlo:
            drain_rate(dlo, len(letters))
            seconds = sum(each for pid, each in processor_seconds(dlo).items() if pid)
            peak_rss_bytes = dlo.process.peak_rss_bytes() if program == DLO else 0
            return Sample(len(letters) / seconds, peak_rss_bytes)

    failures: dict[str, Failure] = {
        "Spring's letters": spring_failure,
        "rejected letters": _rejection,
    }
    with RabbitMQ(major_version=4) as rabbit:
        for name, failure in failures.items():
            now, before, fewer = bench.interleave(
                "letters/s of processor time",
                {
                    f"a drain of {name}": partial(drain, failure, DLO),
                    f"{name} in {RELEASE}": partial(drain, failure, release),
                    f"{name} with one dialect": partial(
                        drain, failure, DLO, dialects=_all_but_spring()
                    ),
                },
            )
            yield Comparison(now, before, target=0.95)
            yield Comparison(now, fewer, target=0.95)
