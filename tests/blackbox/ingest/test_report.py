"""Reporting letters, singly and in batches, and getting them back as they were."""

import json
import time
import uuid

import grpc
import pytest
from google.protobuf import json_format

from harness.api import pb
from harness.kafka import QUICK_JVM
from harness.letters import count, get, report, report_all, report_request, search, search_ids
from harness.paths import ROOT
from harness.process import run
from harness.tools import maven_classpath, require_tool
from harness.waiting import PATIENCE_S
from harness.web import path_of

pytestmark = pytest.mark.quick

FULL_REPORT = {
    "idempotencyKey": "pay-7-attempt-3",
    "letter": {
        "origin": {
            "broker": "rabbit",
            "queue": "order.pay.queue",
            "exchange": "order.exchange",
            "routingKey": "order.pay",
        },
        "message": {
            "id": "m-1",
            "correlationId": "c-1",
            "contentType": "application/json",
            "body": "eyJvcmRlcklkIjo3fQ==",
            "headers": [{"name": "tenant", "text": "acme"}],
        },
        "failure": {
            "reason": "REASON_ERROR",
            "type": "java.lang.IllegalStateException",
            "text": "order 7 has no amount",
            "stackTrace": "...",
            "code": "E42",
            "time": "2024-11-03T10:00:00Z",
        },
        "deaths": [
            {
                "queue": "order.pay.queue",
                "reason": "REASON_REJECTED",
                "count": "3",
                "time": "2024-11-03T10:00:00Z",
            }
        ],
        "labels": {"version": "2.4.1"},
    },
}


def test_grpcurl_reports_and_reads_back_with_no_proto_file(shared_dlo, grpcurl):
    def call(method, request):
        target = [shared_dlo.address, f"dlo.v1.DeadLetterService/{method}"]
        return json.loads(run([grpcurl, "-plaintext", "-d", json.dumps(request), *target]))

    answer = call("ReportDeadLetter", FULL_REPORT)
    letter = call("GetLetter", {"id": answer["id"]})["letter"]

    assert {name: letter[name] for name in FULL_REPORT["letter"]} == FULL_REPORT["letter"]
    assert (letter["causeId"], letter["state"]) == (answer["causeId"], "STATE_OPEN")
    assert call("ReportDeadLetter", FULL_REPORT) == answer | {"duplicate": True}


def test_a_queue_name_is_enough(shared_dlo, unique_name):
    before = time.time()
    answer = shared_dlo.call("ReportDeadLetter", letter={"origin": {"queue": unique_name}})
    letter = get(shared_dlo, answer.id)

    assert uuid.UUID(answer.id).version == 7
    assert (letter.origin.queue, letter.state) == (unique_name, pb.STATE_OPEN)
    assert not letter.HasField("message")
    assert before - 1 <= letter.receive_time.seconds <= time.time() + 1
    assert [entry.step for entry in letter.timeline] == [pb.STEP_REPORTED]


def test_the_only_configured_broker_is_the_default(start_dlo, rabbitmq):
    dlo = start_dlo({"brokers": {"rabbit": {"url": rabbitmq.url()}}})
    assert get(dlo, report(dlo, "orders").id).origin.broker == "rabbit"


def test_a_reporter_cannot_set_what_dlo_sets(shared_dlo, unique_name):
    victim = report(shared_dlo, unique_name)
    claimed = {"id": victim.id, "state": pb.STATE_REPLAYED, "cause_id": "1", "replay_count": 9}
    letter = get(shared_dlo, report(shared_dlo, unique_name, **claimed).id)

    assert letter.id != victim.id
    assert (letter.state, letter.cause_id, letter.replay_count) == (
        pb.STATE_OPEN,
        victim.cause_id,
        0,
    )


def header(name, **value):
    return {"name": name, **value}


EVERY_HEADER_TYPE = [
    header("a", int64=-(2**63)),
    header("b", int32=1),
    header("c", text="1"),
    header("d", boolean=False),
    header("e", timestamp=1_700_000_000),
    header("f", decimal={"scale": 2, "digits": 1990}),
    header("g"),
    header("h", uint64=2**64 - 1),
    header("signalling-nan", double_bits=0x7FF0_0000_0000_0001),
    header("list", container=pb.CONTAINER_ARRAY),
    header("", depth=1, container=pb.CONTAINER_TABLE),
    header("inner", depth=2, int8=-1),
]

AWKWARD_MESSAGES = {
    "body that is not the JSON it claims": {
        "body": bytes(range(256)),
        "content_type": "application/json",
    },
    "empty body": {"body": b"", "headers": [header("only", text="one")]},
    "null body": {"key": b"k"},
    "empty key": {"key": b"", "body": b"v"},
    "long numbers": {"body": b'{"id":730100200300400517,"price":19.90}'},
    "null and empty headers": {
        "headers": [header("n"), header("b", bytes=b""), header("t", text="")]
    },
    "repeated headers": {
        "headers": [header("tag", text="a"), header("tag", text="b"), header("other", text="c")]
    },
    "every header type": {"headers": EVERY_HEADER_TYPE},
    "huge header": {
        "headers": [header("x-exception-stacktrace", text="at a.B.c(B.java)\n" * 6100)]
    },
    "NUL in ids": {"id": "a\0b", "correlation_id": "\0"},
}


