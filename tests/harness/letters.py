"""Short ways to report letters and to read them back over gRPC."""

from collections.abc import Iterable, Mapping
from typing import Any

from harness.api import Client, pb


def report_request(
    queue: str,
    text: str = "it failed",
    *,
    key: str = "",
    body: bytes = b"{}",
    message: Mapping[str, Any] | None = None,
    failure: Mapping[str, Any] | None = None,
    **letter: Any,
) -> Any:
    """`message`, `failure` and `letter` add fields to the messages of those names."""
    plain = {
        "origin": {"queue": queue},
        "message": {"body": body, **(message or {})},
        "failure": {"reason": pb.REASON_ERROR, "text": text, **(failure or {})},
    }
    return pb.ReportDeadLetterRequest(idempotency_key=key, letter=plain | letter)


def report(client: Client, queue: str, text: str = "it failed", **fields: Any) -> Any:
    return client.call("ReportDeadLetter", report_request(queue, text, **fields))


def report_all(client: Client, requests: Iterable[Any]) -> list[Any]:
    """Reports in batches, expects every letter to be accepted, and returns the results."""
    pending = list(requests)
    results = []
    for first in range(0, len(pending), 500):
        results += client.call("ReportDeadLetters", requests=pending[first : first + 500]).results
    assert [result.error for result in results if result.HasField("error")] == []
    return results


def get(client: Client, letter_id: str) -> Any:
    return client.call("GetLetter", id=letter_id).letter


def search(client: Client, query: str = "", **fields: Any) -> list[Any]:
    pages = client.pages("SearchLetters", query=query, **fields)
    return [letter for page in pages for letter in page.letters]


def search_ids(client: Client, query: str = "", **fields: Any) -> list[str]:
    return [letter.id for letter in search(client, query, **fields)]


def count(client: Client, query: str = "") -> int:
    return sum(page.count for page in client.pages("CountLetters", query=query))
