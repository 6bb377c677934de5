"""One queue with all who act on it: a producer, its consumers, two operators and two rules."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from habits.consumer import Call, Consumer
from habits.ledger import FILTERED, PAYER, UNFILTERED, Balance, Books
from habits.operators import Operator
from habits.payments import Dealer, Message
from habits.queues import ActiveQueue, KafkaTopic, Queue, RabbitQueue
from habits.refunds import Refunds
from harness.activemq import ActiveMQ
from harness.kafka import Kafka
from harness.rabbitmq import RabbitMQ
from harness.threads import in_background

SALE_GAP_S = 0.02  # So that first failures go on while replays come back.
LOOK_GAP_S = 0.2
QUIET_S = 0.4
STORIES = 3


class Shop:
    """With `once_per`, its producer sends payments twice, and only its operators replay them.

    `has_faults` allows for reports that get no answer, and for the doubt that a crash leaves.
    """

    def __init__(
        self, seed: object, broker: str, queue: Queue, *, once_per: bool, has_faults: bool
    ) -> None:
        self.broker, self.queue = broker, queue
        self.name = broker + "-once-per" * once_per + "-shared" * bool(queue.retries)
        self.books = Books(queue.consumers)
        self.queues = [name for name in (queue.name, queue.retries) if name]
        self._query = f"queue:{','.join(self.queues)}"
        self._seed = f"{seed} {self.name}"
        self._once_per, self._has_faults = once_per, has_faults
        dealer = Dealer(
            self._seed,
            sends_duplicates=once_per,
            may_retry=not queue.retries,
            repeats_reports=has_faults,
        )
        self._payments = iter(dealer)
        self._unsent: deque[Message] = deque()
        self._connection = threading.Lock()
        self._is_wanted_away = False
        self._busy_at = 0.0

    def rules(self, refunds: Refunds) -> list[dict[str, Any]]:
        """For the config, whose notifier "refunds" is that webhook."""
        if self._once_per:
            return []
        refunds.books[f"refund-{self.name}"] = self.books
        actions = {
            # Near its last attempt, a rule may wait a long time to see whether it is in a loop.
            "retry": {"replay": {"after": "100ms", "backoff": 1, "attempts": 50}},
            "refund": {"compensate": {"webhook": "refunds"}},
        }
        return [
            {"name": f"{name}-{self.name}", "match": f"{self._query} body./rule:{name}", **action}
            for name, action in actions.items()
        ]

    def use(self, new_call: Callable[[], Call]) -> None:
        """Each of its threads gets a way to dlo of its own."""
        self._call = new_call()
        self._consumer = Consumer(self.broker, self.queue, self.books, self._call)
        once_per = "body./order" if self._once_per else ""
        self._operators = [
            Operator(f"{self._seed} {number}", self.queue, once_per, new_call())
            for number in range(2)
        ]

    def trade(self, payments: int) -> None:
        """Sells until there are that many in all, and works until things are quiet."""
        while len(self.books.payments) < payments:
            payment = next(self._payments)
            self.books.expect(payment)
            self._unsent += payment.messages
        self._work_with_operators(f"{self._query} body./operators:early")

    def settle(self, patience_s: float) -> None:
        """Works until nothing is under way anywhere, and a default replay has nothing to send."""
        deadline = time.monotonic() + patience_s

        def is_in_time() -> bool:
            assert time.monotonic() < deadline, f"{self.name} does not come to rest"
            return True

        def is_at_rest() -> bool:
            if not self._is_dlo_idle() or self._consumer.send_late_reports():
                return False
            # In this order, whatever leaves one place is seen in the next.
            return (
                not self._operators[0].replay(self._query)
                and self.queue.is_empty()
                and self._is_dlo_idle()
                and not self._operators[0].replay(self._query)
                and self.queue.is_empty()
            )

        self._consume_until(lambda: is_in_time() and self._is_dlo_idle())
        self._work_with_operators(self._query)
        self._consume_until(lambda: is_in_time() and is_at_rest())

    @contextmanager
    def away(self) -> Iterator[None]:
        """Its producer and consumers finish what they are doing, and leave the broker meanwhile."""
        self._is_wanted_away = True
        with self._connection:
            self._is_wanted_away = False
            yield

    def _consume_until(self, is_done: Callable[[], bool]) -> None:
        """It asks whenever things have been quiet a while."""
        while True:
            with self._connection, self.queue.connected():
                sold_at = asked_at = 0.0
                while not self._is_wanted_away:
                    if self._unsent and time.monotonic() > sold_at + SALE_GAP_S:
                        self.queue.send(self._unsent.popleft())
                        self._busy_at = sold_at = time.monotonic()
                    if self._consumer.take_one():
                        self._busy_at = time.monotonic()
                    elif self._unsent or time.monotonic() < max(self._busy_at, asked_at) + QUIET_S:
                        time.sleep(SALE_GAP_S)
                    elif is_done():
                        return
                    else:
                        asked_at = time.monotonic()
            while self._is_wanted_away:
                time.sleep(SALE_GAP_S)

    def _work_with_operators(self, query: str) -> None:
        """Until both have found nothing to send, in a look that began after the last delivery."""
        over = threading.Event()
        idle_at = [0.0] * len(self._operators)

        def operate(number: int) -> None:
            while not over.wait(LOOK_GAP_S):
                began_at = time.monotonic()
                idle_at[number] = 0 if self._operators[number].replay(query) else began_at

        def is_done() -> bool:
            has_failed = any(thread.done() for thread in threads)
            return has_failed or min(idle_at) > self._busy_at + QUIET_S / 2

        threads = [in_background(partial(operate, number)) for number in range(len(idle_at))]
        try:
            self._consume_until(is_done)
        finally:
            over.set()
        for thread in threads:
            thread.result()

    def _is_dlo_idle(self) -> bool:
        names = {f"retry-{self.name}", f"refund-{self.name}"}
        if any(each.waiting_count for each in self._call("ListRules").rules if each.name in names):
            return False
        return not self._jobs("JOB_STATE_RUNNING", "JOB_STATE_PAUSED")

    def _all(self, method: str, items: str, **fields: Any) -> list[Any]:
        found, token = [], ""
        while True:
            page = self._call(method, **fields, page_size=1000, page_token=token)
            found += getattr(page, items)
            if not (token := page.next_page_token):
                return found

    def _jobs(self, *states: str) -> list[Any]:
        jobs = self._all("ListJobs", "jobs", states=states)
        return [job for job in jobs if any(each.queue in self.queues for each in job.targets)]

    def audit(self) -> tuple[Balance, list[str]]:
        """At rest: the balance, and its problems with the stories of the first few."""
        letters = self._all("ExportLetters", "letters", query=self._query)
        jobs = self._jobs("JOB_STATE_DONE", "JOB_STATE_CANCELLED")
        # --once-per holds back a changed copy, whose first letter never died again.
        may_hold_any = self._has_faults or self._once_per
        balance = self.books.balance(letters, jobs, may_hold_any=may_hold_any)
        problems = balance.problems()
        for accounts in (balance.lost, balance.doubled, balance.stranded):
            problems += [self.books.story(each.split()[0], letters) for each in accounts[:STORIES]]
        return balance, [f"{self.name}: {problem}" for problem in problems]


def open_shops(
    stack: ExitStack,
    seed: object,
    prefix: str,
    nodes: tuple[RabbitMQ, Kafka, ActiveMQ],
    kafka_group: str,
    has_faults: bool = False,
) -> Sequence[Shop]:
    """Creates their queues. dlo's brokers are to be named rabbitmq, kafka and activemq."""
    rabbitmq, kafka, activemq = nodes
    groups = (PAYER, UNFILTERED, FILTERED)
    queues: list[tuple[str, Queue, bool]] = [
        ("rabbitmq", RabbitQueue(rabbitmq, f"{prefix}.rabbitmq"), False),
        ("rabbitmq", RabbitQueue(rabbitmq, f"{prefix}.once-per"), True),
        ("kafka", KafkaTopic(kafka, f"{prefix}.kafka", kafka_group), False),
        ("kafka", KafkaTopic(kafka, f"{prefix}.shared", kafka_group, groups), False),
        ("activemq", ActiveQueue(activemq, f"{prefix}.activemq").start(stack), False),
    ]
    return [
        Shop(seed, broker, queue, once_per=once_per, has_faults=has_faults)
        for broker, queue, once_per in queues
    ]
