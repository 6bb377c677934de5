"""The consumers of one queue, which treat each payment as its habits say."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from habits.ledger import FILTERED, PAYER, Books
from habits.payments import Payment, Reporting
from habits.queues import Delivery, Queue, id_headers
from harness.api import pb

# Calls a method of dlo with these fields until it has an answer.
Call = Callable[..., Any]


class Consumer:
    def __init__(self, broker: str, queue: Queue, books: Books, call: Call) -> None:
        self._broker, self._queue, self._books, self._call = broker, queue, books, call
        self._deliveries: Counter[tuple[str, object]] = Counter()
        self._failures = 0
        self._late: dict[str, list[Any]] = defaultdict(list)

    def take_one(self) -> bool:
        if not (delivery := self._queue.take()):
            return False
        if delivery.consumer == PAYER:
            self._pay_or_fail(delivery)
            return True
        group = delivery.origin["consumer"]
        is_meant = delivery.message.headers.get("x-dlo-for", group) == group
        if is_meant or delivery.consumer != FILTERED:
            self._books.process(delivery.consumer, delivery.message.account)
        self._queue.acknowledge(delivery)
        return True

    def send_late_reports(self) -> bool:
        """Those whose replay never came. False when there are none."""
        late, self._late = self._late, defaultdict(list)
        for account, requests in late.items():
            self._send(account, requests)
        return bool(late)

    def _pay_or_fail(self, delivery: Delivery) -> None:
        message = delivery.message
        payment = self._books.payments[message.account]
        which = payment.account, message.field("copy")
        number = self._deliveries[which]
        self._deliveries[which] += 1
        step = payment.steps[number] if number < len(payment.steps) else "pay"
        self._note(payment.account, f"{step}: {message.id!r} {dict(message.headers)}")

        # They come before this delivery's own report or after it, in turn.
        late = self._late.pop(payment.account, [])
        if self._failures % 2:
            self._send(payment.account, late)
            late = []
        if step == "fail":
            self._fail(payment, delivery)
        else:
            if step == "pay":
                self._books.process(PAYER, payment.account)
            else:
                self._queue.retry(delivery, message if step == "retry" else message.changed())
            self._queue.acknowledge(delivery)
        self._send(payment.account, late)

    def _fail(self, payment: Payment, delivery: Delivery) -> None:
        self._failures += 1
        habit = payment.reporting
        when = habit.when if habit else None
        report = [self._report(habit, delivery)] if habit else []
        if when in ("before", "twice", "again later"):
            self._send(payment.account, report)
        if payment.dead_copy == "none":
            self._queue.acknowledge(delivery)
        else:
            self._queue.dead_letter(delivery, payment.dead_copy)
        if when in ("after", "twice"):
            self._send(payment.account, report)
        if when in ("late", "again later"):
            self._late[payment.account] += report

    def _report(self, habit: Reporting, delivery: Delivery) -> Any:
        message = delivery.message
        keys = {
            "per failure": f"f{self._failures}",
            "per payment": message.account,
            "constant": "k",
        }
        letter = pb.Letter(
            origin={"broker": self._broker, **delivery.origin},
            message={"body": message.body, "correlation_id": message.correlation_id},
            failure={"reason": pb.REASON_ERROR, "text": "timeout"},
        )
        if habit.states == "all":
            for name, text in message.headers.items():
                letter.message.headers.add(name=name, text=text)
        if habit.states == "no headers, id or offset":
            letter.origin.ClearField("offset")
        else:
            letter.message.id = message.id
        if delivery.has_ids_in_headers:
            for name, text in id_headers(letter.message).items():
                letter.message.headers.add(name=name, text=text)
        if habit.is_dated:
            letter.failure.time.GetCurrentTime()
        if habit.varies_text:
            letter.failure.text += f" of call {self._failures}"
        return pb.ReportDeadLetterRequest(idempotency_key=keys.get(habit.key, ""), letter=letter)

    def _send(self, account: str, reports: list[Any]) -> None:
        for each in reports:
            key, letter = each.idempotency_key, each.letter
            answer = self._call("ReportDeadLetter", idempotency_key=key, letter=letter)
            outcome = "a duplicate of" if answer.duplicate else "stored as"
            self._note(account, f"report {key!r} {letter.failure.text!r}: {outcome} {answer.id}")

    def _note(self, account: str, event: str) -> None:
        self._books.note(account, f"{datetime.now(UTC):%M:%S.%f} {event}")
