"""More than dlo can take: callers wait or are refused, and memory keeps to its documented bound."""

import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import grpc
import pytest
from grpc import StatusCode

from harness.api import Client
from harness.ledger import Ledger, Outcome, bodies, stored
from harness.letters import count, report, report_request
from harness.locks import locked
from harness.waiting import PATIENCE_S, wait_until
from harness.web import connect, path_of

pytestmark = pytest.mark.optimised

KIB, MIB = 1 << 10, 1 << 20
REPORT = path_of("ReportDeadLetter")
CALLERS = 1000
LETTER_BYTES = 512 * KIB


def memory_bound(connections, calls):
    """The formula of docs/reference/api.md, with the default budget."""
    return 64 * MIB + 3 * 32 * MIB + 8 * LETTER_BYTES + connections * 64 * KIB + calls * 96 * KIB


def packed(body):
    return report_request("flood", key=body[:40].decode(), body=body).SerializeToString()


@pytest.mark.parametrize("connections", [4, CALLERS])
def test_callers_of_a_stalled_store_wait_or_are_refused(start_dlo, database, proxy_to, connections):
    link = proxy_to(database.port)
    dlo = start_dlo(database=database.url_through(link.port))
    ledger = Ledger()
    sent = ledger.issue(CALLERS, noise_bytes=LETTER_BYTES // 2)
    with ExitStack() as stack:
        clients = [stack.enter_context(closing(Client(dlo.address))) for _ in range(connections)]
        link.stall()
        calls = [clients[i % connections].raw(REPORT, packed(body)) for i, body in enumerate(sent)]
        wait_until(lambda: any(call.done() for call in calls), "dlo to give up on the store")
        during = [call for call in calls if call.done()]
        link.restore()
        codes = Counter(call.code() for call in calls)

    assert {call.code() for call in during} == {StatusCode.UNAVAILABLE}
    assert set(codes) == {StatusCode.OK, StatusCode.UNAVAILABLE}
    assert (
        dlo.process.peak_rss_bytes() < memory_bound(connections, CALLERS) < CALLERS * LETTER_BYTES
    )
    ledger.record(
        (body for body, call in zip(sent, calls, strict=True) if not call.exception()), Outcome.OK
    )
    ledger.compare(bodies(stored(dlo))).check(max_duplicates=0)


def test_http_callers_of_a_stalled_store_wait_or_are_refused(dlo):
    request = report_request("flood", body=b"x" * LETTER_BYTES).SerializeToString()

    def call():
        try:
            return connect(
                dlo, "ReportDeadLetter", request, {"Content-Type": "application/proto"}
            ).status
        except OSError:  # Refused before it had sent all of its body.
            return 503

    with ThreadPoolExecutor(CALLERS) as callers:
        with locked(dlo.database, "letter"):
            calls = [callers.submit(call) for _ in range(CALLERS)]
            wait_until(lambda: sum(each.done() for each in calls) > CALLERS / 2, "refusals")
        statuses = Counter(each.result() for each in calls)

    assert set(statuses) == {200, 503}
    assert dlo.process.peak_rss_bytes() < memory_bound(256, 256)
    assert count(dlo) >= statuses[200]


def test_callers_that_never_read_their_answers_hold_little(dlo):
    for _ in range(4):
        report(dlo, "flood", body=b"x" * LETTER_BYTES)
    search = (
        f"POST {path_of('SearchLetters')} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        "Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{}"
    )
    with ExitStack() as stack:
        callers = []
        for _ in range(200):
            caller = stack.enter_context(socket.socket())
            caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * KIB)
            caller.settimeout(PATIENCE_S)
            caller.connect(("127.0.0.1", dlo.http_port))
            caller.sendall(search.encode())
            callers.append(caller)
        assert callers[0].recv(12) == b"HTTP/1.1 200"
        time.sleep(3)  # Nothing shows that an answer is not being made, so give them all time.
        assert report(dlo, "flood").id
    assert dlo.process.peak_rss_bytes() < memory_bound(len(callers), len(callers))
    wait_until(lambda: connect(dlo, "SearchLetters").status == 200, "room for an answer")


def test_a_huge_request_cannot_take_its_size_in_memory(dlo):
    bomb = dlo.raw(REPORT, bytes(200 * MIB), compression=grpc.Compression.Gzip)
    assert bomb.code() == StatusCode.RESOURCE_EXHAUSTED
    assert dlo.raw(REPORT, bytes(600 * MIB)).code() == StatusCode.RESOURCE_EXHAUSTED
    assert dlo.process.peak_rss_bytes() < 100 * MIB
    assert report(dlo, "q").id
