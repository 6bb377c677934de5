"""A Pulsar drain, beside a loop on Pulsar's Java client that inserts each message by JDBC.

Each reads a full topic from its start on a new subscription, and is timed from the first letter
that it receives. The letters are unbatched and have no trace, as Pulsar's clients write them.
"""

import itertools
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench import conventional
from bench.letters import SampleLetter
from bench.results import Comparison, Sample
from bench.runner import Bench, check_rows, drain_rate
from bench.spring import JDBC_DRIVER
from harness.certificates import Certificates
from harness.postgres import Database
from harness.process import environment
from harness.pulsar import Pulsar, libraries
from harness.tools import maven_classpath, require_tool

LETTERS = 50_000
SERVER_JVM = ["-XX:TieredStopAtLevel=4", "-Xmx1g"]


def as_message(entry: int, letter: SampleLetter) -> dict[str, Any]:
    marks = {
        "REAL_TOPIC": f"persistent://public/default/{letter.queue}",
        "REAL_SUBSCRIPTION": "billing",
        "ORIGIN_MESSAGE_ID": f"1:{entry}:-1",
    }
    message = {"content": letter.body, "partition_key": letter.correlation_id}
    return message | {"properties": letter.headers | marks}


@contextmanager
def client_loop(
    pulsar: Pulsar, topic: str, table: Database
) -> Iterator[Callable[[str, int], float]]:
    """PulsarLoop.java, in a JVM that stays warm. Given a subscription and a count, it times it."""
    classpath = f"{libraries()}:{maven_classpath(JDBC_DRIVER)}"
    source = Path(__file__).parents[1] / "PulsarLoop.java"
    login = [f"jdbc:postgresql://127.0.0.1:{table.port}/{table.name}", table.user, table.password]
    quiet = f"-Dlog4j.configurationFile={pulsar.folder}/log4j2.properties"
    java = [str(require_tool("java")), "-Xmx1g", quiet, "-cp", classpath, str(source)]
    java += [pulsar.url(), topic, *login]
    pipe = subprocess.PIPE
    with subprocess.Popen(java, env=environment(), stdin=pipe, stdout=pipe, text=True) as process:

        def seconds(subscription: str, count: int) -> float:
            assert process.stdin and process.stdout
            print(subscription, count, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        try:
            yield seconds
        finally:
            process.kill()


def measure(bench: Bench) -> Iterator[Comparison]:
    letters = bench.letters(bench.scaled(LETTERS))
    count = len(letters)
    subscriptions = (f"run-{number}" for number in itertools.count())

    def drain() -> Sample:
        broker = pulsar.broker(topic, options={"subscription": next(subscriptions)})
        with bench.dlo({"brokers": {"pulsar": broker}}) as dlo:
            return Sample(drain_rate(dlo, count), dlo.process.peak_rss_bytes())

    def loop() -> Sample:
        table.sql("TRUNCATE dead_letter RESTART IDENTITY")
        bench.checkpoint()
        seconds = time_loop(next(subscriptions), count)
        check_rows(table, count, "dead_letter")
        return Sample(count / seconds)

    with (
        Pulsar(Certificates(bench.folder), *SERVER_JVM) as pulsar,
        conventional.database(bench) as table,
    ):
        topic = f"{pulsar.namespace()}/orders-billing-DLQ"
        pulsar.produce(topic, itertools.starmap(as_message, enumerate(letters)))
        with client_loop(pulsar, topic, table) as time_loop:
            loop()  # Warms up both JVMs.
            drained, looped = bench.interleave(
                "letters/s", {"Pulsar drain": drain, "a Java loop, one insert each": loop}
            )
    yield Comparison(drained, looped, target=3)
