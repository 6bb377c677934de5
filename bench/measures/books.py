"""Confirming a job's letters and reading its balance, beside the same with a tenth as many."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from bench.results import Comparison, Sample, Series
from bench.runner import Bench, processor_seconds, replay_rate
from harness.amqp import Amqp
from harness.draining import rabbit_config
from harness.letters import count, search_ids
from harness.rabbitmq import RabbitMQ
from harness.replays import report_orders
from harness.server import Dlo

LETTERS = 400_000
MARKS_IN_A_CALL = 1000


def _steps(dlo: Dlo, job: str, size: int) -> Iterator[tuple[str, Callable[[], Any], Any]]:
    """Each with what it must give. Consumers confirm half of the letters, and a list the rest."""
    ids = search_ids(dlo, f"job:{job}", page_size=1000)[::2]
    marks = [f"letter={letter};job={job};count=1" for letter in ids]
    paid = "".join(f"{order}\r\n" for order in range(size))

    def by_marks() -> int:
        starts = range(0, len(marks), MARKS_IN_A_CALL)
        calls = (
            dlo.call("ConfirmReplays", marks=marks[at : at + MARKS_IN_A_CALL]) for at in starts
        )
        return sum(answer.confirmed_count for answer in calls)

    def by_list() -> Any:
        flags = ["--field", "body./order", "--values", "-", "--yes"]
        return dlo.json("confirm", f"plan:{job}", *flags, stdin=paid)[0]["count"]

    def succeeded(*flags: str) -> Any:
        return dlo.json("jobs", "show", job, *flags)[0]["balance"]["lines"][0]

    yield "confirming by marks", by_marks, len(marks)
    yield "confirming by a list", by_list, size - len(marks)
    yield "the balance", lambda: succeeded()["count"], size
    yield (
        "the balance with sums",
        lambda: succeeded("--sum", "body./order")["sum"],
        str(sum(range(size))),
    )
    yield "counting by a line's query", lambda: count(dlo, f"plan:{job}/succeeded"), size


def _close_the_books(bench: Bench, amqp: Amqp, size: int) -> Iterator[tuple[str, Sample]]:
    queue = amqp.queue("payments")
    with bench.dlo(rabbit_config(amqp.node.url())) as dlo:
        report_orders(dlo, queue, size)
        replay_rate(dlo, queue)
        amqp.channel.queue_delete(queue)
        dlo.database.sql("VACUUM ANALYZE")
        dlo.restart()
        for name, step, expected in _steps(dlo, dlo.call("ListJobs").jobs[0].id, size):
            before, start = processor_seconds(dlo), time.monotonic()
            if (given := step()) != expected:
                raise RuntimeError(f"{name} gave {given}, not {expected}")
            seconds = time.monotonic() - start
            used = sum(now - before.get(pid, 0) for pid, now in processor_seconds(dlo).items())
            print(f"{name}, {size:,}: {seconds:.2f} s, {used:.2f} s of CPU", file=sys.stderr)
            yield name, Sample(seconds, dlo.process.peak_rss_bytes())


def measure(bench: Bench) -> Iterator[Comparison]:
    sizes = (bench.scaled(LETTERS), max(1, bench.scaled(LETTERS) // 10))
    results: dict[str, list[Series]] = {}
    with RabbitMQ() as node, Amqp(node, "books") as amqp:
        for _ in range(bench.runs):
            for place, size in enumerate(sizes):
                for name, sample in _close_the_books(bench, amqp, size):
                    pair = [Series(f"{name}, {each:,} letters", "s") for each in sizes]
                    results.setdefault(name, pair)[place].samples.append(sample)
    for large, small in results.values():
        yield Comparison(large, small, target=14, lower_is_better=True)
