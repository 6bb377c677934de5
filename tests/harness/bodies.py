"""Short ways to see what dlo reads in bodies, and what it sends after a patch."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from harness.amqp import Amqp
from harness.api import Client
from harness.letters import report_all, report_request
from harness.replays import at_rest, start


def report_bodies(client: Client, queue: str, bodies: Iterable[bytes], **message: Any) -> list[str]:
    """`message` has fields of each Message, such as `content_type`. Returns the letters' ids."""
    requests = (
        report_request(queue, body=body, message={"id": f"{queue}-{number}", **message})
        for number, body in enumerate(bodies)
    )
    return [result.id for result in report_all(client, requests)]


def reading_of(client: Client, letter_id: str) -> Any:
    return client.call("GetLetter", id=letter_id).body_reading


def fields_of(client: Client, letter_id: str) -> Any:
    """The decoded body, in which a number with a point or an exponent is a Decimal."""
    found = client.call("GetLetter", id=letter_id)
    assert found.body_reading.problem == ""
    return json.loads(found.body_reading.text or found.letter.message.body, parse_float=Decimal)


def as_json(value: Any) -> str:
    """With each Decimal as a number."""
    if isinstance(value, dict):
        return f"{{{','.join(f'{json.dumps(k)}:{as_json(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(as_json, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


def unknown(client: Client, query: str) -> int:
    return sum(page.unknown_count for page in client.pages("CountLetters", query=query))


def replay_patched(
    client: Client, amqp: Amqp, queue: str, patch: str | list[Mapping[str, Any]]
) -> tuple[list[bytes], list[str]]:
    """Replays the open letters of a real queue: the bodies that came, and why others did not."""
    text = patch if isinstance(patch, str) else json.dumps(patch)
    job = at_rest(client, start(client, f"queue:{queue} state:open", repair={"patch": text}))
    pages = client.pages("ListJobFailures", id=job.id)
    reasons = [failure.reason for page in pages for failure in page.failures]
    return [taken.body for taken in amqp.take_all(queue)], reasons