@pytest.mark.parametrize("fields", AWKWARD_MESSAGES.values(), ids=AWKWARD_MESSAGES)
def test_a_message_comes_back_exactly(shared_dlo, unique_name, fields):
    message = pb.Message(**fields)
    letter = {"origin": {"queue": unique_name}, "message": message}
    answer = shared_dlo.call("ReportDeadLetter", letter=letter)

    assert get(shared_dlo, answer.id).message == message
    assert [found.message for found in search(shared_dlo, f"queue:{unique_name}")] == [message]


def test_nul_and_bad_utf8_are_kept_and_leave_the_page_readable(shared_dlo, unique_name):
    surrogate = b"\xed\xa0\x80"
    odd = report_request(
        unique_name,
        "boom\0tail",
        body=b'{"a":"\\u0000"}',
        message={"headers": [header("h", text="???")]},
    )
    # No generated client will put these bytes in a string.
    send = shared_dlo.channel.unary_unary("/dlo.v1.DeadLetterService/ReportDeadLetter")
    answer = send(odd.SerializeToString().replace(b"???", surrogate), timeout=120)
    odd_id = pb.ReportDeadLetterResponse.FromString(answer).id
    normal_id = report(shared_dlo, unique_name).id

    normal, stored = search(shared_dlo, f"queue:{unique_name}")
    assert (normal.id, stored.id) == (normal_id, odd_id)
    assert (stored.failure.text, stored.message.body) == ("boom\0tail", odd.letter.message.body)
    assert list(stored.exact_texts) == [
        pb.ExactText(path="message.headers[0].text", bytes=surrogate)
    ]
    assert search_ids(shared_dlo, f"queue:{unique_name} tail") == [odd_id]


def test_java_reads_a_page_with_nul_and_bad_utf8(shared_dlo, unique_name, tmp_path):
    def call(method, request):
        return shared_dlo.channel.unary_unary(path_of(method))(request, timeout=PATIENCE_S)

    def read_in_java(page):
        (tmp_path / "page").write_bytes(page)
        protobuf = maven_classpath("com.google.protobuf:protobuf-java:3.25.5")
        java = [require_tool("java"), *QUICK_JVM, "-cp", protobuf]
        return run([*java, ROOT / "tests/java/ReadPage.java", tmp_path / "api", tmp_path / "page"])

    api = ["--include_imports", "-o", tmp_path / "api", "dlo/v1/dead_letter_service.proto"]
    run(["protoc", *api], cwd=ROOT / "proto")
    odd = report_request(unique_name, "boom\0tail", message={"headers": [header("h", text="???")]})
    call("ReportDeadLetter", odd.SerializeToString().replace(b"???", b"\xed\xa0\x80"))
    search_request = pb.SearchLettersRequest(query=f"queue:{unique_name}")
    page = call("SearchLetters", search_request.SerializeToString())

    assert read_in_java(page) == "1\n"
    with pytest.raises(RuntimeError, match="invalid UTF-8"):
        read_in_java(page.replace(b"\0tail", b"\xfftail"))


def test_traces_that_share_their_frames_keep_their_own_text(shared_dlo, unique_name):
    frames = "".join(f"\tat com.shop.Step{i}.run(Step{i}.java:{i})\r\n" for i in range(40))
    traces = [f"java.lang.Error: order {i}\r\n{frames}" for i in range(3)]
    requests = (report_request(unique_name, failure={"stack_trace": trace}) for trace in traces)
    results = report_all(shared_dlo, requests)

    shared_dlo.restart()  # Nothing that it needs may live in memory alone.

    assert [get(shared_dlo, result.id).failure.stack_trace for result in results] == traces


def test_a_bad_letter_does_not_fail_its_batch(shared_dlo, unique_name):
    requests = [
        report_request(unique_name, body=b"first"),
        report_request(""),
        pb.ReportDeadLetterRequest(),
        report_request(unique_name, body=b"last"),
    ]
    first, nameless, empty, last = shared_dlo.call("ReportDeadLetters", requests=requests).results

    for refused in (nameless, empty):
        assert (refused.id, refused.error.code) == ("", grpc.StatusCode.INVALID_ARGUMENT.value[0])
    assert "origin.queue" in nameless.error.message
    assert [get(shared_dlo, each.id).message.body for each in (first, last)] == [b"first", b"last"]
    assert count(shared_dlo, f"queue:{unique_name}") == 2


def test_an_empty_batch_has_no_results(shared_dlo):
    assert json_format.MessageToDict(shared_dlo.call("ReportDeadLetters")) == {}


def test_each_of_many_concurrent_reports_gets_its_own_letter(shared_dlo, unique_name):
    bodies = [b"%d" % number for number in range(500)]
    calls = [
        shared_dlo.future("ReportDeadLetter", report_request(unique_name, body=body))
        for body in bodies
    ]
    acknowledged = {call.result().id: body for call, body in zip(calls, bodies, strict=True)}

    stored = search(shared_dlo, f"queue:{unique_name}")
    assert len(stored) == 500
    assert {letter.id: letter.message.body for letter in stored} == acknowledged
