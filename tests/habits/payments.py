"""The payments of a seed: how each is marked, how often it fails, and what its consumer does then.

Habits are dealt independently, except for these combinations. No evidence could decide them:

- A report with no key and no time that is sent twice. It is two payments, as equal bodies are.
- Equal payments whose reports share a key. That is one report and its retry.
- Equal payments of which one is only reported and the other only rejected. That is one letter.
- A message with no id that RabbitMQ dead-letters twice. It is two payments.
- A report that leaves out the only header that tells whose payment it is.
- A consumer's own retry to a topic that other groups read. It doubles their work without dlo.
"""

import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, TypeVar

T = TypeVar("T")
Step = Literal["fail", "retry", "republish"]


@dataclass(frozen=True)
class Message:
    body: bytes
    id: str = ""
    correlation_id: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def account(self) -> str:
        """Whose payment it is. Equal payments share an account, and only the ledger counts them."""
        return str(self.field("order") or self.correlation_id or self.headers["account"])

    def field(self, name: str) -> object:
        return json.loads(self.body).get(name)

    def changed(self) -> "Message":
        """A fresh copy with other bytes, another id, and none of dlo's headers."""
        fields = json.loads(self.body)
        fields["retries"] = fields.get("retries", 0) + 1
        own = {name: value for name, value in self.headers.items() if name == "account"}
        return replace(
            self, body=json.dumps(fields).encode(), id=self.id and f"{self.id}+", headers=own
        )


@dataclass(frozen=True)
class Reporting:
    key: Literal["none", "per failure", "per payment", "constant"]
    states: Literal["all", "no headers", "no headers, id or offset"]
    is_dated: bool
    varies_text: bool
    # "late" and "again later" wait until the replay has arrived.
    when: Literal["before", "after", "twice", "late", "again later"]


@dataclass(frozen=True)
class Payment:
    account: str
    mark: str
    messages: tuple[Message, ...]  # What the producer sends.
    due: int  # How often the account is to be paid.
    steps: tuple[Step, ...]  # What the consumer does with each message before it pays.
    dead_copy: Literal["none", "rejected", "parked", "twice"]
    reporting: Reporting | None

    @property
    def leaves_no_doubt(self) -> bool:
        """Every failure comes with full evidence, so dlo has no reason to hold the payment back."""
        report = self.reporting
        is_told_fully = not report or (report.states == "all" and report.is_dated)
        return is_told_fully and self.mark in ("own id", "reused id", "no id", "correlation id")


# Whether operators race a rule for a payment, or only take what the rule has left.
TURNS = ("early", "last")


class Dealer:
    """`sends_duplicates` is for a queue whose operators use --once-per, and that has no rules.

    `repeats_reports` says that any report may have to be sent again, for want of an answer.
    """

    def __init__(
        self, seed: str, *, sends_duplicates: bool, may_retry: bool, repeats_reports: bool
    ) -> None:
        self._dice = random.Random(seed)
        self._sends_duplicates, self._may_retry = sends_duplicates, may_retry
        self._repeats_reports = repeats_reports
        self._numbers = count(1)

    def __iter__(self) -> Iterator[Payment]:
        while True:
            yield from self._related_payments()

    def _pick(self, *choices: T) -> T:
        return self._dice.choice(choices)

    def _related_payments(self) -> Iterator[Payment]:
        marks = ["own id", "reused id", "no id"]
        if self._sends_duplicates:
            marks += ["sent twice"] * 3
        else:
            marks += ["twins", "correlation id", "correlation id and reused id", "header"]
        mark, number = self._pick(*marks), next(self._numbers)
        rule = "none" if self._sends_duplicates else self._pick("none", "none", "retry", "refund")
        fields = {"rule": rule, "operators": "early" if rule == "none" else self._pick(*TURNS)}

        def body(**more: object) -> bytes:
            return json.dumps(more | fields).encode()

        order, reused = f"o{number}", self._pick("1", "2")
        if mark == "sent twice":
            copies = [Message(body(order=order, copy=n), f"m{number}.{n}") for n in (1, 2)]
            yield self._payment(mark, *copies)
        elif mark == "twins":
            yield self._payment(mark, *[Message(body(order=order))] * 2, due=2)
        elif mark in ("own id", "reused id", "no id"):
            ids = {"own id": f"m{number}", "reused id": reused, "no id": ""}
            yield self._payment(mark, Message(body(order=order), ids[mark]))
        else:
            equal = Message(body(amount=number), reused if "reused" in mark else "")
            for account in (f"a{number}", f"b{number}"):
                if mark == "header":
                    yield self._payment(mark, replace(equal, headers={"account": account}))
                else:
                    yield self._payment(mark, replace(equal, correlation_id=account))

    def _payment(self, mark: str, *messages: Message, due: int = 1) -> Payment:
        retry: list[Step] = []
        if self._may_retry:
            retry = self._pick([], [], ["retry"], ["republish"])
        failures = self._pick(1, 1, 2, 2, 3)
        steps: list[Step] = ["fail", *retry]
        dead_copy = self._pick("none", "none", "rejected", "rejected", "parked", "twice")
        reports = dead_copy == "none" or self._dice.random() < 0.7
        reporting = self._reporting(mark, dead_copy != "none") if reports else None
        account = messages[0].account
        return Payment(
            account, mark, messages, due, tuple(steps * failures * due), dead_copy, reporting
        )

    def _reporting(self, mark: str, has_dead_copy: bool) -> Reporting:
        while True:
            report = Reporting(
                self._pick("none", "per failure", "per payment", "constant"),
                self._pick("all", "all", "no headers", "no headers, id or offset"),
                self._pick(True, False),
                self._pick(True, False),
                self._pick("before", "after", "twice", "late", "again later"),
            )
            may_repeat = self._repeats_reports or report.when in ("twice", "again later")
            is_undecidable = (
                (report.key == "none" and not report.is_dated and may_repeat)
                or (mark == "twins" and report.key in ("per payment", "constant"))
                or (mark == "header" and report.states != "all")
            )
            # With no dead copy, no replay would come for a late report to wait for.
            if not is_undecidable and (has_dead_copy or report.when != "late"):
                return report
