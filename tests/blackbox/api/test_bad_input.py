"""A bad request is refused with the field and the limit, stores nothing and harms nobody."""

import re

import pytest
from grpc import StatusCode

from harness.api import pb
from harness.letters import count, get, report_all, report_request

UNKNOWN_ID = "0192f0c1-0000-7000-8000-000000000000"
REFUSALS = (StatusCode.INVALID_ARGUMENT, StatusCode.RESOURCE_EXHAUSTED)


def nested_headers(levels):
    tables = [{"name": "t", "depth": i, "container": pb.CONTAINER_TABLE} for i in range(levels)]
    return {"headers": tables}


BAD_REPORTS = {
    "no letter": (pb.ReportDeadLetterRequest(), "letter"),
    "no origin": (pb.ReportDeadLetterRequest(letter={}), "origin.queue"),
    "no queue": (report_request(""), "origin.queue"),
    "endless queue name": (report_request("q" * 100_000), "origin.queue"),
    "time past the year 9999": (report_request("q", failure={"time": {"seconds": 2**60}}), "time"),
    "headers nested too deeply": (report_request("q", message=nested_headers(100)), "64"),
    "member of no table": (
        report_request("q", message={"headers": [{"name": "a", "depth": 3}]}),
        "headers",
    ),
}


@pytest.mark.parametrize(("bad", "named"), BAD_REPORTS.values(), ids=BAD_REPORTS)
def test_a_bad_report_is_refused_by_name(shared_dlo, bad, named):
    before = count(shared_dlo)
    error = shared_dlo.refusal("ReportDeadLetter", bad)

    assert error.code() in REFUSALS
    assert named in error.details()
    assert count(shared_dlo) == before


BAD_CALLS = [
    ("GetLetter", {"id": "seven"}, "id"),
    ("GetLetter", {}, "id"),
    ("SearchLetters", {"query": "qeue:orders"}, "queue"),
    ("SearchLetters", {"query": '"unclosed'}, "quote"),
    ("SearchLetters", {"query": "since:soon"}, "soon"),
    ("SearchLetters", {"query": "key.unknown:7"}, "unknown"),
    ("SearchLetters", {"query": "x" * 5000}, "4096|4 KiB|4,096"),
    ("SearchLetters", {"page_size": -1}, "page_size"),
    ("SearchLetters", {"page_size": 1001}, "1000|1,000"),
    ("SearchLetters", {"page_token": "nonsense"}, "page_token"),
    ("CountLetters", {"query": "state:opne"}, "open"),
    ("ListCauses", {"by": "colour"}, "by"),
    ("ListCauses", {"page_token": "nonsense"}, "page_token"),
    ("ListTotals", {"by": "colour"}, "by"),
    ("ListTotals", {"sum": "amount"}, "sum"),
    ("ListTotals", {"limit": 100_001}, "limit"),
    ("ListTotals", {"page_token": "1_0_"}, "page_token"),
    ("ExportLetters", {"columns": ["id"] * 101}, "100 columns"),
    ("UpdateCause", {"id": "not a cause", "muted": True}, "id"),
    ("DiscardLetters", {}, "query"),
    ("DiscardLetters", {"query": "  "}, "query"),
    ("DiscardLetters", {"query": "state:open", "cutoff": "nonsense"}, "cutoff"),
    ("ReopenLetters", {}, "query"),
    ("RegroupLetters", {}, "query"),
    ("ListAuditEntries", {"page_token": "nonsense"}, "page_token"),
    ("ListAuditEntries", {"since": {"seconds": 2**60}}, "since"),
]


@pytest.mark.parametrize(("method", "fields", "named"), BAD_CALLS)
def test_a_bad_call_is_refused_by_name(shared_dlo, method, fields, named):
    error = shared_dlo.refusal(method, **fields)
    assert error.code() in REFUSALS
    assert re.search(named, error.details())


