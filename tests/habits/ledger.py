"""The business's own books: what each consumer did with each payment, whatever dlo believes."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from habits.payments import Message, Payment
from harness.api import pb

# The consumer that fails. The others read the same Kafka topic and succeed, and one of them skips
# what `x-dlo-for` means for another.
PAYER, UNFILTERED, FILTERED = "ledger", "mail", "stock"


def message_of(letter: Any) -> Message:
    message = letter.message
    headers = {each.name: each.text or each.bytes.decode("latin-1") for each in message.headers}
    return Message(message.body, message.id, message.correlation_id, headers)


@dataclass
class Balance:
    """The lists hold accounts, with the consumer where that is not the payer."""

    due: int = 0
    paid: int = 0
    refunded: int = 0
    held: int = 0  # Not processed, and open or doubtful in dlo.
    excused: int = 0  # Processed again after a counted resend or a named hazard.
    lost: list[str] = field(default_factory=list)
    doubled: list[str] = field(default_factory=list)
    stranded: list[str] = field(default_factory=list)  # Held, although nothing was in doubt.
    uncounted: int = 0  # Repeats that timelines tell of, beyond the jobs' `resent`.

    def problems(self) -> list[str]:
        lists = {"lost": self.lost, "doubled": self.doubled, "stranded": self.stranded}
        found = [f"{len(each)} {name}, such as {each[:5]}" for name, each in lists.items() if each]
        return found + [f"{self.uncounted} resends that no job counts"] * (self.uncounted > 0)


class Books:
    """Any thread may write to it."""

    def __init__(self, consumers: Sequence[str] = (PAYER,)) -> None:
        self.payments: dict[str, Payment] = {}
        self._done: dict[str, Counter[str]] = {consumer: Counter() for consumer in consumers}
        self._refunds: dict[str, str] = {}
        self._history: dict[str, list[str]] = defaultdict(list)
        self._lock = threading.Lock()

    def expect(self, payment: Payment) -> None:
        self.payments[payment.account] = payment

    def note(self, account: str, event: str) -> None:
        with self._lock:
            self._history[account].append(event)

    def process(self, consumer: str, account: str) -> None:
        with self._lock:
            self._done[consumer][account] += 1

    def refund(self, account: str, webhook_id: str) -> None:
        """Once for each id, as the manual asks of a webhook."""
        self.note(account, f"refunded as {webhook_id}")
        with self._lock:
            self._refunds[webhook_id] = account

    @property
    def processed(self) -> int:
        with self._lock:
            return self._done[PAYER].total() + len(self._refunds)

    def balance(
        self, letters: Iterable[Any], jobs: Sequence[Any], *, may_hold_any: bool = False
    ) -> Balance:
        """At rest. With `may_hold_any`, as after faults, no payment counts as stranded."""
        fanned_out = {job.id for job in jobs if pb.INCLUSION_FAN_OUT in job.include}
        waiting, resends, fan_outs = Counter[str](), Counter[str](), Counter[str]()
        for letter in letters:
            account = message_of(letter).account
            in_doubt = sum(entry.step == pb.STEP_REPLAY_IN_DOUBT for entry in letter.timeline)
            waiting[account] += letter.state == pb.STATE_OPEN
            resends[account] += in_doubt
            fan_outs[account] += (letter.job_id in fanned_out) * (1 + in_doubt)

        refunds = Counter(self._refunds.values())
        balance = Balance(paid=self._done[PAYER].total(), refunded=refunds.total())
        resent = 0
        for account, payment in self.payments.items():
            balance.due += payment.due
            extra = self._done[PAYER][account] + refunds[account] - payment.due
            if extra > resends[account]:
                balance.doubled.append(account)
            elif extra >= 0:
                resent += extra
            elif -extra > waiting[account]:
                balance.lost.append(account)
            elif payment.leaves_no_doubt and not may_hold_any:
                balance.stranded.append(account)
            else:
                balance.held -= extra
            for consumer in self._done.keys() - {PAYER}:
                extra = self._done[consumer][account] - payment.due
                if extra < 0:
                    balance.lost.append(f"{account} by {consumer}")
                elif extra > (fan_outs[account] if consumer == UNFILTERED else 0):
                    balance.doubled.append(f"{account} by {consumer}")
                else:
                    balance.excused += extra
        balance.excused += resent
        balance.uncounted = max(resent - sum(job.resent for job in jobs), 0)
        return balance

    def story(self, account: str, letters: Iterable[Any]) -> str:
        """All that is known of one account, for whoever must explain a problem."""
        lines = [str(self.payments[account]), *self._history[account]]
        for letter in sorted(letters, key=lambda each: each.id):
            if message_of(letter).account == account:
                state = [pb.State.Name(letter.state), pb.Doubt.Name(letter.doubt)]
                steps = [
                    f"{pb.Step.Name(entry.step)[5:]} {entry.time.ToDatetime():%M:%S.%f}"
                    for entry in letter.timeline
                ]
                after = f"after {letter.previous_id}" if letter.previous_id else ""
                lines.append(f"letter {letter.id} {after} {state} {letter.failure.text!r} {steps}")
        return "\n    ".join(lines)
