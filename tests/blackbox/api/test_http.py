"""The HTTP port: the Connect protocol, other sites' pages, and slow or oversized requests."""

import base64
import gzip
import http.client
import json
import select
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest
from google.protobuf import json_format

from harness.api import pb
from harness.letters import count, get, report_request
from harness.locks import blocked_statements, locked
from harness.waiting import PATIENCE_S, wait_until
from harness.web import connect, fetch, path_of

LIMIT = 1 << 20
BINARY = {"Content-Type": "application/proto"}


@pytest.fixture(scope="module")
def server(start_module_dlo):
    limits = {"request_bytes": "1MiB", "admission_bytes": "2MiB"}
    return start_module_dlo({"limits": limits, "http_hosts": ["dlo.test"]})


def open_socket(server):
    return socket.create_connection(("127.0.0.1", server.http_port), timeout=PATIENCE_S)


def head(method, length):
    return (
        f"POST {path_of(method)} HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    ).encode()


def test_json_gives_the_same_letter_as_grpc(server, unique_name):
    letter = {
        "origin": {"queue": unique_name, "offset": 730100200300400517},
        "message": {
            "body": base64.urlsafe_b64encode(bytes(range(256))).decode().rstrip("="),
            "headers": [{"name": "n", "uint64": str(2**64 - 1)}, {"name": "null"}],
        },
        "failure": {"reason": "REASON_ERROR", "text": "boom\0订单", "stack_trace": "at a.B"},
        "labels": {"version": "2.4.1"},
    }
    reported = connect(server, "ReportDeadLetter", {"letter": letter})
    assert (reported.status, reported.headers["Content-Type"]) == (200, "application/json")

    stored = get(server, reported.json["id"])
    assert (stored.message.body, stored.failure.text) == (bytes(range(256)), "boom\0订单")
    assert stored.origin.offset == 730100200300400517
    answer = connect(server, "GetLetter", {"id": stored.id})
    assert answer.json["letter"] == json_format.MessageToDict(stored)


def test_binary_and_gzip_and_chunks(server, unique_name):
    packed = report_request(unique_name).SerializeToString()
    plain = connect(server, "ReportDeadLetter", packed, BINARY)
    assert plain.headers["Content-Type"] == "application/proto"
    assert pb.ReportDeadLetterResponse.FromString(plain.body).id
    connect(
        server, "ReportDeadLetter", gzip.compress(packed), BINARY | {"Content-Encoding": "gzip"}
    )
    connect(server, "ReportDeadLetter", iter([packed[:9], packed[9:]]), BINARY)
    assert count(server, f"queue:{unique_name}") == 3
    assert connect(server, "ListAuditEntries", b"", BINARY).status == 200


def test_one_connection_carries_many_requests(server):
    with closing(http.client.HTTPConnection("127.0.0.1", server.http_port)) as connection:
        sockets = set()
        for verb, path in [("GET", "/healthz"), ("POST", path_of("GetLetter"))] * 2:
            connection.request(
                verb, path, b"{}", {"Content-Type": "Application/JSON; charset=utf-8"}
            )
            assert connection.getresponse().read()
            sockets.add(connection.sock)
    assert len(sockets) == 1 and None not in sockets


@pytest.mark.parametrize(
    ("body", "headers", "status", "code", "words"),
    [
        (b'{"idd": 1}', {}, 400, "invalid_argument", 'unknown field "idd"'),
        (b'{"id": "a', {}, 400, "invalid_argument", "id is malformed"),
        (b"\x0a\x7f", BINARY, 400, "invalid_argument", "not a valid"),
        ({"id": "019a0000-0000-7000-8000-000000000000"}, {}, 404, "not_found", "019a0000"),
        (b"{}", {"Connect-Timeout-Ms": "0"}, 504, "deadline_exceeded", "deadline"),
        (b"{}", {"Connect-Timeout-Ms": "soon"}, 400, "invalid_argument", "Connect-Timeout-Ms"),
        (b"{}", {"Content-Encoding": "br"}, 501, "unimplemented", "gzip"),
        (b"{}", {"Content-Encoding": "gzip"}, 400, "invalid_argument", "compression"),
        (bytes(8 * LIMIT), {}, 413, "resource_exhausted", f"{LIMIT} bytes"),
        ([bytes(LIMIT), b" "], {}, 413, "resource_exhausted", f"{LIMIT} bytes"),
        (
            gzip.compress(bytes(9 * LIMIT)),
            {"Content-Encoding": "gzip"},
            413,
            "resource_exhausted",
            f"{LIMIT} bytes",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_told_as_connect_does(server, body, headers, status, code, words):
    answer = connect(server, "GetLetter", body, headers)
    assert (answer.status, answer.json["code"]) == (status, code)
    assert words in answer.json["message"]


def test_wrong_paths_and_verbs(server):
    unknown = fetch(server, "/dlo.v1.DeadLetterService/Nope", "POST", b"", BINARY)
    assert (unknown.status, unknown.json["code"]) == (404, "unimplemented")
    wrong = fetch(server, path_of("ListCauses"))
    assert (wrong.status, wrong.headers["Allow"]) == (405, "POST")
    assert fetch(server, "/healthz", "DELETE").status == 405
    assert fetch(server, "/healthz", "HEAD").status == 200
    assert fetch(server, "/../nothing.txt").status == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({"Content-Type": ""}, 415),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test"}, 403),
        ({"Host": "dlo.test", "Origin": "https://dlo.test"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ],
)
def test_only_dlos_own_pages_can_call_it(server, unique_name, headers, status):
    request = {"letter": {"origin": {"queue": unique_name}}}
    assert connect(server, "ReportDeadLetter", request, headers).status == status
    assert count(server, f"queue:{unique_name}") == (status == 200)


def test_no_preflight_succeeds(server):
    asking = {"Origin": "https://other.test", "Access-Control-Request-Method": "POST"}
    answer = fetch(server, path_of("ListCauses"), "OPTIONS", headers=asking)
    assert answer.status == 403
    assert not [name for name in answer.headers if name.lower().startswith("access-control")]


def test_only_probes_answer_to_any_name(server):
    statuses = [fetch(server, path, headers={"Host": "x.test"}).status for path in ("/readyz", "/")]
    assert statuses == [200, 403]


def test_every_answer_forbids_foreign_content(server):
    for answer in (fetch(server, "/"), fetch(server, "/a.txt"), connect(server, "ListCauses")):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert connect(server, "ListCauses").headers["Cache-Control"] == "no-store"


def test_an_oversized_request_is_refused_before_its_body(server):
    with open_socket(server) as client:
        client.sendall(head("ReportDeadLetter", 10**12))
        assert client.recv(12) == b"HTTP/1.1 413"


def test_idle_connections_cannot_keep_a_probe_out(server):
    with ExitStack() as stack:
        for number in range(600):
            stack.enter_context(open_socket(server)).sendall(b"GET / HTTP/1.1\r\nHo")
            if number % 50 == 49:
                assert fetch(server, "/healthz").status == 200
        assert connect(server, "ListCauses").status == 200


def test_a_trickle_is_cut_off(server):
    with open_socket(server) as in_headers, open_socket(server) as in_body:
        in_headers.sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
        in_body.sendall(head("ListCauses", LIMIT))

        def are_closed():
            for client in (in_headers, in_body):
                with suppress(OSError):
                    client.send(b" ")
            return len(select.select([in_headers, in_body], [], [], 0)[0]) == 2

        wait_until(are_closed, "both to be cut off")


def test_large_bodies_share_a_budget_that_small_ones_do_not_need(server):
    large = b" " * (LIMIT // 2) + b"{}"
    unfinished = head("ListCauses", LIMIT) + bytes(LIMIT - 1)
    with ExitStack() as stack:

        def one_more_fills_it():
            stack.enter_context(open_socket(server)).sendall(unfinished)
            return connect(server, "ListCauses", large).status == 503

        wait_until(one_more_fills_it, "the budget to fill")
        assert connect(server, "ListCauses").status == 200
    wait_until(lambda: connect(server, "ListCauses", large).status == 200, "the budget to empty")


def test_stuck_calls_leave_room_for_probes_and_reports(server, unique_name):
    with ExitStack() as stack, locked(server.database, "audit"):
        clients = [stack.enter_context(open_socket(server)) for _ in range(100)]
        for client in clients:
            client.sendall(head("ListAuditEntries", 2) + b"{}")
        refused = wait_until(lambda: select.select(clients, [], [], 0)[0], "one to be refused")
        assert refused[0].recv(12) == b"HTTP/1.1 503"
        assert fetch(server, "/healthz").status == 200
        request = {"letter": {"origin": {"queue": unique_name}}}
        assert connect(server, "ReportDeadLetter", request).status == 200

        wait_until(lambda: blocked_statements(server.database), "the statements to wait")
        stack.close()
        wait_until(lambda: not blocked_statements(server.database), "their end", timeout_s=25)


def test_a_stop_finishes_the_requests_in_flight(dlo):
    request = json.dumps({"idempotencyKey": "k", "letter": {"origin": {"queue": "q"}}}).encode()
    with ThreadPoolExecutor() as pool, open_socket(dlo):
        with locked(dlo.database, "dedupe"):
            answer = pool.submit(connect, dlo, "ReportDeadLetter", request)
            wait_until(lambda: blocked_statements(dlo.database), "the report to wait")
            dlo.process.popen.send_signal(signal.SIGTERM)
            wait_until(lambda: not dlo.is_serving(), "the stop to begin")
        assert answer.result().status == 200
        assert dlo.wait_for_exit() == 0
