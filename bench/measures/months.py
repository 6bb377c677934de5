"""A lone report with a message id, in a store of 120 months beside one of 2.

Such a report may be the second death of a letter that was replayed from any month. Both stores
hold the same letters, and a job has replayed a quarter of those of each month.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from bench.letters import SampleLetter
from bench.load import singly
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored
from harness.amqp import Amqp
from harness.api import pb
from harness.draining import rabbit_config
from harness.rabbitmq import RabbitMQ
from harness.replays import at_rest, start
from harness.server import Dlo

MANY, FEW = 120, 2
STORED_LETTERS = 24_000
REPLAYED_ONE_IN = 4
REPORTS = 2000
IMPORT_BATCH = 500


def _fill(dlo: Dlo, letters: Sequence[SampleLetter], months: int, queue: str) -> None:
    """Spreads them evenly over that many months before this one."""
    today = datetime.now(UTC)
    old = [each.as_report().letter for each in letters]
    for number, letter in enumerate(old):
        year, month = divmod(today.year * 12 + today.month - 2 - number * months // len(old), 12)
        first_ms = int(datetime(year, month + 1, 1, tzinfo=UTC).timestamp()) * 1000
        letter.receive_time.FromMilliseconds(first_ms + number)
        letter.state = pb.STATE_DISCARDED if number % REPLAYED_ONE_IN else pb.STATE_OPEN
    for first in range(0, len(old), IMPORT_BATCH):
        dlo.call("ImportLetters", letters=old[first : first + IMPORT_BATCH])
    at_rest(dlo, start(dlo, "state:open", to=queue))
    ((replayed_from,),) = dlo.database.sql(
        f"SELECT count(DISTINCT tableoid) FROM letter WHERE state = {pb.STATE_REPLAYED}"
    )
    if replayed_from != months:
        raise RuntimeError(f"{replayed_from} of {months} months have replayed letters")
    dlo.database.sql("VACUUM ANALYZE")


def measure(bench: Bench) -> Iterator[Comparison]:
    stored = max(MANY * REPLAYED_ONE_IN, bench.scaled(STORED_LETTERS))
    count = bench.scaled(REPORTS)
    letters = bench.letters(stored + count * (1 + bench.runs))
    reported: dict[Dlo, int] = {}

    def report(dlo: Dlo) -> Sample:
        first = reported.get(dlo, stored)
        reported[dlo] = first + count
        seconds = singly(bench, letters[first : first + count]).send(dlo, in_flight=1)
        check_stored(dlo.database, reported[dlo])
        return Sample(1000 * seconds / count, dlo.process.peak_rss_bytes())

    with (
        RabbitMQ(major_version=4) as node,
        Amqp(node, "months") as amqp,
        bench.dlo(rabbit_config(node.url())) as long_used,
        bench.dlo(rabbit_config(node.url())) as new,
    ):
        for dlo, months in ((long_used, MANY), (new, FEW)):
            _fill(dlo, letters[:stored], months, amqp.queue("orders"))
            report(dlo)  # So that its statements are prepared.
        bench.checkpoint()
        many, few = bench.interleave(
            "ms",
            {
                f"a report with a message id, {MANY} months stored": partial(report, long_used),
                f"{FEW} months stored": partial(report, new),
            },
        )
    yield Comparison(many, few, target=1.2, lower_is_better=True)
