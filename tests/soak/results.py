"""What a run prints at its end, and what a failed one leaves behind."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TypeVar

import psycopg

from habits.ledger import Balance
from soak.audit import Account
from soak.cluster import Cluster
from soak.growth import Usage, early_and_late
from soak.lanes import Lane
from soak.schedule import Fault

T = TypeVar("T")

ROWS: dict[str, Callable[[Account], int]] = {
    "acknowledged": lambda account: account.in_dlo.acknowledged,
    "sent with no answer": lambda account: account.lane.unanswered,
    "**lost**": lambda account: len(account.in_dlo.lost),
    "**unexpected**": lambda account: len(account.in_dlo.unexpected),
    "**corrupted**": lambda account: len(account.in_dlo.corrupted),
    "stored twice": lambda account: len(account.in_dlo.duplicates),
    "archived": lambda account: sum(copy.archived for copy in account.copies),
    "replayed": lambda account: account.in_target.acknowledged,
    "left in doubt": lambda account: account.total("in_doubt"),
    "**lost** in replay": lambda account: len(account.in_target.lost),
    "**unexpected** in replay": lambda account: len(account.in_target.unexpected),
    "**corrupted** in replay": lambda account: len(account.in_target.corrupted),
    "counted as resent": lambda account: account.total("resent"),
    "delivered twice": lambda account: len(account.in_target.duplicates),
}


SHOP_ROWS: dict[str, Callable[[Balance], int]] = {
    "due": lambda balance: balance.due,
    "paid": lambda balance: balance.paid,
    "refunded": lambda balance: balance.refunded,
    "open or doubtful": lambda balance: balance.held,
    "**lost**": lambda balance: len(balance.lost),
    "**doubled**": lambda balance: len(balance.doubled),
    "repeated by a resend or a hazard": lambda balance: balance.excused,
}


def _table(columns: Mapping[str, T], rows: Mapping[str, Callable[[T], int]]) -> list[str]:
    """Markdown, as docs/development/soak.md has it."""
    table = [["", *columns, "all"], ["---", *["--:"] * (len(columns) + 1)]]
    for name, figure in rows.items():
        figures = [figure(column) for column in columns.values()]
        table.append([name, *(f"{each:,}" for each in [*figures, sum(figures)])])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [f"| {' | '.join(map(str.rjust, row, widths))} |" for row in table]


def shop_summary(balances: Mapping[str, Balance]) -> str:
    return "\n".join(_table(balances, SHOP_ROWS))


def summary(accounts: Sequence[Account], faults: Sequence[Fault], samples: Sequence[Usage]) -> str:
    lines = _table({account.lane.name: account for account in accounts}, ROWS)
    early, late = early_and_late(samples)
    return "\n".join(
        [
            *lines,
            f"{len(faults)} faults: {dict(Counter(fault.kind for fault in faults))}",
            f"dlo-2 had at most {early} early on, and at least {late} late",
        ]
    )


def keep_evidence(cluster: Cluster, lanes: Sequence[Lane], accounts: Sequence[Account]) -> None:
    for lane in lanes:
        lane.ledger.save(cluster.folder / f"{lane.name}.ledger")
    for account in accounts:
        verdicts = {"dlo": asdict(account.in_dlo), "target": asdict(account.in_target)}
        path = cluster.folder / f"{account.lane.name}.json"
        path.write_text(json.dumps(verdicts, default=repr))
    with suppress(Exception):  # PostgreSQL may be down.
        url = f"{cluster.postgres.admin.url}?connect_timeout=10"
        (cluster.folder / "sessions.txt").write_text(_sessions(url))
    cluster.preserve()


def _sessions(url: str) -> str:
    query = "SELECT pid, state, wait_event, xact_start::text, query FROM pg_stat_activity"
    with psycopg.connect(url) as connection:
        return "".join(f"{row}\n" for row in connection.execute(query))
