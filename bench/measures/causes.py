"""Processor time of `dlo causes` with ten times the causes, in dlo, PostgreSQL and the CLI."""

from collections.abc import Iterator
from functools import partial

from bench.results import Comparison, Sample
from bench.runner import Bench, processor_seconds
from harness.letters import report_all, report_request
from harness.server import Dlo

LARGE, SMALL = 100_000, 10_000
ORIGINS = 200
LISTS = {"from counters": [], "by a scan": ["since:1d"], "with --by": ["--by", "label.version"]}


def _fill(dlo: Dlo, causes: int) -> None:
    report_all(
        dlo,
        (
            report_request(
                f"queue-{n % ORIGINS}",
                failure={"fingerprint": f"bug-{n}"},
                labels={"version": str(n % 7)},
            )
            for n in range(causes)
        ),
    )
    dlo.database.sql("VACUUM ANALYZE")


def _list(dlo: Dlo, causes: int, arguments: list[str]) -> Sample:
    before = processor_seconds(dlo)
    listed = dlo.json("causes", *arguments)
    seconds = sum(now - before.get(pid, 0) for pid, now in processor_seconds(dlo).items())
    if [each["totalCount"] for each in listed] != [1] * causes:
        raise RuntimeError(f"listed {len(listed)} of {causes} causes, or with wrong counts")
    return Sample(1000 * seconds, dlo.process.peak_rss_bytes())


def measure(bench: Bench) -> Iterator[Comparison]:
    with bench.dlo() as first, bench.dlo() as second:
        stores = [(first, bench.scaled(LARGE)), (second, bench.scaled(SMALL))]
        for dlo, causes in stores:
            _fill(dlo, causes)
        for name, arguments in LISTS.items():
            large, small = bench.interleave(
                "ms",
                {
                    f"{causes:,} causes {name}": partial(_list, dlo, causes, arguments)
                    for dlo, causes in stores
                },
            )
            yield Comparison(large, small, target=13, lower_is_better=True)
