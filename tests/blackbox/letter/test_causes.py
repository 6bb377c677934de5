"""The traces that real programs throw are grouped by the bug that made them."""

import sys
from collections import defaultdict
from pathlib import Path

import pytest

from harness.letters import count
from harness.process import run
from harness.tools import require_tool

PROGRAMS = Path(__file__).parents[2] / "letter/cause/programs"

# For each language: how to run its program, and the title of each of that program's bugs.
LANGUAGES = {
    "java": (
        ["java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "Orders.java"],
        {
            "pay": "IllegalStateException in Orders.pay",
            "refund": "IllegalStateException in Orders.refund",
            "parse": "NumberFormatException in Orders.parse",
            "ship": "IllegalArgumentException in Orders.ship",
        },
    ),
    "python": (
        [sys.executable, "-X", "utf8", "orders.py"],
        {
            "pay": "ValueError in orders.py:pay",
            "refund": "ValueError in orders.py:refund",
            "parse": "JSONDecodeError in orders.py:parse",
            "ship": "LookupError in orders.py:ship",
        },
    ),
    "go": (
        ["go", "run", "orders.go"],
        {bug: f"panic in main.{bug}" for bug in ("pay", "refund", "parse", "ship")},
    ),
    "node": (
        ["node", "orders.js"],
        {
            "pay": "RangeError in orders.js:pay",
            "refund": "RangeError in orders.js:refund",
            "parse": "TypeError ERR_INVALID_URL in orders.js:parse",
            "ship": "Error in orders.js:ship",
        },
    ),
}


def report(dlo, queue, failures):
    """Returns the id of each failure's cause."""
    requests = [{"letter": {"origin": {"queue": queue}, "failure": each}} for each in failures]
    results = dlo.call("ReportDeadLetters", {"requests": requests}).results
    assert all(result.cause_id for result in results), results
    return [result.cause_id for result in results]


def causes_in(dlo, queue):
    return {cause.id: cause for cause in dlo.call("ListCauses", query=f"queue:{queue}").causes}


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_bug_is_one_cause_however_it_was_wrapped(shared_dlo, unique_name, language):
    (tool, *arguments), titles = LANGUAGES[language]
    output = run([require_tool(tool), *arguments], cwd=PROGRAMS, encoding="utf-8")
    thrown = [failure.split("\n", 1) for failure in output.split("\0")[:-1]]
    thrown += [(bug, trace.replace("\n", "\r\n")) for bug, trace in thrown]

    cause_ids = report(shared_dlo, unique_name, [{"stackTrace": trace} for _, trace in thrown])

    causes = causes_in(shared_dlo, unique_name)
    found = defaultdict(list)
    for bug, cause_id in {(bug, each) for (bug, _), each in zip(thrown, cause_ids, strict=True)}:
        found[bug].append(causes[cause_id].title)
    assert found == {bug: [title] for bug, title in titles.items()}
    assert len(causes) == len(titles)
    for cause in causes.values():
        assert count(shared_dlo, f'cause:{cause.id} type:"{cause.type}"') == cause.total_count


def test_a_status_splits_and_an_id_does_not(shared_dlo, unique_name):
    failures = [
        {"type": "GatewayError", "text": f"charge {order} for u{order}@example.com: HTTP {status}"}
        for order in range(50)
        for status in (402, 503)
    ]

    report(shared_dlo, unique_name, failures)

    causes = causes_in(shared_dlo, unique_name).values()
    assert {cause.pattern: cause.open_count for cause in causes} == {
        "charge <n> for <email>: HTTP 402": 50,
        "charge <n> for <email>: HTTP 503": 50,
    }


def test_a_cause_is_split_by_the_consumer_that_failed(shared_dlo, unique_name):
    for consumer in ("ledger", "mail", "ledger", ""):
        origin = {"queue": unique_name, "consumer": consumer}
        shared_dlo.call("ReportDeadLetter", letter={"origin": origin})

    splits = shared_dlo.json("causes", f"queue:{unique_name}", "--by", "consumer")
    (cause,) = shared_dlo.call("ListCauses", query=f"queue:{unique_name} consumer:ledger").causes

    assert {(each["value"], each["missing"], int(each["openCount"])) for each in splits} == {
        ("ledger", False, 2),
        ("mail", False, 1),
        ("", True, 1),
    }
    assert cause.open_count == 2


def test_a_cause_is_split_by_a_value_in_the_body(shared_dlo, unique_name):
    for body in (b'{"currency": "EUR"}', b'{"currency": "USD"}', b'{"currency": "EUR"}', b"{}"):
        letter = {"origin": {"queue": unique_name}, "message": {"body": body}}
        shared_dlo.call("ReportDeadLetter", letter=letter)

    splits = shared_dlo.json("causes", f"queue:{unique_name}", "--by", "body./currency")

    assert {(each["value"], each["missing"], int(each["openCount"])) for each in splits} == {
        ("EUR", False, 2),
        ("USD", False, 1),
        ("", True, 1),
    }
