"""A RabbitMQ drain, beside a listener that inserts, commits and acks one message at a time.

Both start on a full durable queue of Spring's republished messages, and their start is timed too.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.conventional import SCHEMA
from bench.letters import SampleLetter, sample_letters
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored
from harness.amqp import Amqp
from harness.draining import rabbit_config
from harness.postgres import Database
from harness.process import run
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo

LETTERS = 50_000
CHUNK = 1000


def as_message(letter: SampleLetter) -> tuple[bytes, dict[str, Any]]:
    failure = {
        "x-exception-message": letter.error_text,
        "x-exception-stacktrace": letter.stack_trace,
        "x-original-exchange": "",
        "x-original-routingKey": letter.queue,
    }
    return letter.body, {
        "message_id": letter.message_id,
        "correlation_id": letter.correlation_id,
        "content_type": "application/json",
        "delivery_mode": 2,
        "headers": letter.headers | failure,
    }


def build_listener(folder: Path) -> Path:
    flags = run(["pkg-config", "--cflags", "--libs", "libpq", "librabbitmq"]).split()
    source = Path(__file__).parents[1] / "listener.c"
    run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", folder / "listener", source, *flags])
    return folder / "listener"


def wait_until_stored(dlo: Dlo, database: Database, count: int) -> None:
    """By the counters, since counting rows would slow down what is measured."""
    dlo.wait_until_serving()
    with database.connect() as connection:
        while connection.execute("SELECT sum(letters) FROM counter").fetchall() != [(count,)]:
            dlo.check_alive()
            time.sleep(0.02)


def measure(bench: Bench) -> Iterator[Comparison]:
    count = bench.scaled(LETTERS)
    messages = [as_message(letter) for letter in sample_letters(count)]
    listener = build_listener(bench.folder)

    def fill() -> str:
        amqp.channel.queue_delete(amqp.queue("dead"))
        queue = amqp.queue("dead")
        for first in range(0, count, CHUNK):
            amqp.send_many(queue, messages[first : first + CHUNK])
        return queue

    def drain() -> Sample:
        config = rabbit_config(node.url(), [fill()])
        with bench.database() as database, Dlo(database, config) as dlo:
            start = time.monotonic()
            wait_until_stored(dlo.start(wait=False), database, count)
            seconds = time.monotonic() - start
            check_stored(database, count)
            return Sample(count / seconds, dlo.process.peak_rss_bytes())

    def listen() -> Sample:
        queue = fill()
        with bench.database() as database:
            database.sql(SCHEMA)
            start = time.monotonic()
            run([listener, node.port, queue, database.url, count])
            seconds = time.monotonic() - start
            check_stored(database, count, "dead_letter")
        return Sample(count / seconds)

    with RabbitMQ(major_version=4) as node, Amqp(node, "bench") as amqp:
        drained, listened = bench.interleave(
            "letters/s", {"RabbitMQ drain": drain, "a listener, one message at a time": listen}
        )
    yield Comparison(drained, listened, target=3)
