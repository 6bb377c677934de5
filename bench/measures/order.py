"""An ordered plan beside a plain one, and its memory beside that of a smaller ordered plan."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice

from bench.results import Comparison, Sample, Series
from bench.runner import Bench, check_stored
from harness.amqp import Amqp
from harness.api import pb
from harness.draining import rabbit_config
from harness.letters import report_all, report_request
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo

LETTERS = 1_000_000
ACCOUNTS = 1000
SMALL_PLAN_SHARE = 10
REPORTS_AT_ONCE = 5000
PLAN_REPLAY = "/dlo.v1.ReplayService/PlanReplay"
ORDER = {"order_by": "body./sequence", "per": "body./account"}


def _body(number: int) -> bytes:
    return b'{"account": %d, "sequence": %d}' % (number % ACCOUNTS, number * 7919 % 1_000_003)


def _memory(series: Series) -> Series:
    peaks = [Sample(sample.peak_rss_bytes / 1e6) for sample in series.samples]
    return Series(f"memory for {series.name}", "MB", peaks)


def measure(bench: Bench) -> Iterator[Comparison]:
    total = bench.scaled(LETTERS)
    few = max(1, total // SMALL_PLAN_SHARE)

    def planned(query: str, expected: int, order: dict[str, str]) -> Sample:
        request = pb.PlanReplayRequest(query=query, to=queue, **order)
        with bench.database(filled) as copy, Dlo(copy, config) as dlo:
            dlo.start()
            start = time.monotonic()
            answer = dlo.raw(PLAN_REPLAY, request.SerializeToString(), timeout=3600).result()
            seconds = time.monotonic() - start
            if (found := pb.PlanReplayResponse.FromString(answer).plan.total) != expected:
                raise RuntimeError(f"the plan has {found} letters, not {expected}")
            return Sample(expected / seconds, dlo.process.peak_rss_bytes())

    with RabbitMQ(major_version=4) as node, Amqp(node, "order") as amqp, bench.database() as filled:
        config, queue = rabbit_config(node.url()), amqp.queue("ledger")
        reports = (
            report_request("few" if number < few else "many", body=_body(number))
            for number in range(total)
        )
        with Dlo(filled, config) as filler:
            filler.start()
            while some := list(islice(reports, REPORTS_AT_ONCE)):
                report_all(filler, some)
        check_stored(filled, total)
        filled.sql("VACUUM ANALYZE")
        large, plain, small = bench.interleave(
            "letters/s",
            {
                f"an ordered plan of {total:,}": partial(planned, "state:open", total, ORDER),
                "a plan without an order": partial(planned, "state:open", total, {}),
                f"an ordered plan of {few:,}": partial(planned, "queue:few", few, ORDER),
            },
        )
    yield Comparison(large, plain, target=0.3)
    yield Comparison(_memory(large), _memory(small), target=1.25, lower_is_better=True)
