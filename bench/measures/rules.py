"""Reports with twenty rules and ten alerts, beside the same reports with none.

Nearly every rule and alert is tried on every letter. A tenth of the letters match a rule and wait
for its delay, so the measure is of matching and recording them, not of replaying them.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from bench.load import in_batches
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored
from harness.endpoint import Endpoint

LETTERS = 100_000

MATCHES = [
    *(f"queue:billing.{name} timeout" for name in ("card", "bank", "wallet", "voucher")),
    *(f"queue:shop.* type:*{name}Exception" for name in ("Lock", "Connect", "Quota", "Stale")),
    *(
        f'"{words}"'
        for words in ("deadlock", "connection reset", "too many requests", "broken pipe")
    ),
    *(f"header.tenant:trial-{number}" for number in range(3)),
    "reason:expired",
    "code:503,504",
    "queue:shop.order.* body./currency:XTS",
    "queue:shop.refund.* -has:body./orderId",
    "queue:shop.payment.*",
]

ALERTS: list[dict[str, Any]] = [
    *({"on": kind} for kind in ("new_cause", "regression", "rule_exhausted", "job_paused")),
    *({"on": kind} for kind in ("drain_down", "archive_failed")),
    {"on": "backlog", "above": 1000},
    {"on": "backlog", "above": 100, "match": "queue:shop.payment.*"},
    {"on": "rate", "above": 1000},
    {"on": "rate", "above": 100, "match": "queue:shop.order.* timed"},
]


def watching(webhook_url: str) -> dict[str, Any]:
    return {
        "rules": [
            {"name": f"rule-{number}", "match": match, "replay": {"after": "1h"}}
            for number, match in enumerate(MATCHES)
        ],
        "alerts": [
            {"name": f"alert-{number}", "notify": ["hook"], **alert}
            for number, alert in enumerate(ALERTS)
        ],
        "notifiers": {"hook": {"type": "webhook", "url": webhook_url}},
    }


def measure(bench: Bench) -> Iterator[Comparison]:
    count = bench.scaled(LETTERS)
    payments = sum(letter.queue.startswith("shop.payment.") for letter in bench.letters(count))
    load = in_batches(bench, bench.letters(count))

    def report(config: dict[str, Any] | None) -> Sample:
        with bench.dlo(config) as dlo:
            seconds = load.send(dlo)
            check_stored(dlo.database, count)
            waiting = sum(rule.waiting_count for rule in dlo.call("ListRules").rules)
            if config and waiting != payments:
                raise RuntimeError(f"{payments} letters match a rule, but {waiting} wait for one")
            return Sample(count / seconds, dlo.process.peak_rss_bytes())

    with Endpoint() as webhook:
        watched, plain = bench.interleave(
            "letters/s",
            {
                f"reports with {len(MATCHES)} rules and {len(ALERTS)} alerts": partial(
                    report, watching(webhook.url)
                ),
                "the same reports with none": partial(report, None),
            },
        )
    yield Comparison(watched, plain, target=0.9)