def test_an_unknown_letter_is_not_found(shared_dlo):
    assert shared_dlo.refusal("GetLetter", id=UNKNOWN_ID).code() == StatusCode.NOT_FOUND


def test_a_batch_may_reach_the_limit_and_not_pass_it(shared_dlo, unique_name):
    requests = [report_request(unique_name)] * 1001
    error = shared_dlo.refusal("ReportDeadLetters", requests=requests)
    assert error.code() in REFUSALS
    assert re.search("1,?000", error.details())

    shared_dlo.call("ReportDeadLetters", requests=requests[:1000])
    assert count(shared_dlo, f"queue:{unique_name}") == 1000


def report_of_size(size):
    overhead = report_request("q", body=bytes(size)).ByteSize() - size
    request = report_request("q", body=bytes(size - overhead))
    assert request.ByteSize() == size
    return request


LIMITS = {
    "request": ("ReportDeadLetter", 16 << 20, report_of_size),
    "queue name": ("ReportDeadLetter", 1024, lambda size: report_request("q" * size)),
    "nesting": (
        "ReportDeadLetter",
        64,
        lambda depth: report_request("q", message=nested_headers(1 + depth)),
    ),
    "query": ("SearchLetters", 4096, lambda size: {"query": "queue:".ljust(size, "x")}),
    "page": ("SearchLetters", 1000, lambda size: {"query": "queue:none", "page_size": size}),
}


@pytest.mark.parametrize(("method", "limit", "request_of"), LIMITS.values(), ids=LIMITS)
def test_each_limit_may_be_reached_and_not_passed_by_one(shared_dlo, method, limit, request_of):
    shared_dlo.call(method, request_of(limit))
    error = shared_dlo.refusal(method, request_of(limit + 1))
    assert error.code() in REFUSALS
    assert str(limit) in error.details().replace(",", "")


def test_an_oversized_request_does_not_harm_the_calls_around_it(shared_dlo, unique_name):
    def send(body):
        return shared_dlo.future("ReportDeadLetter", report_request(unique_name, body=body))

    before, oversized, after = send(b"a"), send(bytes(17 << 20)), send(bytes(15 << 20))

    assert oversized.exception().code() == StatusCode.RESOURCE_EXHAUSTED
    assert re.search("16777216|16 MiB", oversized.exception().details())
    assert before.result().id != after.result().id
    assert count(shared_dlo, f"queue:{unique_name}") == 2


def test_what_is_merely_odd_is_stored(shared_dlo, unique_name):
    odd = [
        report_request(f"{unique_name}'); DROP TABLE letter; --"),
        report_request(unique_name, body=b"[" * 100_000),
        report_request(unique_name, "9" * 1_000_000, failure={"type": "T" * 100_000}),
        report_request(unique_name, failure={"time": {"seconds": 253_402_300_799}}),
        report_request(unique_name, failure={"time": {"seconds": -62_135_596_800}}),
        report_request(unique_name, failure={"type": "a\0b", "code": "\0", "stack_trace": "\0"}),
        report_request(unique_name, message=nested_headers(64)),
    ]
    for request, result in zip(odd, report_all(shared_dlo, odd), strict=True):
        stored, sent = get(shared_dlo, result.id), request.letter
        assert (stored.origin, stored.message) == (sent.origin, sent.message)
        assert stored.failure == sent.failure
    assert count(shared_dlo, f"queue:{unique_name} has:body./0/0/x") == 0
    assert shared_dlo.call("ListCauses").causes


@pytest.mark.optimised
def test_a_flood_of_reports_stays_under_128_mb(dlo):
    request = report_request("orders", body=bytes(range(256)) * 20)
    for _ in range(40):
        for call in [dlo.future("ReportDeadLetter", request) for _ in range(256)]:
            call.result()

    assert count(dlo) == 40 * 256
    assert dlo.process.peak_rss_bytes() < 128_000_000
