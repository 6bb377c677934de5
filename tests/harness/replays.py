"""Short ways to run replay jobs, and a consumer that keeps a ledger of what they deliver."""

import json
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

from harness.api import Client, pb
from harness.letters import report_all, report_request
from harness.rabbitmq import RabbitMQ
from harness.waiting import wait_until


def report_orders(client: Client, queue: str, count: int, **fields: Any) -> list[str]:
    """Letters with the bodies {"order": 0}, {"order": 1} and so on. Returns their ids."""
    bodies = (b'{"order": %d}' % number for number in range(count))
    requests = (report_request(queue, body=body, **fields) for body in bodies)
    return [result.id for result in report_all(client, requests)]


def order_of(body: bytes) -> int:
    return int(json.loads(body)["order"])


def plan(client: Client, query: str, **fields: Any) -> Any:
    return client.call("PlanReplay", query=query, **fields).plan


def start(client: Client, query: str, **fields: Any) -> str:
    """Plans and starts a job, and returns its id."""
    return str(client.call("StartReplay", job_id=plan(client, query, **fields).job_id).job.id)


def job_of(client: Client, job_id: str) -> Any:
    job = client.call("GetJob", id=job_id).job
    parts = [job.pending, job.published, job.failed, job.skipped, job.cancelled, job.in_doubt]
    assert sum(parts) == job.total, job
    return job


def job_when(client: Client, job_id: str, condition: Callable[[Any], object]) -> Any:
    seen = []

    def look() -> bool:
        seen[:] = [job_of(client, job_id)]
        return bool(condition(seen[0]))

    try:
        wait_until(look, "the job")
    except TimeoutError as error:
        raise TimeoutError(f"{error}, which is:\n{seen[0]}") from None
    return seen[0]


def at_rest(client: Client, job_id: str) -> Any:
    """The job, once it has ended or paused."""
    return job_when(
        client, job_id, lambda job: job.HasField("end_time") or job.state == pb.JOB_STATE_PAUSED
    )


class Consumer:
    """Consumes a queue on a thread, from `with` to its end.

    It rejects the orders that `fails` is true of, and takes `pause_s` over each message.
    """

    def __init__(
        self,
        node: RabbitMQ,
        queue: str,
        fails: Callable[[int], bool] = lambda _: False,
        pause_s: float = 0,
    ) -> None:
        self.fails = fails
        self.accepted: Counter[int] = Counter()
        self.marks: dict[int, set[str]] = {}  # The replay headers that each order came with.
        self._pause_s = pause_s
        self._stop = threading.Event()
        self._connection = node.connect()
        channel = self._connection.channel()
        channel.basic_qos(prefetch_count=10 if pause_s else 200)
        channel.basic_consume(queue, self._handle)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "Consumer":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._connection.close()

    def _run(self) -> None:
        while not self._stop.is_set():
            self._connection.process_data_events(0.05)

    def _handle(self, channel: Any, method: Any, properties: Any, body: bytes) -> None:
        order = order_of(body)
        if self._pause_s:
            self._stop.wait(self._pause_s)
        if self.fails(order):
            channel.basic_reject(method.delivery_tag, requeue=False)
            return
        self.marks.setdefault(order, set()).add((properties.headers or {}).get("x-dlo-replay", ""))
        self.accepted[order] += 1
        channel.basic_ack(method.delivery_tag)
