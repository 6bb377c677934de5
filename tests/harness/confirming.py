"""Short ways to confirm replays, and to fail them, as a consumer does."""

from collections.abc import Iterable
from typing import Any

from harness.amqp import Amqp
from harness.api import Client, pb
from harness.letters import report
from harness.replays import at_rest, order_of, start


def take_marks(amqp: Amqp, queue: str) -> dict[int, str]:
    """Empties the queue, and gives the mark that each order came with."""
    return {order_of(taken.body): taken.headers["x-dlo-replay"] for taken in amqp.take_all(queue)}


def replay_marks(
    client: Client, amqp: Amqp, queue: str, query: str = "state:open", **fields: Any
) -> tuple[str, dict[int, str]]:
    """Runs a job to its end, and gives its id and what `take_marks` does."""
    job_id = at_rest(client, start(client, query, **fields)).id
    return job_id, take_marks(amqp, queue)


def confirm(client: Client, marks: Iterable[str]) -> list[str]:
    """The outcome of each, such as "confirmed"."""
    results = client.call("ConfirmReplays", marks=list(marks)).results
    names = (pb.MarkOutcome.Name(result.outcome) for result in results)
    return [name.removeprefix("MARK_OUTCOME_").lower() for name in names]


def die_again(client: Client, queue: str, mark: str, body: bytes = b'{"order": 0}') -> str:
    """Reports that the replay with this mark failed, and gives the new letter's id."""
    headers = [{"name": "x-dlo-replay", "text": mark}]
    return str(report(client, queue, body=body, message={"headers": headers}).id)
