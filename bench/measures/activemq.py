"""An ActiveMQ drain and a replay, beside a JMS loop that moves one message at a time.

All three start on a full queue of ActiveMQ 5.17, whose KahaDB syncs its journal.
"""

import itertools
from collections.abc import Iterator
from typing import Any

from bench.letters import SampleLetter
from bench.results import Comparison, Sample
from bench.runner import Bench, drain_rate, replay_rate
from harness.activemq import ActiveMQ
from harness.certificates import Certificates

LETTERS = 10_000
CHUNK = 1000
SERVER_JVM = ["-XX:TieredStopAtLevel=4", "-Xmx1g"]


def as_message(letter: SampleLetter) -> dict[str, Any]:
    cause = (
        "java.lang.Throwable: Delivery[4] exceeds redelivery policy limit:RedeliveryPolicy {}, "
        f"cause:java.lang.IllegalStateException: {letter.error_text}"
    )
    properties = {name.replace("-", "_"): text for name, text in letter.headers.items()}
    properties["dlqDeliveryFailureCause"] = cause
    return {
        "body": letter.body.decode(),
        "correlation_id": letter.correlation_id,
        "properties": {name: ["String", text] for name, text in properties.items()},
    }


def measure(bench: Bench) -> Iterator[Comparison]:
    count = bench.scaled(LETTERS)
    messages = [as_message(letter) for letter in bench.letters(count)]
    numbers = itertools.count()

    def fill() -> tuple[str, str]:
        """A full dead-letter queue, and an empty queue to send to."""
        queue = f"orders.{next(numbers)}"
        for first in range(0, count, CHUNK):
            broker.send(f"DLQ.{queue}", messages[first : first + CHUNK])
        return f"DLQ.{queue}", queue

    def check_arrived(queue: str) -> None:
        if (arrived := broker.count(queue, count)) != count:
            raise RuntimeError(f"{arrived} of {count} messages arrived")

    def drain() -> Sample:
        with bench.dlo(broker.config(fill()[0])) as dlo:
            return Sample(drain_rate(dlo, count), dlo.process.peak_rss_bytes())

    def replay() -> Sample:
        dead_letters, queue = fill()
        with bench.dlo(broker.config(dead_letters)) as dlo:
            drain_rate(dlo, count)
            rate = replay_rate(dlo, queue)
            check_arrived(queue)
            return Sample(rate, dlo.process.peak_rss_bytes())

    def loop() -> Sample:
        dead_letters, queue = fill()
        seconds = broker.move(dead_letters, queue, count)
        check_arrived(queue)
        return Sample(count / seconds)

    with ActiveMQ("5", Certificates(bench.folder), *SERVER_JVM) as broker:
        drained, replayed, looped = bench.interleave(
            "letters/s",
            {
                "ActiveMQ drain": drain,
                "replay to ActiveMQ": replay,
                "a JMS loop, one message at a time": loop,
            },
        )
    yield Comparison(drained, looped, target=1)
    yield Comparison(replayed, looped, target=1)
